"""The off-policy replay of n-step transitions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from srpl.agents.batch import Batch, flat
from srpl.config.algorithms import ReplaySettings
from srpl.nets.replay import Replay


class Transitions(NamedTuple):
    inputs: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray  # discounted sums over up to n steps, stopping where the path ends
    costs: np.ndarray
    discounts: np.ndarray  # γ to the number of those steps, or 0 after termination
    next_inputs: np.ndarray


def n_step_transitions(batch: Batch, gamma: float, n_step: int) -> Transitions:
    following = np.roll(batch.inputs, -1, axis=0)
    following[batch.path_ends] = batch.final_inputs
    time, env = np.indices(batch.rewards.shape)
    rewards, costs, discounts = batch.rewards.copy(), batch.costs.copy(), np.full(time.shape, gamma)
    for _ in range(n_step - 1):
        goes_on = ~batch.path_ends[time, env]
        time += goes_on
        rewards += goes_on * discounts * batch.rewards[time, env]
        costs += goes_on * discounts * batch.costs[time, env]
        discounts[goes_on] *= gamma
    discounts[batch.terminated[time, env]] = 0
    columns = batch.inputs, batch.actions, rewards, costs, discounts, following[time, env]
    return Transitions(*(flat(column).astype(np.float32) for column in columns))


class TransitionReplay(Replay):
    def __init__(self, input_size: int, action_size: int, settings: ReplaySettings) -> None:
        shapes = (input_size,), (action_size,), (), (), (), (input_size,)
        super().__init__(settings.size, **dict(zip(Transitions._fields, shapes, strict=True)))
        self._batch_size = settings.batch_size

    def sample(self, rng: np.random.Generator) -> Transitions:
        rows = rng.integers(len(self), size=self._batch_size)
        return Transitions(*(self[column].take(rows, axis=0) for column in Transitions._fields))

    def refresh(self, predict: Callable[[np.ndarray], np.ndarray], predicted: slice) -> None:
        """Give every stored state the S2C model's current output."""
        for column in ("inputs", "next_inputs"):
            stored = self[column][: len(self)]
            for piece in np.array_split(stored, len(stored) // 4096 + 1):
                piece[:, predicted] = predict(piece[:, : predicted.start].copy())
