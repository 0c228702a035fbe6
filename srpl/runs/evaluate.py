"""Playing episodes with a saved policy."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np

from srpl.agents.on_policy import OnPolicyAgent
from srpl.envs.base import BatchedTask
from srpl.runs.settings import Settings
from srpl.runs.state import Arrays, restore
from srpl.runs.stored import StoredRun


class SavedPolicy:
    """Acts on one episode's raw observations, with frozen statistics and a frozen S2C model."""

    def __init__(
        self, settings: Settings, weights: Arrays, sample: bool, task: BatchedTask | None = None
    ) -> None:
        self._agent = OnPolicyAgent(settings.model_copy(update={"environments": 1}), task)
        restore(self._agent.acting_weights, weights)
        self.task, self._sample = self._agent.task, sample
        self._inputs = np.empty((1, self._agent.rollout.input_size), np.float32)

    def __call__(self, observations: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        policy = self._agent.learner.policy
        self._agent.rollout.encode(observations, self._inputs, learn=False)
        actions = policy.mean(self._inputs)
        if self._sample:
            actions += np.exp(policy.log_std) * rng.standard_normal(actions.shape)
        return actions

    def play(self, rng: np.random.Generator) -> np.ndarray:
        budget = self._agent.rollout.budget
        if budget:
            budget.remaining[:] = 1
        return play_episode(self.task, self, rng, budget.spend if budget else None)


def play_episode(
    task: BatchedTask,
    act: Callable[[np.ndarray, np.random.Generator], np.ndarray],
    rng: np.random.Generator,
    on_step: Callable[[np.ndarray, np.ndarray], Any] | None = None,
) -> np.ndarray:
    """An episode's return, cost, successes and length. `on_step` gets costs and rewards."""
    task.reset(0, rng)
    step, totals = task.result, np.zeros(4)
    while True:
        step = task.step(act(step.observations, rng))
        totals += step.rewards[0], step.costs[0], step.successes[0], 1
        if on_step:
            on_step(step.costs, step.rewards)
        if step.terminated[0] or step.truncated[0]:
            return totals


def evaluate(run: StoredRun, episodes: int, sample: bool) -> dict[str, Any]:
    policy = SavedPolicy(run.settings, run.weights(), sample)
    with closing(policy.task):
        totals = np.array([policy.play(run.settings.rng("evaluation", i)) for i in range(episodes)])
    names = "episode_return", "episode_cost", "episode_successes", "episode_length"
    means, errors = totals.mean(axis=0), totals.std(axis=0, ddof=1) / np.sqrt(episodes)
    return {
        "episodes": episodes,
        "actions": "sampled" if sample else "mean",
        "mean": dict(zip(names, means.tolist(), strict=True)),
        "standard_error": dict(zip(names, errors.tolist(), strict=True)),
    }
