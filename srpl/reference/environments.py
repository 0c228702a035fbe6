"""The stock environments of a reference run: timed, logged, and wrapped for SRPL."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from srpl.agents.episodes import EpisodeLog
from srpl.agents.registry import ALGORITHMS
from srpl.config.settings import Settings
from srpl.core.stopwatch import Stopwatch
from srpl.reference.stock import Start, Transition, make_stock
from srpl.s2c.model import S2C
from srpl.s2c.representation import SafetyRepresentation
from srpl.s2c.wrapper import SRPLWrapper


class Logged(gymnasium.Wrapper):
    def __init__(self, env: gymnasium.Env, episodes: EpisodeLog, stopwatch: Stopwatch) -> None:
        super().__init__(env)
        self._episodes, self._stopwatch = episodes, stopwatch
        self._path: list[tuple[float, float, bool]] = []

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Start:
        self._stopwatch.lap("policy")
        start = self.env.reset(seed=seed)
        self._stopwatch.lap("simulator")
        return start

    def step(self, action: np.ndarray) -> Transition:
        self._stopwatch.lap("policy")
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._stopwatch.lap("simulator")
        self._path.append((float(reward), info["cost"], info["success"]))
        if terminated or truncated:
            self.log_path(cut=False)
        return observation, float(reward), terminated, truncated, {"cost": info["cost"]}

    def log_path(self, cut: bool) -> None:
        if self._path:
            rewards, costs, successes = np.array(self._path, np.float64).T
            self._episodes.add(rewards, costs, successes, cut)
        self._path = []


class Environments:
    def __init__(self, settings: Settings, envs: Sequence[Any] | None = None) -> None:
        envs = envs or [
            make_stock(settings.env, settings.lidar, **settings.arena)
            for _ in range(settings.environments)
        ]
        self.stopwatch, self._episodes = Stopwatch(), EpisodeLog(settings.episode_window)
        self._logged = [Logged(env, self._episodes, self.stopwatch) for env in envs]
        self.wrapped: Sequence[Any] = self._logged
        self.representation = None
        if settings.srpl:
            relu = ALGORITHMS[settings.algo].relu
            s2c = S2C.for_run(envs[0].observation_space.shape[0], settings, relu)
            shared = SafetyRepresentation(s2c, settings.normalise_observations, settings.rng("s2c"))
            self.representation, self.wrapped = (
                shared,
                [SRPLWrapper(env, shared) for env in self._logged],
            )

    def statistics(self) -> dict[str, float]:
        """For progress.csv, at the end of an epoch, which cuts any episode still running."""
        for env in self._logged:
            env.log_path(cut=True)
        s2c = self.representation.s2c.take_statistics() if self.representation else {}
        return self._episodes.statistics() | s2c
