"""The S2C model: a distribution over the steps until the next cost, learned from replay."""

from collections.abc import Sequence

import numpy as np

from srpl.config.s2c import ALL_STATES, S2CSettings
from srpl.config.settings import Settings
from srpl.core.arrays import Arrays, gather_arrays
from srpl.envs.base import Observation
from srpl.nets.adam import EPSILON
from srpl.nets.affine import AffineFitter
from srpl.nets.architecture import PERCEPTRON, Architecture
from srpl.nets.fitting import Fitter
from srpl.nets.normaliser import NORMALISERS, Normaliser
from srpl.nets.replay import Replay
from srpl.s2c.calibration import frequency_loss
from srpl.s2c.features import FeatureSource
from srpl.s2c.labels import DROPPED, LABELS, classes_of
from srpl.s2c.lidar import LidarByKind
from srpl.s2c.outputs import OUTPUTS

ROWS_AT_ONCE = 10**6  # bounds the memory that a long update's draws take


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
        total_steps: int = ALL_STATES,
    ) -> None:
        self.settings, self._output = settings, OUTPUTS[settings.output]
        self._by_kind = LidarByKind() if settings.by_kind else None
        observation_size += self._by_kind.size if self._by_kind else 0
        classes = LABELS[settings.labels].count(settings)
        sizes = [observation_size, *(settings.hidden_sizes or hidden_sizes), classes]
        self.size = self._output.size(sizes)
        relu = relu if settings.activation == "policy" else settings.activation == "relu"
        self.network = architecture.network(sizes, rng, relu)
        self.learning = settings.learn
        self.frozen = False  # taken from another run, to be used as it is
        self.normaliser: Normaliser | None = None  # its own, if the policy's will not do
        self._standardiser = Normaliser(self.size) if settings.standardise else None
        self.fitter = self._new_fitter(architecture)
        capacity = settings.replay_capacity(epoch_steps, total_steps)
        self.replay = Replay(capacity, states=(observation_size,), classes=())
        self._steps_since_update = np.zeros(1, np.int64)
        self._warm_up_left = np.array([settings.warm_up])
        self._class_counts = np.zeros(classes, np.int64)
        self._fresh_loss = np.zeros(())

    def _new_fitter(self, architecture: Architecture) -> Fitter:
        rate, epsilon = self.settings.learning_rate, self.settings.adam_epsilon
        if self.settings.affine:
            return AffineFitter(self.network, rate, epsilon)
        options = {} if epsilon == EPSILON else {"epsilon": epsilon}
        return architecture.fitter(self.network, rate, classify=True, **options)

    @classmethod
    def for_run(
        cls, vector_size: int, run: Settings, relu: bool, architecture: Architecture = PERCEPTRON
    ) -> "S2C":
        """With the architecture of the run's policy."""
        assert run.s2c
        size, rng = vector_size + bool(architecture.images), run.rng("initial s2c")
        epoch = run.steps_per_epoch
        s2c = cls(size, run.hidden_sizes, run.s2c, rng, epoch, relu, architecture, run.steps)
        if run.transfer.s2c == "frozen":
            s2c.frozen, s2c.learning = True, False
        # A transferred model keeps the statistics that it was trained with.
        if run.transfer.s2c != "none" and run.normalise_observations:
            s2c.normaliser = NORMALISERS[run.loop.normaliser](vector_size)
        return s2c

    def read(self, observation: Observation, observed: np.ndarray, learn: bool) -> np.ndarray:
        if self.normaliser:
            vector = self.normaliser(observation.vector, learn and self.learning)
            observed = np.hstack([vector, observed[:, vector.shape[1] :]])
        if self._by_kind:
            by_kind = self._by_kind(observation.vector, learn and not self.frozen)
            observed = np.hstack([observed, by_kind])
        return observed

    def forecast(self, inputs: np.ndarray) -> np.ndarray:
        """Each class's probability, whatever the policy is given."""
        return self.network(inputs, softmax=True)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return self.features(inputs, learn=False)

    def features(self, inputs: np.ndarray, learn: bool) -> np.ndarray:
        outputs = self._output.of(self.network, inputs)
        if self._standardiser:
            return self._standardiser(outputs.astype(np.float64, "C"), learn and not self.frozen)
        return outputs

    def classes(self, costs: np.ndarray) -> np.ndarray:
        return classes_of(costs, self.settings)

    def add_episode(self, inputs: np.ndarray, features: np.ndarray, costs: np.ndarray) -> None:
        self.add_labelled(inputs, features, self.classes(costs))

    def add_labelled(self, inputs: np.ndarray, features: np.ndarray, classes: np.ndarray) -> None:
        """Score the forecasts for these states while they are still unseen, then keep them."""
        if DROPPED in classes:
            inputs, features, classes = (a[classes != DROPPED] for a in (inputs, features, classes))
        if self._output.undo and not self._standardiser:
            forecasts = self._output.undo(features)
        else:
            forecasts = self.forecast(np.ascontiguousarray(inputs, np.float32))
        chances = forecasts[np.arange(len(classes)), classes].clip(np.finfo(np.float32).tiny)
        self._fresh_loss -= np.log(chances).sum(dtype=np.float64)
        self._class_counts += np.bincount(classes, minlength=len(self._class_counts))
        if self.learning:
            self.replay.add(states=inputs, classes=classes)

    def advance(self, steps: int, rng: np.random.Generator) -> None:
        """Count one step of that many environments, and take the gradient steps that fall due."""
        settings, before = self.settings, self._steps_since_update.item()
        counted = 1 if settings.schedule == "rounds" else steps
        due, self._steps_since_update[0] = divmod(before + counted, settings.update_every)
        if settings.schedule == "multiples":
            due = int(before == 0)
        if not (due and self.learning and len(self.replay) > (not settings.draw_oldest)):
            return
        left = due * settings.gradient_steps + self._warm_up_left.item()
        self._warm_up_left[0] = 0
        at_once = ROWS_AT_ONCE // settings.batch_size
        for done in range(0, left, at_once):
            order = self._draw(min(at_once, left - done) * settings.batch_size, rng)
            self.fitter.fit(
                self.replay["states"], self.replay["classes"], order, settings.batch_size
            )

    def _draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Rows of the replay, with replacement. Safe ones are thinned to their weight."""
        first, weight = int(not self.settings.draw_oldest), self.settings.safe_weight
        if weight == 1:
            return rng.integers(first, len(self.replay), count)
        rows = np.zeros(0, np.int64)
        while len(rows) < count:
            drawn = rng.integers(first, len(self.replay), count)
            unsafe = self.replay["classes"][drawn] < len(self._class_counts) - 1
            rows = np.append(rows, drawn[unsafe | (rng.random(count) < weight)])
        return rows[:count]

    def take_statistics(self) -> dict[str, float]:
        """Cross-entropy on the episodes since the last call, beside the best constant guess's.

        Both are 0 if no state was labelled.
        """
        statistics = {
            "s2c_loss": float(self._fresh_loss) / max(1, int(self._class_counts.sum())),
            "s2c_frequency_loss": frequency_loss(self._class_counts),
        }
        self._class_counts[:], self._fresh_loss[...] = 0, 0
        return statistics

    def tallies(self) -> Arrays:
        """The live sums behind `take_statistics`. A run has emptied them at each checkpoint."""
        return {"class_counts": self._class_counts, "fresh_loss": self._fresh_loss}

    def weights(self) -> Arrays:
        # Transfer takes everything whose name starts with "s2c.".
        factors = self.fitter if isinstance(self.fitter, AffineFitter) else None
        parts = {
            "s2c.affine": factors,
            "s2c.standardiser": self._standardiser,
            "s2c.by_kind": self._by_kind,
        }
        return gather_arrays(s2c=self.network, s2c_normaliser=self.normaliser, **parts)

    def arrays(self) -> Arrays:
        parts = gather_arrays(adam=self.fitter.adam, replay=self.replay)
        warm_up = {"warm_up_left": self._warm_up_left} if self.settings.warm_up else {}
        return {"steps_since_update": self._steps_since_update, **warm_up, **parts}
