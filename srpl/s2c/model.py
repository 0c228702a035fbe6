"""The S2C model: a distribution over the steps until the next cost, learned from replay."""

from collections.abc import Sequence

import numpy as np

from srpl.nets.fitting import Fitter
from srpl.nets.mlp import MLP
from srpl.runs.settings import S2CSettings
from srpl.runs.state import gather_arrays
from srpl.s2c.labels import steps_to_cost
from srpl.s2c.replay import Replay


class S2C:
    """Takes observations as the policy sees them, that is, after normalisation."""

    def __init__(
        self,
        observation_size: int,
        hidden_sizes: Sequence[int],
        settings: S2CSettings,
        rng: np.random.Generator,
    ) -> None:
        self.settings = settings
        self.size = settings.horizon // settings.bin_size
        self.network = MLP([observation_size, *hidden_sizes, self.size], rng)
        self.learning = settings.variant != "placebo"
        self._fitter = Fitter(self.network, settings.learning_rate, classify=True)
        self.replay = Replay(settings.replay_size, observation_size)
        self._steps_since_update = np.zeros(1, np.int64)
        self._class_counts = np.zeros(self.size, np.int64)
        self._fresh_loss = 0.0

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        return self.network(observations, softmax=True)

    def add_episode(self, observations: np.ndarray, outputs: np.ndarray, costs: np.ndarray) -> None:
        """Label an episode, and score the outputs given during it, when it was still unseen."""
        classes = (steps_to_cost(costs, self.settings.horizon) - 1) // self.settings.bin_size
        self._fresh_loss -= np.log(outputs[np.arange(len(classes)), classes]).sum(dtype=np.float64)
        self._class_counts += np.bincount(classes, minlength=self.size)
        if self.learning:
            self.replay.add(observations, classes)

    def advance(self, steps: int, rng: np.random.Generator) -> None:
        """Count environment steps, and take the gradient steps that fall due."""
        due, self._steps_since_update[0] = divmod(
            self._steps_since_update.item() + steps, self.settings.update_every
        )
        if due and self.learning and len(self.replay):
            batch_size = self.settings.batch_size
            order = rng.integers(len(self.replay), size=due * batch_size)
            self._fitter.fit(self.replay.states, self.replay.targets, order, batch_size)

    def take_statistics(self) -> dict[str, float]:
        """Cross-entropy on the episodes since the last call, beside the best constant guess's."""
        samples = self._class_counts.sum()
        frequencies = self._class_counts[self._class_counts > 0] / samples
        statistics = {
            "s2c_loss": self._fresh_loss / samples,
            "s2c_frequency_loss": frequencies @ np.log(1 / frequencies),
        }
        self._class_counts[:], self._fresh_loss = 0, 0.0
        return statistics

    def arrays(self) -> dict[str, np.ndarray]:
        parts = gather_arrays(adam=self._fitter, replay=self.replay)
        return {"steps_since_update": self._steps_since_update, **parts}
