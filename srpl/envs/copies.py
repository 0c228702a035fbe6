"""A batched task as its Gymnasium forms use it: with spaces, checks, pictures and pickling."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, Space

from srpl.core.errors import UserError
from srpl.envs.base import Step
from srpl.envs.finite import fits_float32
from srpl.envs.registry import find_task

RENDER_MODES = ["rgb_array"]
SMALLEST_FRAME = 240  # pixels of height


class Start(NamedTuple):
    """What decided an episode, besides its actions."""

    time: int
    rng: np.random.Generator
    rng_state: Mapping[str, Any]
    options: Mapping[str, Any] | None


class TaskCopies:
    """An episode depends only on its generator and actions, so a pickle holds those and replays.

    That serves every simulator, and leaves no views, contexts or caches to repair.
    """

    def __init__(
        self, name: str, count: int, render_mode: str | None, options: Mapping[str, Any]
    ) -> None:
        self.spec = spec = find_task(name)
        if render_mode not in (None, *RENDER_MODES):
            raise UserError(f"{spec.name} has no render mode {render_mode!r}, only 'rgb_array'")
        known = [*spec.options, *(key for g in spec.settings.values() for key in g.model_fields)]
        for option in options:
            if option not in known:
                listed = ", ".join(known) or "none"
                raise UserError(f"{spec.name} has no option {option!r}; its options: {listed}")
        self._arguments = name, count, render_mode, dict(options)
        self.task = spec.build(count, **options)
        self.metadata = {"render_modes": RENDER_MODES, "render_fps": spec.steps_per_second}
        self.time = 0
        self._starts: dict[int, Start] = {}
        self._actions: list[np.ndarray] = []  # since the oldest start

    def observation_space(self) -> Space:
        size = self.task.observation_size + self.task.privileged_size
        vector = Box(-np.inf, np.inf, (size,), np.float64)
        if self.task.image_shape:
            return Dict(sensors=vector, image=Box(0, 255, self.task.image_shape, np.uint8))
        return vector

    def action_space(self) -> Space:
        if self.task.action_count:
            return Discrete(self.task.action_count)
        return Box(-1.0, 1.0, (self.task.action_size,), np.float32)

    def observe(self, which: int | slice = np.s_[:]) -> Any:
        vector, image, privileged = self.task.observation
        if privileged is None:
            numbers = vector[which].copy()
        else:
            numbers = np.concatenate([vector[which], privileged[which]], axis=-1)
        return numbers if image is None else {"sensors": numbers, "image": image[which].copy()}

    def reset(
        self, index: int, rng: np.random.Generator, options: Mapping[str, Any] | None = None
    ) -> None:
        start = Start(self.time, rng, rng.bit_generator.state, dict(options) if options else None)
        self.task.reset(index, rng, options)
        self._starts[index] = start
        if index == self.task.count - 1:  # often enough to bound the list
            oldest = min(each.time for each in self._starts.values())
            del self._actions[: len(self._actions) - (self.time - oldest)]

    def step(self, actions: Any) -> Step:
        """`actions` has one action for each copy."""
        task, rows = self.task, np.array(actions, np.float64, order="C")
        if task.action_count:
            if rows.shape != (task.count,) or not np.isin(rows, range(task.action_count)).all():
                raise self._refusal(f"a whole number below {task.action_count}", actions)
            rows = rows[:, None]
        elif rows.shape != (task.count, task.action_size) or not fits_float32(rows):
            raise self._refusal(f"{task.action_size} finite numbers", actions)
        step = task.step(rows)
        self._actions.append(rows)
        self.time += 1
        return step

    def frame(self, index: int) -> np.ndarray:
        picture = self.task.picture(index)
        if picture is None:
            raise UserError(f"{self.spec.name} cannot draw itself")
        zoom = -(-SMALLEST_FRAME // len(picture))
        return picture.repeat(zoom, axis=0).repeat(zoom, axis=1)

    def _refusal(self, wanted: str, actions: Any) -> ValueError:
        if self.task.count == 1:
            return ValueError(f"an action is {wanted}, not {actions!r}")
        return ValueError(f"each of {self.task.count} actions is {wanted}, not {actions!r}")

    def __getstate__(self) -> tuple[Any, ...]:
        return self._arguments, self.time, self._starts, self._actions, self.task.observation.vector

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        arguments, time, starts, actions, observed = state
        TaskCopies.__init__(self, *arguments)
        self.time, self._starts, self._actions = time, dict(starts), list(actions)
        if starts:
            self._replay()
        if not np.array_equal(self.task.observation.vector[list(starts)], observed[list(starts)]):
            raise UserError(
                f"cannot copy this {self.spec.name} mid-episode, since replaying its actions gave "
                "another state: it comes from another kind of machine, its simulator was changed "
                "by hand, or something else drew from its np_random"
            )

    def _replay(self) -> None:
        task, starts, filler = self.task, self._starts, np.random.default_rng(0)
        present = [(start.rng, start.rng.bit_generator.state) for start in starts.values()]
        first, ended = self.time - len(self._actions), np.ones(task.count, bool)
        for time, actions in enumerate([*self._actions, None], first):
            for index, start in starts.items():
                if start.time == time:
                    start.rng.bit_generator.state = start.rng_state
                    task.reset(index, start.rng, start.options)
                elif start.time > time and ended[index]:  # it must step with the others meanwhile
                    task.reset(index, filler)
            if actions is not None:
                ended = task.step(actions).terminated
        for rng, rng_state in present:
            rng.bit_generator.state = rng_state
