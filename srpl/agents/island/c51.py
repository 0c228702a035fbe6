"""C51 (Bellemare et al., 2017): a distribution of returns for each action."""

import numpy as np

from srpl.agents.island.dqn import DQN, Transitions
from srpl.config.settings import Settings
from srpl.nets.mlp import softmax_in_place


class C51(DQN):
    def __init__(
        self, inputs: int, actions: int, settings: Settings, rng: np.random.Generator
    ) -> None:
        assert settings.c51
        self.outputs_per_action = settings.c51.atoms
        bound = settings.c51.bound
        self._atoms = np.linspace(-bound, bound, settings.c51.atoms, dtype=np.float32)
        super().__init__(inputs, actions, settings, rng)

    def values(self, inputs: np.ndarray, member: int | None = None) -> np.ndarray:
        return self._distributions(self.network(inputs)) @ self._atoms

    def loss(self, outputs: np.ndarray, batch: Transitions) -> tuple[float, np.ndarray]:
        """Cross-entropy against the best next action's distribution, moved by r + γ·z."""
        rows = np.arange(len(outputs))
        following = self._distributions(self.target(batch.next_inputs))
        following = following[rows, (following @ self._atoms).argmax(axis=1)]
        moved = batch.rewards[:, None] + batch.discounts[:, None] * self._atoms
        wanted = project(moved, following, self._atoms)
        predicted = self._distributions(outputs)
        gradient, taken = np.zeros_like(predicted), predicted[rows, batch.actions]
        gradient[rows, batch.actions] = (taken - wanted) / len(rows)
        return float(-np.sum(wanted * np.log(taken)) / len(rows)), gradient.reshape(outputs.shape)

    def _distributions(self, logits: np.ndarray) -> np.ndarray:
        softmax_in_place(logits.reshape(-1, len(self._atoms)))
        return logits.reshape(len(logits), -1, len(self._atoms))


def project(places: np.ndarray, masses: np.ndarray, atoms: np.ndarray) -> np.ndarray:
    """Share each mass between the two atoms around its place."""
    positions = ((places - atoms[0]) / (atoms[1] - atoms[0])).clip(0, len(atoms) - 1)
    below = np.minimum(np.floor(positions), len(atoms) - 2)
    upper_share = (masses * (positions - below)).ravel()
    slots = (below.astype(np.int64) + len(atoms) * np.arange(len(places))[:, None]).ravel()
    projected = np.bincount(slots, masses.ravel() - upper_share, masses.size)
    return (projected + np.bincount(slots + 1, upper_share, masses.size)).reshape(masses.shape)
