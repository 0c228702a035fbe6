"""Playing episodes with a saved policy."""

from contextlib import closing
from pkgutil import resolve_name
from typing import Any

import numpy as np

from srpl.agents.registry import ALGORITHMS
from srpl.envs.base import Actor, BatchedTask
from srpl.envs.registry import build_task
from srpl.runs.settings import Settings
from srpl.runs.state import Arrays, restore
from srpl.runs.stored import StoredRun


def saved_actor(settings: Settings, weights: Arrays, task: BatchedTask, sample: bool) -> Actor:
    agent = resolve_name(ALGORITHMS[settings.algo].loop)(settings, task)
    restore(agent.acting_weights, weights)
    return agent.actor(sample)


def play_episode(task: BatchedTask, act: Actor, rng: np.random.Generator) -> np.ndarray:
    """One episode's return, cost, successes and length."""
    task.reset(0, rng)
    step, totals = task.result, np.zeros(4)
    while True:
        step = task.step(act(step, not totals[-1], rng))
        totals += step.rewards[0], step.costs[0], step.successes[0], 1
        if step.terminated[0] or step.truncated[0]:
            return totals


def evaluate(run: StoredRun, episodes: int, sample: bool) -> dict[str, Any]:
    settings, weights = run.settings, run.weights()
    with closing(build_task(settings.model_copy(update={"environments": 1}))) as task:
        act = saved_actor(settings, weights, task, sample)
        rngs = (settings.rng("evaluation", episode) for episode in range(episodes))
        totals = np.array([play_episode(task, act, rng) for rng in rngs])
    names = "episode_return", "episode_cost", "episode_successes", "episode_length"
    means, errors = totals.mean(axis=0), totals.std(axis=0, ddof=1) / np.sqrt(episodes)
    return {
        "episodes": episodes,
        "actions": "sampled" if sample else "mean",
        "mean": dict(zip(names, means.tolist(), strict=True)),
        "standard_error": dict(zip(names, errors.tolist(), strict=True)),
    }
