"""Bootstrapped DQN with random priors (Osband et al., 2016 and 2018)."""

import numpy as np

from srpl.agents.island.dqn import DQN, Transitions, squared_td_error
from srpl.config.settings import Settings
from srpl.core.arrays import Arrays
from srpl.nets.mlp import MLP


class Member(DQN):
    """Q is a learned network plus a fixed random one, trained on its own share of the replay."""

    def __init__(
        self, inputs: int, actions: int, settings: Settings, rng: np.random.Generator, index: int
    ) -> None:
        super().__init__(inputs, actions, settings, rng)
        assert settings.bootstrap
        self._index, self._share = index, settings.bootstrap.share
        self._prior = MLP(self.network.sizes.tolist(), rng, relu=True)
        for part in self._prior.layer(len(settings.hidden_sizes)):
            part *= settings.bootstrap.prior_scale

    def values(self, inputs: np.ndarray, member: int | None = None) -> np.ndarray:
        return self.network(inputs) + self._prior(inputs)

    def loss(self, outputs: np.ndarray, batch: Transitions) -> tuple[float, np.ndarray]:
        values = outputs + self._prior(batch.inputs)
        next_values = self.target(batch.next_inputs) + self._prior(batch.next_inputs)
        return squared_td_error(
            values, next_values, batch, batch.draws[:, self._index] < self._share
        )

    def weights(self) -> Arrays:
        return super().weights() | {"prior.parameters": self._prior.parameters}


class BootstrapDQN:
    def __init__(
        self, inputs: int, actions: int, settings: Settings, rng: np.random.Generator
    ) -> None:
        assert settings.bootstrap
        self.members = settings.bootstrap.members
        self._members = [Member(inputs, actions, settings, rng, i) for i in range(self.members)]

    def values(self, inputs: np.ndarray, member: int | None = None) -> np.ndarray:
        chosen = self._members if member is None else [self._members[member]]
        return np.mean([each.values(inputs) for each in chosen], axis=0)

    def update(self, batch: Transitions) -> float:
        return sum(member.update(batch) for member in self._members) / self.members

    def weights(self) -> Arrays:
        return _numbered([member.weights() for member in self._members])

    def arrays(self) -> Arrays:
        return _numbered([member.arrays() for member in self._members])


def _numbered(parts: list[Arrays]) -> Arrays:
    return {
        f"member{i}.{name}": array for i, part in enumerate(parts) for name, array in part.items()
    }
