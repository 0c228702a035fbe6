"""SRPL around a Gymnasium vector environment: one S2C model learns from all its copies."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from srpl.envs.costs import NO_COST, CostError, as_cost
from srpl.s2c.representation import SafetyRepresentation
from srpl.s2c.trajectories import Trajectories


class VectorSRPLWrapper(VectorWrapper):
    """As `SRPLWrapper`, in any of Gymnasium's autoreset modes."""

    def __init__(
        self,
        env: VectorEnv,
        representation: SafetyRepresentation | None = None,
        *,
        read_only: bool = False,
        **settings: Any,
    ) -> None:
        super().__init__(env)
        space, count = env.single_observation_space, env.num_envs
        self._paths = Trajectories(space, count, representation, read_only, settings)
        self.single_observation_space = self._paths.space
        self.observation_space = batch_space(self._paths.space, count)
        mode = AutoresetMode(env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        self._same_step = mode == AutoresetMode.SAME_STEP
        self._next_step = mode == AutoresetMode.NEXT_STEP
        self._everyone, self._nobody = np.ones(count, bool), np.zeros(count, bool)
        self._acting = self._everyone  # False where the next step only resets
        # Gymnasium gives a batch of infos its first value's type, so after a cost of 0, a cost of
        # 0.5 would become 0. This is the one place that sees each copy's own value.
        base: Any = env.unwrapped
        base._add_info = partial(_add_with_float_cost, base)

    @property
    def representation(self) -> SafetyRepresentation:
        return self._paths.representation

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        mask = (options or {}).get("reset_mask")
        observations, info = self.env.reset(seed=seed, options=options)
        chosen = self._everyone if mask is None else np.asarray(mask)
        self._paths.restart(chosen)
        self._acting = self._acting | chosen
        return self._paths.observe(observations, new=None if chosen.all() else chosen), info

    def step(self, actions: Any) -> Any:
        step = self.env.step(actions)
        info, acted = step[-1], self._acting
        # Counting takes a fraction of the time of NumPy's logic, and most steps need no more.
        any_ended = np.count_nonzero(step[-3]) or np.count_nonzero(step[-2])
        ended = np.logical_or(step[-3], step[-2]) if any_ended else self._nobody
        restarted = self._same_step and any_ended
        if not isinstance(info, dict):
            raise ValueError(
                "VectorSRPLWrapper reads a dict of infos: put DictInfoToList outside it"
            )
        if self._next_step:
            self._acting = ~ended if any_ended else self._everyone
        if len(step) == 6:
            costs = _costs_in({"cost": step[2]}, acted)
        elif restarted:
            costs = np.where(ended, _costs_in(info["final_info"], ended), _costs_in(info, ~ended))
        else:
            costs = _costs_in(info, acted)
        self._paths.record(costs, ended, acted)
        for index in np.flatnonzero(ended) if restarted else ():
            info["final_obs"][index] = self._paths.show(info["final_obs"][index])
        return self._paths.observe(step[0]), *step[1:]


def _costs_in(info: Mapping[str, Any], wanted: np.ndarray) -> np.ndarray:
    """A number for each copy, which is its cost if it is `wanted`."""
    reported = info.get("_cost", "cost" in info)
    if np.count_nonzero(reported) < len(wanted) and np.any(wanted > reported):
        raise CostError(NO_COST)
    costs = np.asarray(info["cost"]) if "cost" in info else np.zeros(len(wanted))
    if costs.shape[:1] != wanted.shape:
        raise CostError(f"a step's cost must be one number for each copy, not {info['cost']!r}")
    if costs.ndim > 1 or costs.dtype.kind not in "biuf":
        costs = np.array([as_cost(x) if w else 0 for x, w in zip(costs, wanted, strict=True)])
    return costs.astype(np.float64, copy=False)


def _add_with_float_cost(env: VectorEnv, infos: Any, info: dict[str, Any], index: int) -> Any:
    cost = np.asarray(info.get("cost"))
    if cost.size == 1 and cost.dtype.kind in "biuf":
        info = {**info, "cost": as_cost(cost)}
    return type(env)._add_info(env, infos, info, index)
