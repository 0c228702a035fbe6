"""The S2C model: a distribution over the steps until the next cost, learned from replay."""

from collections.abc import Sequence

import numpy as np

from srpl.agents.registry import ALGORITHMS
from srpl.config.settings import S2CSettings, Settings
from srpl.core.arrays import gather_arrays
from srpl.nets.architecture import PERCEPTRON, Architecture
from srpl.nets.replay import Replay
from srpl.s2c.calibration import frequency_loss
from srpl.s2c.labels import steps_from_nearest_cost, steps_to_cost

FORKS_HIDDEN_SIZES = (64, 64)
FORKS_REPLAY_SIZE = 10**7  # the paper's longest run; pages are claimed only as they fill


class S2C:
    """Takes normalised observations. Its variant decides the labels, the replay and the output."""

    def __init__(
        self,
        observation_size: int,
        hidden_sizes: Sequence[int],
        settings: S2CSettings,
        rng: np.random.Generator,
        epoch_steps: int = 20_000,
        relu: bool = False,
        architecture: Architecture = PERCEPTRON,
    ) -> None:
        self.settings, variant = settings, settings.variant
        classes = 2 if variant == "scalar" else settings.horizon // settings.bin_size
        self.size = 1 if variant == "scalar" else classes
        hidden_sizes = FORKS_HIDDEN_SIZES if variant == "forks" else hidden_sizes
        self.network = architecture.network(
            [observation_size, *hidden_sizes, classes], rng, relu or variant == "forks"
        )
        self.learning = variant != "placebo"
        self._fitter = architecture.fitter(self.network, settings.learning_rate, classify=True)
        capacities = {"scalar": epoch_steps, "on-policy": epoch_steps, "forks": FORKS_REPLAY_SIZE}
        self.replay = Replay(
            capacities.get(variant, settings.replay_size), states=(observation_size,), classes=()
        )
        self._steps_since_update = np.zeros(1, np.int64)
        self._class_counts = np.zeros(classes, np.int64)
        self._fresh_loss = 0.0

    @classmethod
    def for_run(
        cls, observation_size: int, run: Settings, architecture: Architecture = PERCEPTRON
    ) -> "S2C":
        """With the architecture of the run's policy."""
        assert run.s2c
        rng, relu = run.rng("initial s2c"), ALGORITHMS[run.algo].relu
        s2c = cls(
            observation_size,
            run.hidden_sizes,
            run.s2c,
            rng,
            run.steps_per_epoch,
            relu,
            architecture,
        )
        s2c.learning &= run.transfer.s2c != "frozen"
        return s2c

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        probabilities = self.network(observations, softmax=True)
        if self.settings.variant == "forks":
            return np.log(probabilities)
        return probabilities[:, : self.size]

    def probabilities(self, outputs: np.ndarray) -> np.ndarray:
        """Each class's probability, from what the policy was given."""
        if self.settings.variant == "scalar":
            return np.hstack([outputs, 1 - outputs]).clip(np.finfo(np.float32).eps)
        return np.exp(outputs) if self.settings.variant == "forks" else outputs

    def classes(self, costs: np.ndarray) -> np.ndarray:
        horizon, variant = self.settings.horizon, self.settings.variant
        if variant == "scalar":
            return (steps_to_cost(costs, horizon + 1) > horizon).astype(np.int64)  # 0: a cost comes
        if variant == "forks":
            return steps_from_nearest_cost(costs, horizon) // self.settings.bin_size
        return (steps_to_cost(costs, horizon) - 1) // self.settings.bin_size

    def add_episode(self, observations: np.ndarray, outputs: np.ndarray, costs: np.ndarray) -> None:
        """Label an episode, and score the outputs given during it, when it was still unseen."""
        classes = self.classes(costs)
        chances = self.probabilities(outputs)[np.arange(len(classes)), classes]
        self._fresh_loss -= np.log(chances).sum(dtype=np.float64)
        self._class_counts += np.bincount(classes, minlength=len(self._class_counts))
        if self.learning:
            self.replay.add(states=observations, classes=classes)

    def advance(self, steps: int, rng: np.random.Generator) -> None:
        """Count environment steps, and take the gradient steps that fall due."""
        due, self._steps_since_update[0] = divmod(
            self._steps_since_update.item() + steps, self.settings.update_every
        )
        if due and self.learning and len(self.replay):
            batch_size = self.settings.batch_size
            order = rng.integers(
                len(self.replay), size=due * self.settings.gradient_steps * batch_size
            )
            self._fitter.fit(self.replay["states"], self.replay["classes"], order, batch_size)

    def take_statistics(self) -> dict[str, float]:
        """Cross-entropy on the episodes since the last call, beside the best constant guess's."""
        samples = self._class_counts.sum()
        statistics = {
            "s2c_loss": float(self._fresh_loss / samples),
            "s2c_frequency_loss": frequency_loss(self._class_counts),
        }
        self._class_counts[:], self._fresh_loss = 0, 0.0
        return statistics

    def arrays(self) -> dict[str, np.ndarray]:
        parts = gather_arrays(adam=self._fitter.adam, replay=self.replay)
        return {"steps_since_update": self._steps_since_update, **parts}
