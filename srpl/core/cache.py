"""The per-user folder for compiled code, and the locks in it that parallel jobs share."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from filelock import BaseFileLock, FileLock
from platformdirs import user_cache_path

from srpl.core.errors import UserError

# What a file system answers if it was mounted without locks, as on some clusters.
NO_LOCKS = errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP


@cache
def cache_root() -> Path:
    root = Path(os.environ.get("SRPL_CACHE_DIR") or user_cache_path("srpl")).expanduser().absolute()
    try:
        root.mkdir(parents=True, exist_ok=True)
        (root / "compile.lock").touch()
    except OSError as error:
        raise UserError(
            f"cannot keep compiled code in {root} ({error.strerror}); "
            "set SRPL_CACHE_DIR to a writable folder"
        ) from error
    return root


@contextmanager
def cache_lock(name: str) -> Iterator[None]:
    """Wait for other processes to leave this lock. Its holder may enter it again."""
    try:
        held = _lock(cache_root() / f"{name}.lock", os.getpid()).acquire()
    except OSError as error:
        if error.errno not in NO_LOCKS:
            raise
        raise UserError(
            f"the file system of {cache_root()} has no locks; set SRPL_CACHE_DIR to a local folder"
        ) from error
    with held:
        yield


@cache
def _lock(path: Path, process: int) -> BaseFileLock:
    """One for each process, since a forked child cannot use its parent's."""
    return FileLock(path, fallback_to_soft=False)
