"""A batched task as a Gymnasium vector environment."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from srpl.envs.base import BatchedTask
from srpl.envs.copies import TaskCopies

NO_LIMIT = 2**62
_DISCARDED = np.random.default_rng(0)


class TaskVectorEnv(VectorEnv):
    """Gives what `SyncVectorEnv` gives on as many `TaskEnv`s, with one call to the simulator."""

    def __init__(
        self,
        task: str,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        disable_env_checker: bool | None = None,  # as `gymnasium.make` takes; there is no checker
        **options: Any,
    ) -> None:
        limit = NO_LIMIT if max_episode_steps == -1 else max_episode_steps
        for name, value in (("num_envs", num_envs), ("max_episode_steps", limit)):
            if value is not None and not (isinstance(value, int | np.integer) and value > 0):
                raise ValueError(f"{name} must be a whole number from 1, not {value!r}")
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self._copies = copies = TaskCopies(task, num_envs, render_mode, options)
        self.num_envs, self.render_mode = num_envs, render_mode
        self.metadata = copies.metadata | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space = copies.observation_space()
        self.single_action_space = copies.action_space()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._limit = limit or copies.spec.episode_steps
        self._rngs: dict[int, np.random.Generator] = {}
        self._deadlines, self._first_deadline = np.zeros(num_envs, np.int64), 0
        self._everyone = np.ones(num_envs, bool)
        self._ended: list[int] = []  # and not reset yet

    @property
    def task(self) -> BatchedTask:
        return self._copies.task

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Copy i is seeded with `seed + i`. `options["reset_mask"]` picks the copies to reset."""
        count, options = self.num_envs, dict(options or {})
        chosen = np.asarray(options.pop("reset_mask", self._everyone))
        if chosen.shape != (count,) or chosen.dtype != bool:
            raise ValueError(f"reset_mask must be {count} booleans, not {chosen!r}")
        seeds = [seed] * count if seed is None else seed
        if isinstance(seeds, int | np.integer):
            super().reset(seed=int(seeds))
            seeds = range(seeds, seeds + count)
        if len(seeds) != count:
            raise ValueError(f"give one seed, or {count}, not {len(seeds)}")
        for index in np.flatnonzero(chosen).tolist():
            own = seeds[index]
            if own is not None or index not in self._rngs:
                self._rngs[index] = seeding.np_random(None if own is None else int(own))[0]
            self._restart(index, options)
        self._ended = [index for index in self._ended if not chosen[index]]
        return self._copies.observe(), {}

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        copies, resting = self._copies, self._ended
        disabled = resting and self.autoreset_mode == AutoresetMode.DISABLED
        if disabled or len(self._rngs) < self.num_envs:
            raise gymnasium.error.ResetNeeded("some copies have no episode: reset them first")
        for index in resting:  # all copies must step, so these play an episode that is discarded
            copies.task.reset(index, _DISCARDED)
        step = copies.step(actions)
        for index in resting:
            self._restart(index)
        rewards, costs, successes = step.rewards.copy(), step.costs.copy(), step.successes.copy()
        terminated, acted = step.terminated.copy(), self._everyone.copy()
        if resting:
            for values in (rewards, costs, successes, terminated, acted):
                values[resting] = 0
        info = {"cost": costs, "_cost": acted, "success": successes, "_success": acted.copy()}
        if copies.time < self._first_deadline and not np.count_nonzero(terminated):  # most steps
            self._ended = []
            return copies.observe(), rewards, terminated, terminated.copy(), info
        truncated = self._deadlines <= copies.time
        ended = terminated | truncated
        self._ended = ended.nonzero()[0].tolist()
        if self._ended and self.autoreset_mode == AutoresetMode.SAME_STEP:
            info = self._restart_ended(info, ended)
        return copies.observe(), rewards, terminated, truncated, info

    def render(self) -> tuple[np.ndarray, ...] | None:
        return tuple(map(self._copies.frame, range(self.num_envs))) if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        self.task.close()

    def _restart(self, index: int, options: dict[str, Any] | None = None) -> None:
        self._copies.reset(index, self._rngs[index], options or None)
        self._deadlines[index] = self._copies.time + self._limit
        self._first_deadline = self._deadlines.min().item()

    def _restart_ended(self, info: dict[str, Any], ended: np.ndarray) -> dict[str, Any]:
        """The ended copies' observations and infos move under `final_obs` and `final_info`."""
        last = np.full(self.num_envs, None, object)
        for index in self._ended:
            last[index] = self._copies.observe(index)
            self._restart(index)
        self._ended = []
        return {key: values * ~ended for key, values in info.items()} | {
            "final_obs": last,
            "_final_obs": ended,
            "final_info": {key: values * ended for key, values in info.items()},
            "_final_info": ended.copy(),
        }
