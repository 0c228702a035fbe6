"""What the rest of a request will cost, on the cores and GPUs at hand."""

import heapq
from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from statistics import mean
from typing import NamedTuple

from srpl.pipeline.estimates import (
    RUN_MEGABYTES,
    START_SECONDS,
    Speeds,
    Timing,
    checkpoint_mb,
    memory_mb,
)
from srpl.pipeline.progress import Progress
from srpl.training.device import Card, memory_needed_mb

UNSEEN_CARD = Card(0, "", "", 80_000)  # for a plan made away from the GPU
SLOW_CAMERA_HOURS = 1


class Hardware(NamedTuple):
    """What a plan is for. On a cluster, `cores` counts jobs, and a camera job has a GPU alone."""

    cores: int
    gpu: bool = False
    cards: Sequence[Card] = ()
    cluster: bool = False


class Plan:
    def __init__(self, runs: list[Progress], hardware: Hardware) -> None:
        self.runs, self._hardware = runs, hardware
        self._todo = [run for run in runs if not run.ended]
        self._cards = hardware.cards or [UNSEEN_CARD]
        self._on_cpu: list[tuple[Progress, Timing]] = []
        self._on_gpu: list[tuple[Progress, Timing]] = []
        self._untimed: set[str] = set()
        speeds = Speeds()
        for run in self._todo:
            settings, left = run.settings, 1 - run.share_done
            gpu = hardware.gpu and settings.has_camera
            whole = speeds.on_gpu(settings, self._cards[0].name) if gpu else speeds.on_cpu(settings)
            if not whole:
                self._untimed.add(f"{settings.method} on {settings.env}" + " on a GPU" * gpu)
                continue
            rest = Timing(
                whole.seconds * left + START_SECONDS, whole.card_seconds * left, whole.card
            )
            (self._on_gpu if gpu else self._on_cpu).append((run, rest))

    def __str__(self) -> str:
        return "\n".join([*self.times(), *self._space(), *self._slow_cameras()])

    def times(self) -> list[str]:
        cores, todo = self._hardware.cores, len(self._todo)
        diverged = sum(run.state == "diverged" for run in self.runs)
        counts = [f"{len(self.runs) - todo - diverged} done", f"{todo} to go"]
        counts[1:1] = [f"{diverged} diverged"] * bool(diverged)
        lines = [f"{len(self.runs)} training job(s): {', '.join(counts)}."]
        at_once, gpu_seconds, held_seconds = self._sharing()
        in_order = sorted(self._on_cpu, key=lambda job: job[0].settings.has_camera)
        on_cpu = [timing.seconds for _, timing in in_order]
        if on_cpu or self._on_gpu:
            wall = _wall_seconds(on_cpu, [gpu_seconds] * at_once + [0] * min(cores - at_once, todo))
            lines.append(
                f"About {(sum(on_cpu) + held_seconds) / 3600:,.2f} core-hours, "
                f"or {_clock(wall)} on {cores} core(s)."
            )
        if self._on_gpu:
            timed = ", ".join(sorted({timing.card for _, timing in self._on_gpu}))
            lines.append(
                f"The {len(self._on_gpu)} camera run(s) take {_clock(gpu_seconds)}, {at_once} at a "
                f"time on {self._cards_in_words()}, at rates measured on {timed}."
            )
        if self._untimed:
            untimed = ", ".join(sorted(self._untimed))
            lines.append(f"Not counted, since no run of theirs has been timed: {untimed}.")
        return lines

    def _sharing(self) -> tuple[int, float, float]:
        """The camera runs that train at once, their wall time, and the core time that they hold."""
        if not self._on_gpu:
            return 0, 0, 0
        alone = [timing.seconds for _, timing in self._on_gpu]
        at_once, busy = min(self._hardware.cores, len(alone)), 0.0
        if not self._hardware.cluster:
            each_mb = mean(memory_needed_mb(run.settings) for run, _ in self._on_gpu)
            at_once = max(1, min(at_once, sum(int(c.memory_mb // each_mb) for c in self._cards)))
            # However many runs share a card, together they go no faster than its total rate.
            card_seconds = sum(timing.card_seconds for _, timing in self._on_gpu)
            busy = card_seconds / min(len(self._cards), at_once)
        wall = max(busy, _wall_seconds(alone, [0] * at_once))
        return at_once, wall, max(sum(alone), busy * at_once)

    def _cards_in_words(self) -> str:
        if self._hardware.cluster:
            return "a GPU each"
        if not self._hardware.cards:
            return f"one {UNSEEN_CARD.memory_mb // 1000} GB GPU (this machine has none)"
        return f"{len(self._cards)} × {self._cards[0].name}"

    def _space(self) -> list[str]:
        if not self._todo:
            return []
        memory, checkpoints = (
            sum(heapq.nlargest(self._hardware.cores, (size(run.settings) for run in self._todo)))
            for size in (partial(memory_mb, gpu=self._hardware.gpu), checkpoint_mb)
        )
        return [
            f"Up to {memory / 1000:,.1f} GB of memory. "
            f"On disk, about {len(self._todo) * RUN_MEGABYTES:,.0f} MB "
            f"of results, and up to {2 * checkpoints / 1000:,.1f} GB of checkpoints meanwhile."
        ]

    def _slow_cameras(self) -> list[str]:
        hours = [timing.seconds / 3600 for run, timing in self._on_cpu if run.settings.has_camera]
        if sum(hours) < SLOW_CAMERA_HOURS:
            return []
        return [
            f"WITHOUT A GPU, the {len(hours)} camera run(s) take {sum(hours):,.0f} of those "
            f"core-hours, up to {max(hours):,.0f} each, and start last. "
            "Add `--config cameras=false` to leave them out, or `device=cuda` to use a GPU."
        ]


def _wall_seconds(jobs: list[float], free_at: list[float]) -> float:
    """When the last job ends, if each goes to the core that is free first."""
    heapq.heapify(free_at)
    for seconds in jobs:
        heapq.heapreplace(free_at, free_at[0] + seconds)
    return max(free_at)


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
