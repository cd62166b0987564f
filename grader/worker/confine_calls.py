"""A seccomp filter for what Landlock leaves open: processes, sockets and files' metadata."""

import errno
import os

import pyseccomp
from pyseccomp import EQ, ERRNO, MASKED_EQ, NE, Arg

_REFUSED = {
    "new processes": "fork vfork execve execveat unshare setns",
    "sockets": "socket connect bind listen io_uring_setup",
    "other processes": "ptrace process_vm_readv process_vm_writev pidfd_open setpriority "
    "ioprio_set sched_setaffinity sched_setattr sched_setparam sched_setscheduler",
    "what outlives a process": "shmget shmat shmctl msgget msgsnd msgrcv msgctl semget semop "
    "semtimedop semctl mq_open mq_unlink add_key request_key keyctl",
    "files' dates": "utime utimes futimesat",
    "watching others": "inotify_add_watch fanotify_init perf_event_open bpf syslog",
    "memory past the limit": "memfd_create memfd_secret userfaultfd",
}
_SIGNALS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal"
# These succeed and do nothing, so that shutil.copy still works in the scratch folder.
_IGNORED = "chmod fchmod fchmodat chown fchown lchown fchownat"
_UNSUPPORTED = "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr fallocate"
# A filter cannot see clone3's flags. From 452 (fchmodat2) on, libseccomp may not know a call's
# name. The C library falls back on older calls for all of these.
_ABSENT = ("clone3", *range(452, 480))

_CLONE_THREAD = 0x10000
_SOCKET_TYPE, _SOCK_DGRAM, _SOCK_RAW = 0xF, 2, 3
_SET_FILE_FLAGS = (0x40086602, 0x401C5820)  # FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR
_SET_SIGNAL_OWNER = {"fcntl": (8, 15), "ioctl": (0x8901, 0x8902)}  # F_SETOWN and its like


def is_available() -> bool:
    """The numbers above are those of x86-64 and ARM64."""
    known = (pyseccomp.Arch.X86_64, pyseccomp.Arch.AARCH64)
    return pyseccomp.system_arch() in known and pyseccomp.get_api() >= 2


def compile_filter(refuse_signals: bool) -> bytes:
    """The filter as a BPF program. `refuse_signals` is for where Landlock cannot scope them."""
    calls = pyseccomp.SyscallFilter(pyseccomp.ALLOW)

    def answer(code: int, call: str | int, *when: Arg) -> None:
        if isinstance(call, int) or pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, call) != -1:
            calls.add_rule(ERRNO(code), call, *when)

    def refuse_commands(call: str, commands: tuple[int, ...]) -> None:
        for command in commands:
            answer(errno.EPERM, call, Arg(1, MASKED_EQ, 0xFFFFFFFF, command))

    refused = " ".join([*_REFUSED.values(), _SIGNALS if refuse_signals else ""])
    for code, names in [(errno.EPERM, refused), (0, _IGNORED), (errno.ENOTSUP, _UNSUPPORTED)]:
        for name in names.split():
            answer(code, name)
    for call in _ABSENT:
        answer(errno.ENOSYS, call)
    answer(errno.EPERM, "clone", Arg(0, MASKED_EQ, _CLONE_THREAD, 0))
    answer(0, "utimensat", Arg(2, NE, 0))
    answer(errno.EPERM, "utimensat", Arg(2, EQ, 0))  # or Path.touch would think the file exists
    answer(errno.EPERM, "prlimit64", Arg(0, NE, 0))
    for kind in (_SOCK_DGRAM, _SOCK_RAW):  # one of such a pair could send to any named socket
        answer(errno.EPERM, "socketpair", Arg(1, MASKED_EQ, _SOCKET_TYPE, kind))
    refuse_commands("ioctl", _SET_FILE_FLAGS)
    for name, commands in _SET_SIGNAL_OWNER.items() if refuse_signals else ():
        refuse_commands(name, commands)

    # A filter fits in a pipe. Not every build of Python has os.memfd_create: conda's lack it.
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as program:
        with os.fdopen(writing, "wb") as sink:
            calls.export_bpf(sink)
        return program.read()
