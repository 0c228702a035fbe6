"""What the training loop and `TaskEnv` need from a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Observation(NamedTuple):
    """What some copies of a task show, a row for each."""

    vector: NDArray[np.float64]
    image: NDArray[np.uint8] | None = None
    privileged: NDArray[np.float32] | None = None  # truths that no sensor gives

    def of(self, copies: np.ndarray) -> "Observation":
        """A copy of those rows."""
        return Observation._make(None if part is None else part[copies] for part in self)


class Step(NamedTuple):
    """One step of every copy of a task. The next call may overwrite these arrays."""

    observations: NDArray[np.float64]
    rewards: NDArray[np.float64]
    costs: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    # A goal reached on Point, the target pose held on Adroit, arrival on MetaDrive.
    successes: NDArray[np.bool_]


# Chooses one copy's next action from its last step. The flag says that the episode has just begun.
Actor = Callable[[Step, bool, np.random.Generator], np.ndarray]


class BatchedTask(ABC):
    """Several copies of one task, stepped together. The caller resets a copy whose episode ends."""

    action_count = 0  # if set, an action is one whole number below this

    def __init__(
        self,
        count: int,
        observation_size: int,
        action_size: int,
        image_shape: tuple[int, ...] = (),
        privileged_size: int = 0,
    ) -> None:
        self.image_shape, self.privileged_size = image_shape, privileged_size
        self.count = count
        self.observation_size = observation_size
        self.action_size = action_size
        self.result = Step(
            np.zeros((count, observation_size)),
            np.zeros(count),
            np.zeros(count),
            np.zeros(count, np.bool_),
            np.zeros(count, np.bool_),
            np.zeros(count, np.bool_),
        )
        # `reset` and `step` write these in place.
        self.observation = Observation(
            self.result.observations,
            np.zeros((count, *image_shape), np.uint8) if image_shape else None,
            np.zeros((count, privileged_size), np.float32) if privileged_size else None,
        )

    @abstractmethod
    def reset(
        self, index: int, rng: np.random.Generator, options: Mapping[str, Any] | None = None
    ) -> None:
        """Start an episode in one copy and write its row of `observation`.

        The episode must depend on `rng` and the actions alone, never on earlier episodes:
        checkpoints hold no simulator state.
        """

    @abstractmethod
    def step(self, actions: NDArray[np.floating]) -> Step:
        """Advance every copy and return `result`. Actions are unclipped; [-1, 1] is full range.

        A copy that is truncated, and not terminated, can go on: Gymnasium's limit may be longer.
        """

    def picture(self, index: int) -> np.ndarray | None:
        """One copy as RGB, for people, if the task can draw itself."""
        return None

    def close(self) -> None:  # noqa: B027
        """Release the simulator."""
