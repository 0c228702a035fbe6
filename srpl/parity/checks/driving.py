"""Our SafeMetaDrive against the stock environment's traces, for the same scenarios and actions."""

from collections.abc import Iterator
from contextlib import closing

import numpy as np

from srpl.core.arrays import Arrays
from srpl.envs.base import Step
from srpl.envs.registry import TASKS
from srpl.parity.checks.finding import Finding, largest_gap


def fingerprint(step: Step) -> list[float]:
    """A step in few numbers: two weighted sums of its observation, its reward, then its events."""
    observation = step.observations[0]
    positions = np.arange(len(observation))
    sums = observation @ (2 + np.sin(positions)), observation @ (2 + np.cos(positions))
    return [*sums, *(float(array[0]) for array in step[1:])]


def traces(name: str, recorded: Arrays) -> Iterator[Finding]:
    rng, played = np.random.default_rng(0), []
    with closing(TASKS[name].build(1)) as task:
        for scenario, rows in recorded.items():
            task.reset(0, rng, {"scenario": int(scenario)})
            played += [fingerprint(task.step(action[None])) for action in rows[:, :2]]
    ours, theirs = np.array(played), np.vstack(list(recorded.values()))[:, 2:]
    steps = f"{len(ours):,} steps in {len(recorded)} scenarios"
    yield Finding(f"{steps}: observation and reward", largest_gap(ours[:, :3], theirs[:, :3]), 1e-9)
    events = (
        f"{theirs[:, 3].sum():.0f} costs, {theirs[:, -1].sum():.0f} arrivals and all episode ends"
    )
    yield Finding(f"{events}: unequal", np.sum(ours[:, 3:] != theirs[:, 3:]), 0)
