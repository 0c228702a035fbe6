"""Numba compilation with a cache that is never stale and that parallel jobs can share."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from srpl.core.cache import cache_lock, cache_root

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with strict IEEE arithmetic. A kernel may use code from its own folder only."""
    return _compile(function, fastmath=False)


def vectorised(function: Function) -> Function:
    """Like `kernel`, but sums may be reordered and multiplies fused. NaN still propagates."""
    return _compile(function, fastmath={"contract", "reassoc", "nsz"})


def _compile(function: Function, fastmath: bool | set[str]) -> Function:
    root = cache_root()
    users_folder = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    # Numba notices edits only to a function's own file, not to what it calls.
    folder = root / _digest(Path(function.__code__.co_filename).parent)
    numba.config.CACHE_DIR = str(folder)  # type: ignore[attr-defined]
    try:
        dispatcher: Any = numba.njit(cache=True, error_model="numpy", fastmath=fastmath)(function)
    finally:
        numba.config.CACHE_DIR = users_folder  # type: ignore[attr-defined]
    # Numba's cache index is not safe against two writers. Other jobs wait, then load the result.
    dispatcher.compile = cache_lock("compile")(dispatcher.compile)
    return cast(Function, dispatcher)


@cache
def _digest(folder: Path) -> str:
    sources = [Path(__file__), *sorted(folder.glob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
