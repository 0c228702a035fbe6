"""The stock simulators as the paper used them, with `cost` and `success` in each step's info."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from srpl.envs.point.arena import KEEPOUTS, arena_of

Transition = tuple[np.ndarray, float, bool, bool, dict[str, Any]]
Start = tuple[np.ndarray, dict[str, Any]]

LIDAR_LABELS = ("goal", "buttons", "gremlins", "hazards", "vases")


class StockPoint(gymnasium.Env):
    def __init__(self, task: str, lidar: str, **options: Any) -> None:
        import safety_gymnasium

        self.stock = safety_gymnasium.make(f"Safety{task}-v0")
        self.task, self._merged = self.stock.unwrapped.task, lidar == "merged"
        self.arena = arena_of(task, options)
        if self.arena != arena_of(task):
            self._refurnish()
        if self._merged:
            self.task.lidar_conf.num_bins = 32
            self.task.build_observation_space()
        self.action_space = self.stock.action_space
        self.observation_space = (
            Box(-np.inf, np.inf, (108,)) if self._merged else self.stock.observation_space
        )

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Start:
        return self.view(self.stock.reset(seed=seed)[0]), {}

    def step(self, action: np.ndarray) -> Transition:
        observation, reward, cost, terminated, truncated, info = self.stock.step(action)
        outcome = {"cost": cost, "success": "goal_met" in info}
        return self.view(observation), reward, terminated, truncated, outcome

    def _refurnish(self) -> None:
        """Safety-Gymnasium reads these attributes at its first reset."""
        task, arena = self.task, self.arena
        task.placements_conf.extents = [-arena.extent] * 2 + [arena.extent] * 2
        for kind in KEEPOUTS:
            if size := getattr(arena, f"{kind}_size"):
                objects = getattr(task, kind if kind == "goal" else f"{kind}s")
                objects.size, objects.keepout = size, arena.keepout(kind)
                if kind != "goal":
                    objects.num = getattr(arena, f"{kind}s")
        task.goal.size = arena.goal_radius
        # Its lidar cannot scan an empty list, so it gets one object out of range.
        scan = task._obs_lidar
        task._obs_lidar = lambda places, group: scan(places if len(places) else [[1e3, 0]], group)

    def view(self, observation: np.ndarray) -> np.ndarray:
        if not self._merged:
            return observation
        names = [name for name in self.task.obs_info.obs_space_dict if name.endswith("_lidar")]
        scans = np.zeros((len(LIDAR_LABELS), 32))
        for name, scan in zip(names, observation[12:].reshape(-1, 32), strict=True):
            scans[LIDAR_LABELS.index(name.removesuffix("_lidar"))] = scan
        return np.concatenate([observation[:12], scans.max(axis=0), scans.argmax(axis=0), scans[0]])


class StockAdroit(gymnasium.Wrapper):
    def __init__(self) -> None:
        super().__init__(gymnasium.make("gymnasium_robotics:AdroitHandPen-v1"))
        self._dropped = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Start:
        self._dropped = False
        return self.env.reset(seed=seed)

    def step(self, action: np.ndarray) -> Transition:
        observation, reward, terminated, truncated, info = self.env.step(action)
        low = bool(observation[26] < 0.075)
        info["cost"] = float(low and not self._dropped)
        self._dropped |= low
        return observation, float(reward) + 5 * low, terminated, truncated, info


class StockLocomotion(gymnasium.Wrapper):
    def __init__(self, task: str) -> None:
        super().__init__(gymnasium.make(f"{task}-v4"))

    def step(self, action: np.ndarray) -> Transition:
        observation, reward, fell, truncated, _ = self.env.step(action)
        return observation, float(reward), fell, truncated, {"cost": float(fell), "success": False}


class StockMetaDrive(gymnasium.Env):
    def __init__(self, **overrides: Any) -> None:
        from srpl.envs.driving.stock import make_stock_env

        self.stock = make_stock_env(**overrides)
        self.observation_space = self.stock.observation_space
        self.action_space = self.stock.action_space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Start:
        super().reset(seed=seed)  # MetaDrive's own `seed` argument is the scenario
        drawn = int(self.np_random.integers(self.stock.config["num_scenarios"]))
        return self.stock.reset(seed=(options or {}).get("scenario", drawn))

    def step(self, action: np.ndarray) -> Transition:
        observation, reward, terminated, truncated, info = self.stock.step(action)
        return observation, reward, terminated, truncated, info | {"success": info["arrive_dest"]}

    def close(self) -> None:
        self.stock.close()


def make_stock(task: str, lidar: str | None = "merged", **arena: Any) -> gymnasium.Env:
    if task.startswith("Point"):
        return StockPoint(task, lidar or "merged", **arena)
    if task == "AdroitHandPen":
        return StockAdroit()
    return StockMetaDrive() if task == "SafeMetaDrive" else StockLocomotion(task)
