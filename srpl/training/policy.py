"""A saved policy as a function from a Gymnasium observation to an action."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from srpl.core.errors import UserError
from srpl.envs.adapter import UserTask
from srpl.envs.registry import TASKS
from srpl.runs.stored import StoredRun
from srpl.training.evaluate import action_noise, check_code, one_copy, saved_agent


class SavedPolicy:
    """It carries its normaliser and S2C model, and learns nothing.

    Actions are as in training: unclipped on our tasks, and within the action space on a user's.
    """

    def __init__(self, run: StoredRun, sample: bool, seed: int) -> None:
        self.settings, weights = run.settings, run.weights()
        # The agent reads this task's arrays, which are filled from outside. It is never stepped.
        self._task = one_copy(run.settings)
        self._task.close()
        self._act = saved_agent(run.settings, weights, self._task).actor(sample)
        self._noise, self._first = action_noise(seed), True

    def reset(self) -> None:
        """Begin an episode. Only SauteRL remembers anything: the budget that it has left."""
        self._first = True

    def __call__(self, observation: Any, cost: float | None = None) -> Any:
        """The action for one observation, or a row of actions for a batch.

        SauteRL also needs the `cost` of the step that led to the observation.
        """
        vectors, images, is_batch = self._rows(observation)
        if self.settings.saute:
            if is_batch:
                raise UserError("SauteRL tracks one episode's budget; load a policy for each copy")
            if cost is None and not self._first:
                raise UserError(
                    "SauteRL acts on the budget that it has left: call policy(observation, "
                    "cost=info['cost']) after each step, and policy.reset() before each episode"
                )
            self._task.result.costs[0] = cost or 0
        actions = [self._choose(*row) for row in zip(vectors, images, strict=True)]
        return np.array(actions) if is_batch else actions[0]

    def _choose(self, vector: np.ndarray, image: np.ndarray | None) -> Any:
        task, shown = self._task, self._task.observation
        shown.vector[0] = vector[: task.observation_size]
        if shown.privileged is not None:
            shown.privileged[0] = vector[task.observation_size :]
        if shown.image is not None and image is not None:
            shown.image[0] = image
        actions, self._first = self._act(task.result, self._first, self._noise), False
        if task.action_count:
            return int(actions.item())
        return task.action_of(actions[0]) if isinstance(task, UserTask) else actions[0].copy()

    def _rows(self, observation: Any) -> tuple[np.ndarray, Any, bool]:
        task, images = self._task, None
        if task.image_shape:
            if not (isinstance(observation, Mapping) and set(observation) == {"sensors", "image"}):
                raise UserError("a camera's policy takes a dictionary of `sensors` and `image`")
            observation, images = observation["sensors"], np.asarray(observation["image"])
        elif isinstance(observation, Mapping):
            raise UserError("this policy has no camera, so it takes an array and no dictionary")
        shape: tuple[int, ...] = (task.observation_size + task.privileged_size,)
        if isinstance(task, UserTask):
            shape = task.envs[0].observation_space.shape
        values = np.asarray(observation, np.float64)
        if shape not in (values.shape, values.shape[1:]):
            keys = TASKS[self.settings.env].options
            options = "".join(f", {key}={getattr(self.settings, key)!r}" for key in keys)
            raise UserError(
                f"this policy takes observations of shape {shape}, or a batch of them, not "
                f"{values.shape}; it was trained on {self.settings.env}{options}"
            )
        if not np.isfinite(values).all():
            raise UserError("the observation holds NaN or infinity")
        is_batch = values.shape != shape
        vectors = values.reshape(-1, int(np.prod(shape)))
        if images is None:
            return vectors, [None] * len(vectors), is_batch
        if images.shape != (*values.shape[:-1], *task.image_shape) or images.dtype != np.uint8:
            raise UserError(f"each image must be uint8 of shape {task.image_shape}")
        return vectors, images.reshape(-1, *task.image_shape), is_batch


def load_policy(
    run_folder: str | os.PathLike[str],
    sample: bool = False,
    seed: int = 0,
    allow_edited: bool = False,
) -> SavedPolicy:
    """The policy of a complete run. It takes the actions that `srpl evaluate --seed` takes.

    A plugin's run needs `srpl.load_plugin(file)` first.
    """
    run = StoredRun.open(Path(run_folder))
    check_code(run, allow_edited)
    return SavedPolicy(run, sample, seed)
