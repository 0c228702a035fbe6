"""A plugin's feature source or label function, checked before compiled code reads what it gives."""

from collections.abc import Callable
from typing import Any

import numpy as np

from srpl.config.s2c import S2CSettings
from srpl.core.arrays import Arrays
from srpl.core.errors import UserError
from srpl.envs.base import Observation
from srpl.s2c.features import FeatureSource
from srpl.s2c.labels import DROPPED, Labels

MAX_FEATURES = MAX_CLASSES = 10_000


class UserSource(FeatureSource):
    """Hides an image's slot from the source, and keeps its names apart from the run's own."""

    def __init__(self, name: str, source: Any, vector_size: int) -> None:
        self._name, self._source, self._vector_size = name, source, vector_size
        if not isinstance(source, FeatureSource):
            raise self._fault("is not an srpl.FeatureSource")
        self.size = getattr(source, "size", 0)
        if not (isinstance(self.size, int | np.integer) and 1 <= self.size <= MAX_FEATURES):
            raise self._fault(f"needs a `size` from 1 to {MAX_FEATURES:,}: its number of features")
        hooks = "add_episode", "advance"
        learns = any(getattr(type(source), h) is not getattr(FeatureSource, h) for h in hooks)
        if learns and not source.weights():
            raise self._fault("learns, so `weights()` must return the arrays to save with the run")
        for key, array in (self.weights() | self.arrays()).items():
            if not (isinstance(array, np.ndarray) and array.dtype.kind in "biuf"):
                raise self._fault(
                    f"saves {key.split('.', 1)[-1]}, which is no NumPy array of numbers"
                )

    def read(self, observation: Observation, observed: np.ndarray, learn: bool) -> np.ndarray:
        # A copy, since the task overwrites its arrays and the source might write to its input.
        return np.array(self._source.read(observation, observed[:, : self._vector_size], learn))

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return self.features(inputs, learn=False)

    def features(self, inputs: np.ndarray, learn: bool) -> np.ndarray:
        features = np.asarray(self._source.features(inputs, learn))
        if features.shape != (len(inputs), self.size):
            raise self._fault(
                f"gave features of shape {features.shape}, not {len(inputs), self.size}"
            )
        return features

    def add_episode(self, inputs: np.ndarray, features: np.ndarray, costs: np.ndarray) -> None:
        # Copies that it may keep: the next epoch overwrites these.
        self._source.add_episode(inputs.copy(), features.copy(), costs.copy())

    def advance(self, steps: int, rng: np.random.Generator) -> None:
        self._source.advance(steps, rng)

    def take_statistics(self) -> dict[str, float]:
        return {f"features_{k}": float(v) for k, v in self._source.take_statistics().items()}

    def weights(self) -> Arrays:
        return {f"features.{key}": array for key, array in self._source.weights().items()}

    def arrays(self) -> Arrays:
        return {f"state.{key}": array for key, array in self._source.arrays().items()}

    def _fault(self, what: str) -> UserError:
        return UserError(f"the feature source {self._name} {what}")


def user_labels(
    name: str,
    classify: Callable[..., Any],
    classes: int | Callable[..., int] | None,
    defaults: dict[str, Any],
) -> Labels:
    """Both functions get S2C's settings and their options, whose `defaults` a wrapper uses."""

    def count(settings: S2CSettings) -> int:
        own = (
            classes(settings, **defaults | settings.label_options) if callable(classes) else classes
        )
        number = settings.horizon // settings.bin_size if own is None else own
        if not (isinstance(number, int | np.integer) and 2 <= number <= MAX_CLASSES):
            raise UserError(f"the labels {name} need 2 to {MAX_CLASSES:,} classes, not {number}")
        return int(number)

    def checked(costs: np.ndarray, settings: S2CSettings) -> np.ndarray:
        labels = np.asarray(classify(costs.copy(), settings, **defaults | settings.label_options))
        last = count(settings) - 1
        if labels.shape != costs.shape or not np.isin(labels, range(DROPPED, last + 1)).all():
            raise UserError(
                f"the labels {name} must be a whole number from 0 to {last}, or {DROPPED}, for "
                f"each of {len(costs)} steps, not {np.array2string(labels, threshold=8)}"
            )
        return labels.astype(np.int64)

    return Labels(checked, count, binned=False)
