"""Training one run into its folder, from the start or from its checkpoint."""

import math
import resource
from collections.abc import Callable, Mapping
from contextlib import closing, nullcontext
from pathlib import Path
from pkgutil import resolve_name
from time import perf_counter
from typing import Any, Protocol

import numpy as np
import scipy.linalg  # noqa: F401  Numba multiplies with SciPy's BLAS; it must load before the limit
from threadpoolctl import threadpool_limits

from srpl.agents.registry import ALGORITHMS
from srpl.config.settings import Settings
from srpl.core.arrays import Arrays
from srpl.core.errors import DivergedError, UserError
from srpl.core.stopwatch import Stopwatch
from srpl.runs.folder import RunFolder
from srpl.runs.stored import PROGRESS
from srpl.training.device import on_gpu
from srpl.training.provenance import provenance
from srpl.training.transfer import inherit

CHECKPOINT_SECONDS = 120.0


class Agent(Protocol):
    resumable: bool
    stopwatch: Stopwatch

    def train_epoch(self, epoch: int) -> dict[str, float]: ...
    def weights(self) -> Arrays: ...
    def arrays(self) -> Arrays: ...
    def close(self) -> None: ...


def build_agent(settings: Settings, envs: list[Any] | None = None) -> Agent:
    """`envs` replaces the reference engine's stock environments."""
    if settings.engine == "reference":
        library = "fsrl_agent:FSRLAgent" if settings.cvpo else "omnisafe_agent:OmniSafeAgent"
        return resolve_name(f"srpl.reference.{library}")(settings, envs)
    return resolve_name(ALGORITHMS[settings.algo].loop)(settings)


def train(
    settings: Settings,
    path: Path,
    on_progress: Callable[[int, Mapping[str, float]], None] = lambda epochs, row: None,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    gpu: bool = False,
    wait: bool = False,
) -> bool:
    """Train until the run is complete. False if it already was.

    `on_progress` gets the epochs done and the last row of progress.csv, which is empty at first.
    """
    folder = RunFolder(path, settings)
    if folder.is_complete():
        return False
    if gpu and not settings.has_camera:
        raise UserError(
            "device cuda is for camera runs; these small networks train on one CPU core"
        )
    inherited = inherit(settings)
    with (
        on_gpu(settings) if gpu else nullcontext() as gpu_name,
        folder.claimed(wait),
        threadpool_limits(1),
    ):
        if folder.is_complete():  # another process may have finished it meanwhile
            return False
        with closing(build_agent(settings)) as agent:
            made_with = provenance() | {"gpu": gpu_name}
            live = agent.weights()
            for name, values in inherited.items():
                live[name][...] = values
            earlier_seconds = folder.resume(agent.arrays)
            started = perf_counter()
            due = started + checkpoint_seconds
            on_progress(folder.epochs_logged, {})
            for epoch in range(folder.epochs_logged, settings.epochs):
                row = _train_and_log(agent, folder, epoch)
                on_progress(epoch + 1, row)
                if perf_counter() >= due and agent.resumable and epoch + 1 < settings.epochs:
                    before = perf_counter()
                    folder.save_checkpoint(agent.arrays(), earlier_seconds + before - started)
                    # The largest replays are saved less often, to keep that under 2% of the time.
                    pause = 60 * (perf_counter() - before) if checkpoint_seconds else 0
                    due = perf_counter() + max(checkpoint_seconds, pause)
            seconds = earlier_seconds + perf_counter() - started
            costs = {
                "seconds": round(seconds, 2),
                "steps_per_second": round(row["steps"] / seconds, 1),
                "peak_memory_mb": peak_memory_mb(),
            }
            folder.finish(agent.weights(), made_with | costs)
    return True


def peak_memory_mb() -> int:
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6)


def _train_and_log(agent: Agent, folder: RunFolder, epoch: int) -> dict[str, float]:
    try:
        with np.errstate(all="ignore"):  # the checks below report NaN once, and clearly
            row = agent.train_epoch(epoch)
        folder.log(row)
        broken = [name for name, value in row.items() if not math.isfinite(value)]
        broken += [name for name, array in agent.weights().items() if not np.isfinite(array).all()]
        if broken:
            raise DivergedError(f"{', '.join(broken)} reached NaN or infinity")
    except DivergedError as error:
        message = f"training diverged in epoch {epoch + 1}: {error}"
        folder.note_divergence(message)
        raise DivergedError(
            f"{message}; the log so far is kept in {folder.path / PROGRESS}"
        ) from None
    return row
