"""The cores and memory that this process may use. A container or a job sees more than it gets."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

PROCESS = Path("/proc/self")


def usable_cores(process: Path = PROCESS) -> int:
    cores = [len(os.sched_getaffinity(0))]
    for group in _groups(process, "cpu"):
        match _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period]:
                cores.append(math.ceil(quota / period))
    return min(cores)


def usable_memory_mb(process: Path = PROCESS) -> int:
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for group in _groups(process, "memory"):
        limits += _numbers(group, "memory.max", "memory.limit_in_bytes")
    return min(limits) // 10**6


def _groups(process: Path, controller: str) -> Iterator[Path]:
    """The process's control group and those above it, since the limit of each one applies."""
    own = {}
    for line in (process / "cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own["cgroup" if controllers else "cgroup2"] = Path(path)
    for line in (process / "mountinfo").read_text().splitlines():
        _, _, _, root, mounted_at, *_, kind, _, options = line.split(" ")
        if kind in own and (kind == "cgroup2" or controller in options.split(",")):
            # A container's mount may show only its own part of the hierarchy.
            inner = own[kind].relative_to(root) if own[kind].is_relative_to(root) else Path()
            yield from (mounted_at / part for part in (inner, *inner.parents))


def _numbers(group: Path, *names: str) -> list[int]:
    """Version 2's files or version 1's. They say `max` or -1 where there is no limit."""
    files = [group / name for name in names if os.access(group / name, os.R_OK)]
    return [int(word) for file in files for word in file.read_text().split() if word.isdigit()]
