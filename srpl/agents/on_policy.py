"""The on-policy loop that CPO, TRPO-PID, SauteRL and CRPO share, with or without SRPL."""

import numpy as np

from srpl.agents.learner import Learner
from srpl.agents.rollout import Rollout
from srpl.agents.stopwatch import Stopwatch
from srpl.envs.base import Actor, BatchedTask, Step
from srpl.envs.registry import build_task
from srpl.runs.settings import Settings
from srpl.runs.state import Arrays, gather_arrays


class OnPolicyAgent:
    resumable = True

    def __init__(self, settings: Settings, task: BatchedTask | None = None) -> None:
        self.settings, self.stopwatch = settings, Stopwatch()
        self.task = task or build_task(settings)
        self.rollout = Rollout(self.task, settings, self.stopwatch)
        sizes = self.rollout.input_size, self.task.action_size
        self.learner = Learner(*sizes, settings, self.stopwatch, self.rollout.predicted)

    def train_epoch(self, epoch: int) -> dict[str, float]:
        """Collect, update, and return the epoch's columns of progress.csv."""
        settings, s2c = self.settings, self.rollout.s2c
        assert settings.critic
        self.stopwatch.lap("other")
        batch = self.rollout.collect(self.learner.policy, epoch)
        log = self.rollout.episodes.statistics()
        rng = settings.rng("minibatches", epoch)
        shuffles = [rng.permutation(batch.rewards.size) for _ in range(settings.critic.passes)]
        log |= self.learner.update(batch, log["episode_cost"], shuffles)
        return log | (s2c.take_statistics() if s2c else {})

    def acting_weights(self) -> Arrays:
        """What it takes to act: the policy, S2C and the statistics they were trained with."""
        policy, normaliser, s2c = self.learner.policy, self.rollout.normaliser, self.rollout.s2c
        return gather_arrays(
            policy=policy,
            normaliser=normaliser,
            s2c_normaliser=self.rollout.s2c_normaliser,
            s2c=s2c.network if s2c else None,
        )

    def actor(self, sample: bool) -> Actor:
        """Plays one episode with frozen statistics and a frozen S2C model."""
        rollout, policy = self.rollout, self.learner.policy
        inputs = np.empty((1, rollout.input_size), np.float32)

        def act(step: Step, first: bool, rng: np.random.Generator) -> np.ndarray:
            if rollout.budget and first:
                rollout.budget.remaining[:] = 1
            elif rollout.budget:
                rollout.budget.spend(step.costs, step.rewards)
            rollout.encode(step.observations, inputs, learn=False)
            means = policy.mean(inputs)
            return (
                means + np.exp(policy.log_std) * rng.standard_normal(means.shape)
                if sample
                else means
            )

        return act

    def weights(self) -> Arrays:
        return self.acting_weights() | self.learner.weights()

    def arrays(self) -> Arrays:
        """What it takes to carry on. Epochs start new episodes, so no simulator state is needed."""
        rollout = self.rollout
        return self.weights() | gather_arrays(
            learner=self.learner,
            episodes=rollout.episodes,
            cost_normaliser=rollout.cost_normaliser,
            s2c=rollout.s2c,
        )

    def close(self) -> None:
        self.task.close()
