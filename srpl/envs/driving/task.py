"""SafeMetaDrive behind the batched task interface."""

import atexit
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from srpl.core.errors import UserError
from srpl.envs.base import BatchedTask, Step
from srpl.envs.driving.episode import Episode
from srpl.envs.driving.scenario import Scenario, record_scenario
from srpl.envs.driving.stock import ACTION_SIZE, OBSERVATION_SIZE, SCENARIOS, make_stock_env


class SafeMetaDrive(BatchedTask):
    """Drive to the end of one of 100 maps. A step in a crash or off the road costs 1.

    The stock environment generates each scenario once. Episodes then run on the same Bullet
    bodies and traffic model, without the engine's bookkeeping.
    """

    def __init__(self, count: int = 1) -> None:
        if count != 1:
            raise UserError(f"SafeMetaDrive runs one environment per process, not {count}.")
        super().__init__(count, OBSERVATION_SIZE, ACTION_SIZE)
        self._generator: Any = None  # the process's one engine, claimed by the first reset
        self._scenarios: dict[int, Scenario] = {}
        self._episode: Episode | None = None

    def reset(
        self, index: int, rng: np.random.Generator, options: Mapping[str, Any] | None = None
    ) -> None:
        """`options={"scenario": k}` picks a scenario; otherwise it is drawn from `rng`."""
        if index != 0:
            raise IndexError(f"SafeMetaDrive has only copy 0, not {index}.")
        number = _chosen_scenario(options) if options else int(rng.integers(SCENARIOS))
        if self._generator is None:
            # Pooled objects would keep state from the scenario before.
            self._generator = make_stock_env(force_destroy=True, store_map=False)
            self._config = self._generator.config.get_dict()
            # A contact callback that outlives the interpreter aborts the process.
            atexit.register(self._end_episode)
        self._end_episode()
        if number not in self._scenarios:
            self._scenarios[number] = record_scenario(self._generator, number)
        self._episode = Episode(self._scenarios[number], self._config)
        self.result.observations[0] = self._episode.first_observation

    def step(self, actions: NDArray[np.floating]) -> Step:
        if self._episode is None:
            raise RuntimeError("SafeMetaDrive has no episode to step: call reset first.")
        if actions.shape != (1, ACTION_SIZE):
            raise ValueError(f"Actions must have shape (1, {ACTION_SIZE}), not {actions.shape}.")
        outcome: tuple[Any, ...] = self._episode.step(*actions[0].tolist())
        for column, value in zip(self.result, outcome, strict=True):
            column[0] = value
        return self.result

    def picture(self, index: int) -> np.ndarray | None:
        from srpl.envs.driving.sketch import sketch

        return sketch(self._episode.world) if self._episode else None

    def close(self) -> None:
        atexit.unregister(self._end_episode)
        self._end_episode()
        self._scenarios.clear()
        # Closing twice would shut down an engine that belongs to a later environment.
        if self._generator is not None:
            self._generator.close()
            self._generator = None

    def _end_episode(self) -> None:
        if self._episode is not None:
            self._episode.close()
            self._episode = None


def _chosen_scenario(options: Mapping[str, Any]) -> int:
    if set(options) != {"scenario"}:
        raise UserError(f"SafeMetaDrive's only reset option is 'scenario', not {list(options)}.")
    number = options["scenario"]
    is_whole = isinstance(number, int | np.integer) and not isinstance(number, bool)
    if not (is_whole and 0 <= number < SCENARIOS):
        raise UserError(
            f"The scenario must be a whole number from 0 to {SCENARIOS - 1}, not {number!r}."
        )
    return int(number)
