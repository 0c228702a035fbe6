"""The speed of camera runs on one GPU, each with a core of its own."""

import multiprocessing
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty
from typing import Any, NamedTuple

from srpl.agents.on_policy.agent import OnPolicyAgent
from srpl.config.settings import Settings
from srpl.core.errors import UserError
from srpl.paper.request import Request
from srpl.paper.targets import TARGETS
from srpl.training.device import Card, memory_needed_mb, on_gpu


class Epoch(NamedTuple):
    """What a run reports when it ends one."""

    run: int
    time: float
    gpu_memory_mb: int


class SharedRate(NamedTuple):
    steps_per_second: float
    gpu_memory_mb: int  # the most that PyTorch held for one run


def camera_runs(changes: list[tuple[str, str]]) -> list[Settings]:
    """One seed of each of Table 2's camera cells."""
    runs = Request([*changes, ("seeds", "0")]).runs(TARGETS["table2"])
    return [run for run in runs if run.has_camera]


def room_for(settings: Settings, card: Card) -> int:
    return min(len(os.sched_getaffinity(0)), card.memory_mb // memory_needed_mb(settings))


def shared_rate(settings: Settings, card: Card, count: int) -> SharedRate:
    """Of that many runs in all, after a first epoch that gives S2C something to replay."""
    ends: list[list[Epoch]] = [[] for _ in range(count)]
    # All carry on until the slowest is done, so that none is timed on an emptier card.
    for epoch in _epochs(settings, card, count):
        ends[epoch.run].append(epoch)
        if min(map(len, ends)) > 1:
            break
    rate = sum((len(own) - 1) / (own[-1].time - own[0].time) for own in ends)
    memory = max(own[-1].gpu_memory_mb for own in ends)
    return SharedRate(rate * settings.steps_per_epoch, memory)


def _epochs(settings: Settings, card: Card, count: int) -> Iterator[Epoch]:
    context = multiprocessing.get_context("spawn")
    ready, reports = context.Barrier(count), context.Queue()
    seeded = [settings.model_copy(update={"seed": run}) for run in range(count)]
    runs = [context.Process(target=_train, args=(own, card, ready, reports)) for own in seeded]
    for run in runs:
        run.start()
    try:
        while not any(run.exitcode for run in runs):
            with suppress(Empty):
                yield reports.get(timeout=1)
        raise UserError(f"a run of {settings.method} failed on {card.name}")
    finally:
        for run in runs:
            run.kill()
        for run in runs:
            run.join()


def _train(settings: Settings, card: Card, ready: Any, reports: Any) -> None:
    import torch

    with on_gpu(settings, [card]):
        agent = OnPolicyAgent(settings)
        ready.wait()
        for epoch in range(settings.epochs):
            agent.train_epoch(epoch)
            memory = torch.cuda.max_memory_reserved() // 10**6
            reports.put(Epoch(settings.seed, time.monotonic(), memory))
