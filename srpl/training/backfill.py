"""Making a run's diagnostics, at its end or later from its stored weights."""

from contextlib import suppress
from typing import Any

from threadpoolctl import threadpool_limits

from srpl.config.settings import Settings
from srpl.core.arrays import Arrays
from srpl.core.errors import DivergedError
from srpl.core.project import commit
from srpl.runs.folder import add_diagnostics
from srpl.runs.stored import StoredRun


def diagnostics_from(settings: Settings, weights: Arrays) -> dict[str, Any]:
    """Empty if the run has no features, or its task gives NaN in these further episodes."""
    import scipy.linalg  # noqa: F401  its BLAS must load before the limit

    from srpl.training.diagnose import diagnose

    try:
        with threadpool_limits(1):
            made = diagnose(settings, weights)
    except DivergedError:
        return {}
    return made and made | {"commit": commit()}


def diagnostics_of(run: StoredRun, store: bool) -> dict[str, Any]:
    """The stored ones, or else new ones from its weights. Empty if there can be none."""
    found = run.diagnostics()
    # The reference engine's weights need not hold every network that ours has.
    if found or not run.has_weights or run.other_code() or run.settings.engine == "reference":
        return found or {}
    made = diagnostics_from(run.settings, run.weights())
    if made and store and run.origin == "own":
        with suppress(OSError):  # someone else's folder, or a read-only one
            add_diagnostics(run, made)
    return made
