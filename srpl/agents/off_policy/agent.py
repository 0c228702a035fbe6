"""The off-policy loop that CVPO and CSC share, with or without SRPL."""

from collections.abc import Iterator
from pkgutil import resolve_name
from typing import Protocol

import numpy as np

from srpl.agents.batch import Batch
from srpl.agents.off_policy.transitions import TransitionReplay, Transitions, n_step_transitions
from srpl.agents.registry import ALGORITHMS
from srpl.agents.rollout import Behaviour, Responses, Rollout
from srpl.config.settings import Settings
from srpl.core.arrays import Arrays, gather_arrays
from srpl.core.stopwatch import Stopwatch
from srpl.envs.base import Actor, BatchedTask
from srpl.envs.registry import build_task


class OffPolicyRule(Protocol):
    clip_actions: bool  # for the task; the replay keeps them unclipped

    def behaviour(self, rng: np.random.Generator) -> Behaviour: ...
    def update(
        self,
        batch: Batch,
        samples: Iterator[Transitions],
        episode_cost: float,
        rng: np.random.Generator,
    ) -> dict[str, float]: ...
    def responses(self) -> Responses: ...
    def acting_weights(self) -> Arrays: ...
    def weights(self) -> Arrays: ...
    def arrays(self) -> Arrays: ...


class OffPolicyAgent:
    resumable = True

    def __init__(self, settings: Settings, task: BatchedTask | None = None) -> None:
        assert settings.replay
        self.settings, self._replay, self.stopwatch = settings, settings.replay, Stopwatch()
        self.task = task or build_task(settings)
        self.rollout = Rollout(self.task, settings, self.stopwatch)
        self.encoder, self.s2c = self.rollout.encoder, self.rollout.s2c
        sizes = self.rollout.input_size, self.task.action_size
        self.experience = TransitionReplay(*sizes, settings.replay)
        self.rule: OffPolicyRule = resolve_name(ALGORITHMS[settings.algo].rule)(
            *sizes, settings, self.stopwatch
        )

    def train_epoch(self, epoch: int) -> dict[str, float]:
        """Collect with a fixed policy, then make all the updates that those steps earn."""
        settings, s2c, rng = self.settings, self.rollout.s2c, self.settings.rng("updates", epoch)
        self.stopwatch.lap("other")
        batch = self.rollout.collect(self.rule.behaviour(rng), epoch, self.rule.clip_actions)
        self.experience.add(
            **n_step_transitions(batch, settings.gamma, self._replay.n_step)._asdict()
        )
        if s2c:
            self.experience.refresh(s2c, self.encoder.columns["s2c"])
            self.stopwatch.lap("s2c")
        log = self.rollout.episodes.statistics()
        updates = max(1, round(self._replay.updates_per_step * batch.rewards.size))
        samples = (self.experience.sample(rng) for _ in range(updates))
        log |= self.rule.update(batch, samples, log["episode_cost"], rng)
        return log | self.encoder.take_statistics()

    def behaviour(self, rng: np.random.Generator) -> Behaviour:
        """Gives actions as the task receives them."""
        act = self.rule.behaviour(rng)
        return (lambda *arguments: act(*arguments).clip(-1, 1)) if self.rule.clip_actions else act

    def responses(self) -> Responses:
        return self.rule.responses()

    def actor(self, sample: bool) -> Actor:
        return self.rollout.actor(self.behaviour(self.settings.rng("filter")), sample)

    def acting_weights(self) -> Arrays:
        return self.rule.acting_weights() | self.rollout.weights()

    def weights(self) -> Arrays:
        return self.acting_weights() | self.rule.weights()

    def arrays(self) -> Arrays:
        return self.weights() | gather_arrays(
            rule=self.rule, rollout=self.rollout, replay=self.experience
        )

    def close(self) -> None:
        self.task.close()
