"""The S2C model: a distribution over the steps until the next cost, learned from replay."""

from collections.abc import Sequence

import numpy as np

from srpl.config.s2c import S2CSettings
from srpl.config.settings import Settings
from srpl.core.arrays import Arrays, gather_arrays
from srpl.envs.base import Observation
from srpl.nets.architecture import PERCEPTRON, Architecture
from srpl.nets.normaliser import Normaliser
from srpl.nets.replay import Replay
from srpl.s2c.calibration import frequency_loss
from srpl.s2c.features import FeatureSource
from srpl.s2c.labels import LABELS

ALL_STATES = 10**7  # the paper's longest run; pages are claimed only as they fill


def replay_capacity(settings: S2CSettings, epoch_steps: int) -> int:
    return {"epoch": epoch_steps, "all": ALL_STATES}.get(settings.replay, settings.replay_size)


class S2C(FeatureSource):
    """Reads normalised observations. `hidden_sizes` and `relu` are the policy's."""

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
        self.settings, self._labels = settings, LABELS[settings.labels]
        classes = self._labels.count(settings)
        self.size = classes - (settings.output == "risk")
        sizes = [observation_size, *(settings.hidden_sizes or hidden_sizes), classes]
        relu = relu if settings.activation == "policy" else settings.activation == "relu"
        self.network = architecture.network(sizes, rng, relu)
        self.learning = settings.learn
        self.normaliser: Normaliser | None = None  # its own, if the policy's will not do
        self._fitter = architecture.fitter(self.network, settings.learning_rate, classify=True)
        capacity = replay_capacity(settings, epoch_steps)
        self.replay = Replay(capacity, states=(observation_size,), classes=())
        self._steps_since_update = np.zeros(1, np.int64)
        self._class_counts = np.zeros(classes, np.int64)
        self._fresh_loss = 0.0

    @classmethod
    def for_run(
        cls, vector_size: int, run: Settings, relu: bool, architecture: Architecture = PERCEPTRON
    ) -> "S2C":
        """With the architecture of the run's policy."""
        assert run.s2c
        size, rng = vector_size + bool(architecture.images), run.rng("initial s2c")
        s2c = cls(size, run.hidden_sizes, run.s2c, rng, run.steps_per_epoch, relu, architecture)
        s2c.learning &= run.transfer.s2c != "frozen"
        # A transferred model keeps the statistics that it was trained with.
        if run.transfer.s2c != "none" and run.normalise_observations:
            s2c.normaliser = Normaliser(vector_size)
        return s2c

    def read(self, observation: Observation, observed: np.ndarray, learn: bool) -> np.ndarray:
        if not self.normaliser:
            return observed
        vector = self.normaliser(observation.vector, learn and self.learning)
        return np.hstack([vector, observed[:, vector.shape[1] :]])

    def forecast(self, inputs: np.ndarray) -> np.ndarray:
        """Each class's probability, whatever the policy is given."""
        return self.network(inputs, softmax=True)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        probabilities = self.forecast(inputs)
        if self.settings.output == "log-probabilities":
            return np.log(probabilities)
        return probabilities[:, : self.size]

    def probabilities(self, outputs: np.ndarray) -> np.ndarray:
        """Each class's probability, from what the policy was given."""
        if self.settings.output == "risk":
            safe = 1 - outputs.sum(axis=1, keepdims=True)
            return np.hstack([outputs, safe]).clip(np.finfo(np.float32).eps)
        return np.exp(outputs) if self.settings.output == "log-probabilities" else outputs

    def classes(self, costs: np.ndarray) -> np.ndarray:
        return self._labels.classify(costs, self.settings)

    def add_episode(self, inputs: np.ndarray, features: np.ndarray, costs: np.ndarray) -> None:
        """Label an episode, and score the outputs given during it, when it was still unseen."""
        classes = self.classes(costs)
        chances = self.probabilities(features)[np.arange(len(classes)), classes]
        self._fresh_loss -= np.log(chances).sum(dtype=np.float64)
        self._class_counts += np.bincount(classes, minlength=len(self._class_counts))
        if self.learning:
            self.replay.add(states=inputs, classes=classes)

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

    def weights(self) -> Arrays:
        return gather_arrays(s2c=self.network, s2c_normaliser=self.normaliser)

    def arrays(self) -> Arrays:
        parts = gather_arrays(adam=self._fitter.adam, replay=self.replay)
        return {"steps_since_update": self._steps_since_update, **parts}
