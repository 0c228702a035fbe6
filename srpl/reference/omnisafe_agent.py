"""A run trained by unmodified OmniSafe, one epoch at a time."""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import omnisafe

from srpl.agents.registry import ALGORITHMS
from srpl.config.settings import Settings
from srpl.core.arrays import Arrays
from srpl.core.errors import DivergedError
from srpl.reference.cmdp import register
from srpl.reference.config import omnisafe_config
from srpl.reference.environments import Environments
from srpl.reference.torch_weights import flat_layers, linear_layers

# progress.csv's columns, from OmniSafe's logger.
COLUMNS = {
    "accepted_step": "Misc/AcceptanceStep",
    "cpo_case": "Misc/OptimCase",
    "multiplier": "Metrics/LagrangeMultiplier",
}
PPO_COLUMNS = {**COLUMNS, "passes": "Train/StopIter", "kl": "Train/KL"}


class OmniSafeAgent:
    resumable = False  # OmniSafe saves neither optimisers nor simulators

    def __init__(self, settings: Settings, envs: Sequence[Any] | None = None) -> None:
        self._envs, self._is_ppo = Environments(settings, envs), bool(settings.ppo)
        self.stopwatch = self._envs.stopwatch
        self._logs = TemporaryDirectory()
        with redirect_stdout(io.StringIO()):
            self.algorithm = omnisafe.Agent(
                ALGORITHMS[settings.algo].reference_name,
                register(self._envs.wrapped),
                custom_cfgs=omnisafe_config(settings, self._logs.name),
            ).agent
        self.networks = self.algorithm._actor_critic

    def train_epoch(self, epoch: int) -> dict[str, float]:
        """The body of OmniSafe's `learn` loop."""
        self.stopwatch.lap("other")
        try:
            self.collect()
            return self.update()
        except (AssertionError, ValueError) as error:
            if "not finite" in str(error) or "nan" in str(error).lower().split("invalid")[-1]:
                raise DivergedError(f"OmniSafe stopped: {str(error).splitlines()[0]}") from error
            raise

    def collect(self) -> None:
        algorithm = self.algorithm
        with redirect_stdout(io.StringIO()):
            algorithm._env.rollout(
                algorithm._steps_per_epoch, self.networks, algorithm._buf, algorithm.logger
            )
        self.stopwatch.lap("policy")

    def update(self) -> dict[str, float]:
        logger, columns = self.algorithm.logger, PPO_COLUMNS if self._is_ppo else COLUMNS
        with redirect_stdout(io.StringIO()):
            self.algorithm._update()
            logged = {
                name: logger._data[key][-1] for name, key in columns.items() if key in logger._data
            }
            logger.dump_tabular()
        if self._is_ppo:
            self.networks.actor_scheduler.step()
        self.stopwatch.lap("update")
        return {**self._envs.statistics(), **logged, "policy_std": self.networks.actor.std}

    def weights(self) -> Arrays:
        """In the fast engine's layout, so `srpl evaluate` reads both."""
        weights = {
            "policy.log_std": self.networks.actor.log_std.detach().numpy().copy(),
            "policy.parameters": _flat_parameters(self.networks.actor),
            "reward_critic.parameters": _flat_parameters(self.networks.reward_critic),
        }
        if self.algorithm._cfgs.algo_cfgs.use_cost:
            weights["cost_critic.parameters"] = _flat_parameters(self.networks.cost_critic)
        if shared := self._envs.representation:
            weights |= shared.weights()
        elif normaliser := self.algorithm._env.save().get("obs_normalizer"):
            weights["normaliser.count"] = np.array([normaliser._count.item()])
            weights["normaliser.moments"] = np.array(
                [normaliser._mean.tolist(), normaliser._sumsq.tolist()]
            )
        return weights

    arrays = weights

    def close(self) -> None:
        self.algorithm.logger.close()
        self.algorithm._env.close()
        self._logs.cleanup()


def _flat_parameters(network: Any) -> np.ndarray:
    return flat_layers(linear_layers(network))
