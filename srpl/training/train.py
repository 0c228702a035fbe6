"""Training one run into its folder, from the start or from its checkpoint."""

import math
import resource
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from time import perf_counter
from typing import Any, Protocol

import numpy as np
import scipy.linalg  # noqa: F401  Numba multiplies with SciPy's BLAS; it must load before the limit
from threadpoolctl import threadpool_limits

from srpl.agents.registry import ALGORITHMS
from srpl.config.overruled import overruled
from srpl.config.schema import flatten
from srpl.config.settings import Settings
from srpl.config.values import show
from srpl.core.arrays import Arrays
from srpl.core.errors import DivergedError, UserError
from srpl.core.names import load
from srpl.core.stopwatch import Stopwatch
from srpl.runs.folder import RunFolder, fixed_length
from srpl.runs.store import weights_sha256
from srpl.runs.stored import PROGRESS, DivergedRun
from srpl.training.backfill import diagnostics_from
from srpl.training.device import on_gpu
from srpl.training.provenance import provenance
from srpl.training.transfer import find_source, inherit, start_from

CHECKPOINT_SECONDS = 120.0
SMALL_CHECKPOINT_BYTES = 5_000_000
MEMORY_KEYS = "s2c.replay_size", "replay.size", "dqn.replay_size", "steps_per_epoch", "hidden_sizes"


class Agent(Protocol):
    resumable: bool
    stopwatch: Stopwatch

    def train_epoch(self, epoch: int) -> dict[str, float]: ...
    def weights(self) -> Arrays: ...
    def arrays(self) -> Arrays: ...
    def close(self) -> None: ...


def build_agent(settings: Settings, envs: list[Any] | None = None) -> Agent:
    """`envs` replaces the reference engine's stock environments."""
    if settings.engine == "fast":
        return load(ALGORITHMS[settings.algo].loop)(settings)
    # Only the reference environment has these libraries.
    if settings.cvpo:
        from srpl.reference.fsrl_agent import FSRLAgent

        return FSRLAgent(settings, envs)
    from srpl.reference.omnisafe_agent import OmniSafeAgent

    return OmniSafeAgent(settings, envs)


def train(
    settings: Settings,
    path: Path,
    on_progress: Callable[[int, Mapping[str, float]], None] = lambda epochs, row: None,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    gpu: bool = False,
    wait: bool = False,
    restart: bool = False,
    keep_checkpoint: bool = False,
) -> bool:
    """Train until the run is complete. False if it already was.

    `on_progress` gets the epochs done and the last row of progress.csv, which is empty at first.
    """
    source = find_source(settings)
    folder = RunFolder(path, settings, weights_sha256(source))
    if not restart and folder.is_complete():
        return False
    if gpu and not settings.has_camera:
        raise UserError(
            "device cuda is for camera runs; these small networks train on one CPU core"
        )
    if keep_checkpoint and (reason := fixed_length(settings)):
        raise UserError(f"--keep-checkpoint is of no use: this run cannot go on, since {reason}")
    if isinstance(source, DivergedRun):
        message = f"its source {settings.transfer.source} diverged"
        with folder.claimed(wait, restart):
            folder.note_divergence(message)
        raise DivergedError(f"{path}: {message}")
    inherited = inherit(settings, source)
    with (
        on_gpu(settings) if gpu else nullcontext() as gpu_name,
        folder.claimed(wait, restart),
        threadpool_limits(1),
        _explaining_memory(settings),
    ):
        if folder.is_complete():  # another process may have finished it meanwhile
            return False
        with closing(build_agent(settings)) as agent:
            start_from(inherited, agent.weights(), settings)
            seconds = folder.resume(agent.arrays, provenance() | {"gpu": gpu_name})
            seconds = _train_epochs(agent, folder, seconds, on_progress, checkpoint_seconds)
            keep_checkpoint = keep_checkpoint or (not fixed_length(settings) and _is_small(agent))
            if keep_checkpoint:
                folder.save_checkpoint(agent.arrays(), seconds)
            weights = {name: np.array(array) for name, array in agent.weights().items()}
        del agent  # its replays may be large
        costs = {
            "seconds": round(seconds, 2),
            "steps_per_second": round(folder.steps_logged / seconds, 1),
            "peak_memory_mb": peak_memory_mb(),
        }
        diagnostics = None
        try:
            if settings.engine == "fast":  # the reference environment lacks our simulators
                diagnostics = diagnostics_from(settings, weights)
        finally:  # they can be made later, and the training must not be lost with them
            folder.finish(weights, costs, diagnostics, keep_checkpoint)
    return True


def _is_small(agent: Agent) -> bool:
    return sum(array.nbytes for array in agent.arrays().values()) <= SMALL_CHECKPOINT_BYTES


def _train_epochs(
    agent: Agent,
    folder: RunFolder,
    earlier_seconds: float,
    on_progress: Callable[[int, Mapping[str, float]], None],
    checkpoint_seconds: float,
) -> float:
    """Returns the seconds that the whole run has taken."""
    started, epochs = perf_counter(), folder.settings.epochs
    due = started + checkpoint_seconds
    on_progress(folder.epochs_logged, {})
    for epoch in range(folder.epochs_logged, epochs):
        row = _train_and_log(agent, folder, epoch)
        on_progress(epoch + 1, row)
        if perf_counter() >= due and agent.resumable and epoch + 1 < epochs:
            before = perf_counter()
            folder.save_checkpoint(agent.arrays(), earlier_seconds + before - started)
            # The largest replays are saved less often, to keep that under 2% of the time.
            pause = 60 * (perf_counter() - before) if checkpoint_seconds else 0
            due = perf_counter() + max(checkpoint_seconds, pause)
    return earlier_seconds + perf_counter() - started


@contextmanager
def _explaining_memory(settings: Settings) -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        values, idle = flatten(settings), overruled(settings)
        keys = [key for key in MEMORY_KEYS if key in values and key not in idle]
        keys += ["steps"] * (values.get("s2c.replay") == "all")
        sizes = ", ".join(f"{key}={show(values[key])}" for key in keys)
        raise UserError(f"out of memory ({error}); allow more, or lower one of {sizes}") from None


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
