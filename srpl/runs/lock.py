"""Letting one process at a time train in a folder, however the last one ended."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, SoftFileLease, Timeout

from srpl.core.cache import NO_LOCKS
from srpl.core.errors import UserError
from srpl.runs.stored import LOCK

# On a file system without locks, the holder keeps renewing this file, and loses it if it stops.
LEASE, LEASE_SECONDS = ".lease", 45.0


@contextmanager
def holding(folder: Path, wait: bool) -> Iterator[Callable[[], None]]:
    """Gives a check to call before each write: a process that was paused can lose a lease."""
    lease = None
    held: AbstractContextManager[object]
    try:
        try:
            # Never less than a second, since `srpl status` holds it briefly.
            held = _lock(folder).acquire(-1 if wait else 1, poll_interval=0.2)
        except OSError as error:
            if error.errno not in NO_LOCKS:
                raise
            lease = SoftFileLease(folder / LEASE, lease_duration=LEASE_SECONDS)
            held = lease.acquire(-1 if wait else LEASE_SECONDS + 1, poll_interval=0.2)
    except Timeout:
        raise UserError(f"another process is training in {folder}") from None

    def check() -> None:
        if lease and lease.compromise:
            raise UserError(f"another process has taken over the training in {folder}")

    with held:
        yield check


def is_training(folder: Path) -> bool:
    try:
        if (folder / LOCK).exists():
            _lock(folder).acquire(blocking=False).lock.release()
            return False
    except Timeout:
        return True
    except OSError as error:
        if error.errno not in NO_LOCKS:
            raise
    lease = folder / LEASE
    return lease.exists() and time.time() - lease.stat().st_mtime < LEASE_SECONDS


def _lock(folder: Path) -> FileLock:
    return FileLock(folder / LOCK, fallback_to_soft=False)
