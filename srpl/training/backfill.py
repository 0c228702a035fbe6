"""Diagnostics for a complete run that was stored without them."""

from contextlib import suppress
from typing import Any

from threadpoolctl import threadpool_limits

from srpl.runs.folder import add_diagnostics
from srpl.runs.stored import StoredRun


def diagnostics_of(run: StoredRun, store: bool) -> dict[str, Any]:
    """The stored ones, or else new ones from its weights. Empty if there can be none."""
    if (found := run.diagnostics()) or not run.has_weights or run.other_code():
        return found or {}
    import scipy.linalg  # noqa: F401  its BLAS must load before the limit

    from srpl.training.diagnose import diagnose

    with threadpool_limits(1):
        made = diagnose(run.settings, run.weights())
    if made and store and run.origin == "own":
        with suppress(OSError):  # someone else's folder, or a read-only one
            add_diagnostics(run, made)
    return made
