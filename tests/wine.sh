#!/usr/bin/env bash
# Runs tests with Windows Python under Wine. Nothing else runs this script.
#
#   tests/wine.sh FOLDER [PYTEST ARGUMENTS]
#
# It needs Debian's wine, wine64 and binutils, and micromamba and uv. The first run installs Python
# and the packages in FOLDER. With no arguments for pytest, it runs the tests of what differs on
# Windows, in about ten minutes.
set -euo pipefail
folder=$(realpath -m "${1:?Name a folder to keep Windows Python in.}")
shift
cd "$(dirname "$0")/.."
python=$folder/python
export WINEPREFIX=$folder/prefix WINEDEBUG=-all

# Python 3.12 crashes Wine 8.
[ -d "$python" ] || micromamba create -q -y -p "$python" --platform win-64 -c conda-forge python=3.11
uv pip install -q --python-platform x86_64-pc-windows-msvc --python-version 3.11 \
  --target "$python/Lib/site-packages" -r pyproject.toml pytest-xdist hypothesis
echo "Z:$PWD" >"$python/Lib/site-packages/agent-loop-lab.pth"

# Wheels written in Rust want one function of a library that Wine 8 lacks.
printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$folder/forward.def"
ld -m i386pep --shared --entry 0 -o "$python/bcryptprimitives.dll" "$folder/forward.def"

mkdir -p "$WINEPREFIX"
wineserver --persistent
trap 'wineserver --kill' EXIT
wineboot --init >"$folder/wineboot.log" 2>&1

if [ $# -eq 0 ]; then
  # Wine 8 gives the caller's processor time for every process, so the limit on that is not tested.
  set -- tests/test_{habits,lab,machine,own_files,unruly_code}.py -k "test_lab \
    or (test_habits and (runs or by_grade_class or module_shows)) \
    or (test_machine and not never_kept) \
    or (test_own_files and (a_copy or past_a_limit)) \
    or (portable and (its_line or without_end or sleep or hoarder))"
fi
# Python under Wine needs pipes for its standard streams.
true | wine "$python/python.exe" -m pytest -p no:cacheprovider "$@" 2>&1 | cat
