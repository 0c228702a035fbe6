"""DQN (Mnih et al., 2015) with a slowly following target network."""

from typing import NamedTuple

import numpy as np

from srpl.config.settings import Settings
from srpl.core.arrays import Arrays, gather_arrays
from srpl.nets.adam import Adam
from srpl.nets.mlp import MLP


class Transitions(NamedTuple):
    inputs: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    discounts: np.ndarray  # γ, or 0 after termination
    next_inputs: np.ndarray
    draws: np.ndarray  # a uniform number for each member of an ensemble, fixed per transition


class DQN:
    members = 1
    outputs_per_action = 1

    def __init__(
        self, inputs: int, actions: int, settings: Settings, rng: np.random.Generator
    ) -> None:
        assert settings.dqn
        sizes = [inputs, *settings.hidden_sizes, actions * self.outputs_per_action]
        self.network = MLP(sizes, rng, relu=True)
        self.target = self.network.copy()
        self._adam = Adam(self.network.parameters, settings.dqn.learning_rate)
        self._target_rate = settings.dqn.target_rate

    def values(self, inputs: np.ndarray, member: int | None = None) -> np.ndarray:
        """Q for each action. In an ensemble, one member's or, by default, their mean."""
        return self.network(inputs)

    def update(self, batch: Transitions) -> float:
        local = self.network.linearise(batch.inputs)
        loss, gradient = self.loss(local.outputs, batch)
        self._adam.step(local.gradient(gradient))
        self.target.follow(self.network, self._target_rate)
        return loss

    def loss(self, outputs: np.ndarray, batch: Transitions) -> tuple[float, np.ndarray]:
        """The loss and its gradient in the network's outputs."""
        return squared_td_error(outputs, self.target(batch.next_inputs), batch)

    def weights(self) -> Arrays:
        return gather_arrays(q=self.network)

    def arrays(self) -> Arrays:
        return gather_arrays(target=self.target, adam=self._adam)


def squared_td_error(
    values: np.ndarray, next_values: np.ndarray, batch: Transitions, weights: np.ndarray | float = 1
) -> tuple[float, np.ndarray]:
    """mean w·(Q(s, a) − r − γ·max Q'(s', ·))²."""
    taken, gradient = (np.arange(len(values)), batch.actions), np.zeros_like(values)
    errors = values[taken] - batch.rewards - batch.discounts * next_values.max(axis=1)
    gradient[taken] = 2 / len(values) * weights * errors
    return float(gradient[taken] @ errors / 2), gradient
