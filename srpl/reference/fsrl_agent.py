"""A CVPO run trained by unmodified FSRL, one collection at a time."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from fsrl.agent import CVPOAgent
from fsrl.data import FastCollector
from fsrl.utils import DummyLogger
from tianshou.data import VectorReplayBuffer
from tianshou.env import DummyVectorEnv

from srpl.config.settings import Settings
from srpl.core.arrays import Arrays
from srpl.envs.registry import TASKS
from srpl.reference.environments import Environments
from srpl.reference.torch_weights import flat_layers, linear_layers


class FSRLAgent:
    resumable = False  # FSRL saves neither its replay nor its duals

    def __init__(self, settings: Settings, envs: Sequence[Any] | None = None) -> None:
        assert settings.replay and settings.cvpo
        self._replay, cvpo = settings.replay, settings.cvpo
        self._envs = Environments(settings, envs)
        self.stopwatch, wrapped = self._envs.stopwatch, self._envs.wrapped
        episode_steps = TASKS[settings.env].episode_steps
        self._episodes_per_epoch = settings.steps_per_epoch // episode_steps
        spaces = SimpleNamespace(
            observation_space=wrapped[0].observation_space,
            action_space=wrapped[0].action_space,
            spec=SimpleNamespace(max_episode_steps=episode_steps),
        )
        rng = settings.rng("fsrl")
        self.policy = CVPOAgent(
            spaces,
            DummyLogger(),
            cost_limit=settings.cost_limit,
            thread=1,
            seed=int(rng.integers(2**31)),
            estep_kl=cvpo.estep_kl,
            sample_act_num=cvpo.samples,
            mstep_kl_mu=cvpo.mean_kl,
            mstep_kl_std=cvpo.std_kl,
            actor_lr=cvpo.learning_rate,
            critic_lr=self._replay.learning_rate,
            gamma=settings.gamma,
            n_step=self._replay.n_step,
            tau=cvpo.target_rate,
            hidden_sizes=settings.hidden_sizes,
            unbounded=True,
        ).policy
        self.policy.train()
        for env in wrapped:
            env.reset(seed=int(rng.integers(2**31)))
        self.buffer = VectorReplayBuffer(self._replay.size, len(wrapped))
        vector = DummyVectorEnv([lambda env=env: env for env in wrapped])
        self._collector = FastCollector(self.policy, vector, self.buffer)

    def train_epoch(self, epoch: int) -> dict[str, float]:
        """The body of FSRL's trainer, without its test episodes."""
        self.stopwatch.lap("other")
        steps = self._collector.collect(self._episodes_per_epoch)["n/st"]
        if shared := self._envs.representation:  # replayed states get current features
            for stored in (self.buffer.obs, self.buffer.obs_next):
                stored[:, -shared.s2c.size :] = shared.s2c(stored[:, : -shared.s2c.size].copy())
        self.stopwatch.lap("policy")
        self.policy.pre_update_fn()
        for _ in range(round(self._replay.updates_per_step * steps)):
            self.policy.update(self._replay.batch_size, self.buffer)
        self.policy.post_update_fn()
        self.stopwatch.lap("update")
        temperature, multiplier = self.policy.estep_dual.tolist()
        return self._envs.statistics() | {"temperature": temperature, "multiplier": multiplier}

    def weights(self) -> Arrays:
        """In the fast engine's layout, where the heads for μ and log σ are one layer."""
        *hidden, mean, log_std = linear_layers(self.policy.actor)
        heads = np.hstack([mean, log_std])
        weights = {"policy.parameters": flat_layers([*hidden, heads])}
        for signal, critic in zip(("reward", "cost"), self.policy.critics, strict=True):
            weights[f"{signal}_q.parameters"] = flat_layers(linear_layers(critic))
        shared = self._envs.representation
        return weights | (shared.weights() if shared else {})

    arrays = weights

    def close(self) -> None:
        self._collector.env.close()
