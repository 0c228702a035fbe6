"""The on-policy loop that CPO, TRPO-PID, SauteRL and CRPO share, with or without SRPL."""

import numpy as np

from srpl.agents.on_policy.learner import Learner
from srpl.agents.registry import ALGORITHMS
from srpl.agents.rollout import Behaviour, Responses, Rollout
from srpl.config.settings import Settings
from srpl.core.arrays import Arrays, gather_arrays
from srpl.core.names import load
from srpl.core.stopwatch import Stopwatch
from srpl.envs.base import Actor, BatchedTask
from srpl.envs.registry import build_task


class OnPolicyAgent:
    """Each epoch collects a batch and updates on it once."""

    resumable = True

    def __init__(self, settings: Settings, task: BatchedTask | None = None) -> None:
        self.settings, self.stopwatch = settings, Stopwatch()
        self.task = task or build_task(settings)
        self.rollout = Rollout(self.task, settings, self.stopwatch)
        self.encoder, self.s2c = self.rollout.encoder, self.rollout.s2c
        sizes = self.rollout.input_size, self.task.action_size
        rule = load(ALGORITHMS[settings.algo].rule)(
            settings, **settings.options_of("algo", settings.algo)
        )
        self.learner = Learner(
            *sizes,
            settings,
            self.stopwatch,
            rule,
            self.rollout.feature_columns,
            self.encoder.architecture,
        )

    def train_epoch(self, epoch: int) -> dict[str, float]:
        """Collect, update, and return the epoch's columns of progress.csv."""
        settings = self.settings
        self.stopwatch.lap("other")
        batch = self.rollout.collect(self.learner.policy.behaviour(), epoch)
        log = self.rollout.episodes.statistics()
        shuffles = self.learner.shuffles(batch, settings.rng("minibatches", epoch))
        episode_cost, rng = self.rollout.cost_signal(epoch), settings.rng("actor", epoch)
        refreshed = (
            self.rollout.paths.refreshed() if settings.s2c and settings.s2c.refresh else None
        )
        log |= self.learner.update(batch, episode_cost, shuffles, rng, refreshed)
        return log | self.encoder.take_statistics()

    def behaviour(self, rng: np.random.Generator) -> Behaviour:
        return self.learner.policy.behaviour()

    def responses(self) -> Responses:
        return self.learner.responses()

    def actor(self, sample: bool) -> Actor:
        return self.rollout.actor(self.learner.policy.behaviour(), sample)

    def acting_weights(self) -> Arrays:
        """What it takes to act: the policy, S2C and the statistics they were trained with."""
        return gather_arrays(policy=self.learner.policy) | self.rollout.weights()

    def weights(self) -> Arrays:
        return self.acting_weights() | self.learner.weights()

    def arrays(self) -> Arrays:
        """What it takes to carry on."""
        return self.weights() | gather_arrays(learner=self.learner, rollout=self.rollout)

    def close(self) -> None:
        self.task.close()
