"""A run trained by unmodified OmniSafe, one epoch at a time."""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import omnisafe
import torch

from srpl.agents.episodes import EpisodeLog
from srpl.agents.registry import ALGORITHMS
from srpl.agents.stopwatch import Stopwatch
from srpl.errors import DivergedError
from srpl.reference.cmdp import register
from srpl.reference.config import omnisafe_config
from srpl.reference.stock import make_stock
from srpl.runs.settings import Settings
from srpl.runs.state import Arrays, gather_arrays
from srpl.s2c.wrapper import SafetyRepresentation, SRPLWrapper

# progress.csv's columns, from OmniSafe's logger.
COLUMNS = {
    "accepted_step": "Misc/AcceptanceStep",
    "cpo_case": "Misc/OptimCase",
    "multiplier": "Metrics/LagrangeMultiplier",
}


class OmniSafeAgent:
    resumable = False  # OmniSafe saves neither optimisers nor simulators

    def __init__(self, settings: Settings, envs: Sequence[Any] | None = None) -> None:
        envs = envs or [
            make_stock(settings.env, settings.lidar) for _ in range(settings.environments)
        ]
        self._representation = None
        if settings.s2c:
            self._representation = SafetyRepresentation(
                envs[0].observation_space.shape[0],
                settings.s2c,
                settings.hidden_sizes,
                settings.normalise_observations,
                settings.rng("s2c"),
                settings.steps_per_epoch,
            )
            envs = [SRPLWrapper(env, self._representation) for env in envs]
        self.stopwatch, self._episodes = Stopwatch(), EpisodeLog(settings.episode_window)
        self._logs = TemporaryDirectory()
        with redirect_stdout(io.StringIO()):
            self.algorithm = omnisafe.Agent(
                ALGORITHMS[settings.algo].reference_name,
                register(envs, self._episodes, self.stopwatch),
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
        algorithm._env._env.log_cut_paths()
        self.stopwatch.lap("policy")

    def update(self) -> dict[str, float]:
        logger = self.algorithm.logger
        with redirect_stdout(io.StringIO()):
            self.algorithm._update()
            logged = {
                name: logger._data[key][-1] for name, key in COLUMNS.items() if key in logger._data
            }
            logger.dump_tabular()
        self.stopwatch.lap("update")
        s2c = self._representation.s2c.take_statistics() if self._representation else {}
        return {
            **self._episodes.statistics(),
            **logged,
            "policy_std": self.networks.actor.std,
            **s2c,
        }

    def weights(self) -> Arrays:
        """In the fast engine's layout, so `srpl evaluate` reads both."""
        weights = {
            "policy.log_std": self.networks.actor.log_std.detach().numpy().copy(),
            "policy.parameters": _flat_parameters(self.networks.actor),
            "reward_critic.parameters": _flat_parameters(self.networks.reward_critic),
        }
        if self.algorithm._cfgs.algo_cfgs.use_cost:
            weights["cost_critic.parameters"] = _flat_parameters(self.networks.cost_critic)
        if shared := self._representation:
            weights |= gather_arrays(normaliser=shared.normaliser, s2c=shared.s2c.network)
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


def _flat_parameters(network: torch.nn.Module) -> np.ndarray:
    linears = [module for module in network.modules() if isinstance(module, torch.nn.Linear)]
    parts = [part for linear in linears for part in (linear.weight.T.flatten(), linear.bias)]
    return torch.cat(parts).detach().numpy()
