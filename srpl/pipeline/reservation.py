"""Keeping two workflows in one folder from training the same run."""

import fcntl
import hashlib
from collections.abc import Iterable
from contextlib import ExitStack

from srpl.core.cache import NO_LOCKS
from srpl.core.errors import UserError
from srpl.runs.stored import RUNS


def reserve(names: Iterable[str]) -> ExitStack:
    """The runs are held until the result is closed or the process ends, however it ends."""
    RUNS.mkdir(parents=True, exist_ok=True)
    with ExitStack() as undo:
        file = undo.enter_context((RUNS / ".reserved").open("ab"))
        # Each run locks one byte, so that any number of them need one open file. Locks are
        # kept in a sorted list, which is quickest to add to at its front.
        for offset, name in sorted(((_offset(name), name) for name in names), reverse=True):
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, offset)
            except BlockingIOError, PermissionError:
                raise UserError(
                    f"another workflow in this folder is already training {name}; "
                    "wait for it or stop it. `srpl status` shows its progress"
                ) from None
            except OSError as error:
                if error.errno not in NO_LOCKS:
                    raise
                break  # each job still waits for any other that trains its run
        return undo.pop_all()


def _offset(name: str) -> int:
    return int(hashlib.sha256(name.encode()).hexdigest()[:14], 16)
