"""From raw observations to the rows that a policy and its critics read."""

from collections.abc import Mapping

import numpy as np

from srpl.core.arrays import Arrays, gather_arrays
from srpl.envs.base import Observation
from srpl.nets.architecture import PERCEPTRON, Architecture
from srpl.nets.normaliser import Normaliser
from srpl.s2c.features import FeatureSource


class Encoder:
    """A row is the normalised vector, any image's slot, and then each source's features."""

    def __init__(
        self,
        vector_size: int,
        normaliser: Normaliser | None,
        sources: Mapping[str, FeatureSource],
        architecture: Architecture = PERCEPTRON,
    ) -> None:
        self.normaliser, self.sources, self.architecture = normaliser, sources, architecture
        self.size = vector_size + bool(architecture.images)
        self.observed_columns = slice(0, self.size)
        self.columns: dict[str, slice] = {}
        for name, source in sources.items():
            self.columns[name] = slice(self.size, self.size + source.size)
            self.size += source.size
        self.feature_columns = slice(self.observed_columns.stop, self.size)

    def __call__(self, observation: Observation, learn: bool = True) -> np.ndarray:
        rows = np.empty((len(observation.vector), self.size), np.float32)
        self.encode(observation, rows, learn)
        return rows

    def encode(
        self,
        observation: Observation,
        out: np.ndarray,
        learn: bool = True,
        keep: bool = False,
        raw: bool = False,
    ) -> dict[str, np.ndarray]:
        """Write the first columns of `out`, and return what each source read.

        `learn` updates running statistics. `keep` holds the images for as long as a replay would.
        `raw` passes the normaliser by.
        """
        vector, normaliser, images = observation.vector, self.normaliser, self.architecture.images
        observed = (
            normaliser(vector, learn) if normaliser and not raw else vector.astype(np.float32)
        )
        if images and observation.image is not None:
            slots = images.add(observation.image, keep)
            observed = np.column_stack([observed, slots.astype(np.float32)])
        out[:, self.observed_columns] = observed
        read = {}
        for name, source in self.sources.items():
            read[name] = source.read(observation, observed, learn)
            out[:, self.columns[name]] = source.features(read[name], learn)
        return read

    def advance(self, steps: int, rng: np.random.Generator) -> None:
        for source in self.sources.values():
            source.advance(steps, rng)

    def take_statistics(self) -> dict[str, float]:
        return {k: v for each in self.sources.values() for k, v in each.take_statistics().items()}

    def weights(self) -> Arrays:
        own = {k: v for source in self.sources.values() for k, v in source.weights().items()}
        return gather_arrays(normaliser=self.normaliser) | own

    def arrays(self) -> Arrays:
        # Only a source's replay points to images from earlier epochs.
        images = self.architecture.images if self.sources else None
        return gather_arrays(images=images, **self.sources)
