"""How much one submission may use. An instructor can change these in pyproject.toml."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    cell_seconds: float = 5
    check_cpu_seconds: float = 2
    check_seconds: float = 10
    submission_seconds: float = 30
    memory_mb: float = 1024
    files_mb: float = 50
    output_kb: float = 64
    notebook_mb: float = 100
    zip_mb: float = 5120
    zip_files: float = 200_000
