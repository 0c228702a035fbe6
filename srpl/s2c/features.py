"""Where the features that follow an observation come from."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from srpl.core.arrays import Arrays
from srpl.envs.base import Observation


class FeatureSource(ABC):
    """Gives `size` features for each state, and may learn from the episodes that it has seen."""

    size: int

    def read(self, observation: Observation, observed: np.ndarray, learn: bool) -> np.ndarray:
        """Its input: by default `observed`, the float32 rows that the policy sees."""
        return observed

    @abstractmethod
    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """A row of features for each row that `read` gave."""

    def features(self, inputs: np.ndarray, learn: bool) -> np.ndarray:
        """The same for states that are met as they happen. `learn` updates running statistics."""
        return self(inputs)

    def add_episode(self, inputs: np.ndarray, features: np.ndarray, costs: np.ndarray) -> None:  # noqa: B027
        """An episode has ended or been cut. Row t precedes the action that cost `costs[t]`."""

    def advance(self, steps: int, rng: np.random.Generator) -> None:  # noqa: B027
        """That many environment steps have passed."""

    def take_statistics(self) -> dict[str, float]:
        """Columns of progress.csv, for the time since the last call."""
        return {}

    def weights(self) -> Arrays:
        """The live arrays that it needs to give its features, by their names in weights.npz."""
        return {}

    def arrays(self) -> Arrays:
        """The further ones that it needs to carry on learning."""
        return {}


# Plugins' sources, by the value of `features`. Each is called with the size of an observation's
# vector, a random stream and its options.
FEATURES: dict[str, Callable[..., FeatureSource]] = {}


class GroundTruth(FeatureSource):
    """The task's privileged values, as they are."""

    def __init__(self, size: int) -> None:
        self.size = size

    def read(self, observation: Observation, observed: np.ndarray, learn: bool) -> np.ndarray:
        assert observation.privileged is not None
        return observation.privileged

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return inputs
