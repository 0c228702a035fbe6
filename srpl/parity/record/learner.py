"""OmniSafe's own rollouts and updates, with everything that went into each."""

from collections import defaultdict
from typing import Any

import gymnasium
import numpy as np
import torch
from gymnasium.spaces import Box

from srpl.core.arrays import Arrays
from srpl.parity.checks.scenarios import scenario
from srpl.reference.omnisafe_agent import OmniSafeAgent
from srpl.reference.stock import Start, Transition, make_stock


class Drifter(gymnasium.Env):
    """A toy task whose episodes end in every way: by termination, time limit and both at once."""

    def __init__(self, size: int, costly: bool) -> None:
        self.observation_space = Box(-np.inf, np.inf, (size,))
        self.action_space, self._size, self._costly = Box(-1, 1, (2,)), size, costly

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Start:
        super().reset(seed=seed)
        self._position, self._time = self.np_random.normal(size=2), 0
        return self._observe(), {}

    def step(self, action: np.ndarray) -> Transition:
        self._position += 0.3 * np.clip(action, -1, 1)
        self._time += 1
        x, y = self._position
        info = {"cost": float(self._costly and x > 0.8), "success": False}
        terminated = abs(y) > 2.5 or (self._time == 23 and y > 1)
        return self._observe(), x - 0.3 * y * y, terminated, self._time == 23, info

    def _observe(self) -> np.ndarray:
        # A nearly constant input meets the normaliser's floor, and a heavy-tailed one its clip.
        extras = [2 + 0.003 * self.np_random.normal(), *self.np_random.standard_t(2, size=9)]
        return np.append(self._position, extras)[: self._size]


class Taping(gymnasium.Wrapper):
    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__(env)
        self.starts: list[np.ndarray] = []
        self.steps: list[list[float]] = []

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Start:
        observation, info = self.env.reset(seed=seed)
        self.starts.append(observation)
        return observation, info

    def step(self, action: np.ndarray) -> Transition:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self.steps.append([*observation, float(reward), info["cost"], terminated, truncated])
        return observation, float(reward), terminated, truncated, info


def updates(name: str, full: bool) -> Arrays:
    settings, toy_size, excesses, costly = scenario(name)
    assert settings.critic
    envs = [
        Taping(Drifter(toy_size, costly) if toy_size else make_stock(settings.env))
        for _ in range(settings.environments)
    ]
    agent, series = OmniSafeAgent(settings, envs), defaultdict(list)
    if not costly:
        with torch.no_grad():
            for parameter in agent.networks.cost_critic.parameters():
                parameter *= 0.01
    algorithm = agent.algorithm
    seen = _watch(algorithm)
    snapshots = [agent.weights()]
    for epoch in range(settings.epochs):
        agent.collect()
        episode_cost = algorithm.logger.get_stats("Metrics/EpCost")[0]
        limit = episode_cost - excesses[epoch] if excesses else settings.cost_limit
        if excesses:
            algorithm._cfgs.algo_cfgs.cost_limit = limit
        seen["order"] = []
        row = agent.update() | {"episode_cost": episode_cost, "cost_limit": limit}
        if settings.ppo:  # an update that stopped early drew fewer orders than the others
            seen["order"] = np.resize(seen["order"], settings.critic.passes * len(seen["obs"]))
        for key, value in (row | seen).items():
            series[key].append(value)
        snapshots.append(agent.weights())
    agent.close()
    recording = {key: np.array(values) for key, values in series.items()}
    recording["order"] = recording["order"].astype(np.uint16)
    for key in snapshots[-1]:
        if not key.startswith("normaliser"):
            recording[key] = np.array([snapshot[key] for snapshot in snapshots])
    recording["steps"] = np.array([env.steps for env in envs], np.float32)
    starts = {f"starts{i}": np.array(env.starts, np.float32) for i, env in enumerate(envs)}
    return recording | starts


def _watch(algorithm: Any) -> dict[str, Any]:
    """Note each update's batch and minibatch order as they pass, changing nothing."""
    seen: dict[str, Any] = {}
    get_batch, update_critic = algorithm._buf.get, algorithm._update_reward_critic
    rows: dict[bytes, int] = {}

    def key_of(observation: np.ndarray, target: np.ndarray) -> bytes:
        return observation.tobytes() + target.tobytes()

    def watched_get() -> dict[str, torch.Tensor]:
        batch = get_batch()
        seen.update({key: batch[key].numpy().copy() for key in ("obs", "act", "adv_r", "adv_c")})
        keys = map(key_of, seen["obs"], batch["target_value_r"].numpy())
        rows.update({key: row for row, key in enumerate(keys)})
        return batch

    def watched_update(observations: torch.Tensor, targets: torch.Tensor) -> None:
        seen["order"] += [rows[key] for key in map(key_of, observations.numpy(), targets.numpy())]
        update_critic(observations, targets)

    algorithm._buf.get, algorithm._update_reward_critic = watched_get, watched_update
    return seen
