"""The episodes under way behind a wrapper, on their way into S2C's replay."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Space

from srpl.core.compiled import kernel
from srpl.s2c.labels import DROPPED
from srpl.s2c.representation import SafetyRepresentation
from srpl.s2c.spaces import Layout

PIECE = 2000  # a longer episode is handed over this many steps at a time


class Trajectories:
    """What `count` environments have seen and paid, in steps that S2C has not been given yet."""

    def __init__(
        self,
        space: Space,
        count: int,
        shared: SafetyRepresentation | None,
        read_only: bool,
        settings: Mapping[str, Any],
    ) -> None:
        self._layout = layout = Layout(space)
        if shared is None and read_only:
            raise ValueError("read_only needs another wrapper's representation to read")
        if shared is not None:
            _check_fits(shared, layout, settings)
        self.representation = shared or SafetyRepresentation.create(space, **settings)
        self._shared, self._teaching = shared is not None, not read_only
        s2c = self.representation.s2c
        self.space = layout.with_features(s2c.size)
        # A label depends on no cost further away than this, before or after it.
        self._reach = s2c.settings.horizon + 1
        self._full = PIECE + 2 * self._reach
        shape = count, self._full + 1 if self._teaching else 0
        self._inputs = np.zeros((*shape, s2c.network.sizes[0]), np.float32)
        self._features = np.zeros((*shape, s2c.size), np.float32)
        self._images = np.zeros((*shape, *layout.image_shape), np.uint8)
        self._costs = np.zeros(shape)
        # Row `_steps` holds the state to act in. Rows before `_given` are there for their costs.
        self._steps, self._given = np.zeros(count, np.int64), np.zeros(count, np.int64)

    def restart(self, chosen: np.ndarray) -> None:
        """Those environments are being reset, so their episodes are cut."""
        if self._shared:
            self.representation.check_shared()
        if self._teaching:
            for index in np.flatnonzero(chosen).tolist():
                self._hand_over(index, ended=True)

    def observe(self, observations: Any, single: bool = False, new: Any = None) -> Any:
        """The next states to act in, as the learner sees them. `new` marks those not seen yet."""
        observation, model = self._layout.split(observations), self.representation
        if len(observation.vector) != len(self._steps):
            raise ValueError(f"an observation does not fit its space, {self._layout.space}")
        if new is not None and new.any():
            model.encode(observation.of(new), self._teaching)
        rows, inputs = model.encode(observation, self._teaching and new is None)
        features = model.encoder.feature_columns
        if self._teaching:
            _store_states(self._inputs, self._features, self._steps, inputs, rows)
            if observation.image is not None:
                self._images[np.arange(len(rows)), self._steps] = observation.image
        return self._layout.join(observations, rows[0] if single else rows, features)

    def show(self, observation: Any) -> Any:
        """One last state of an episode, as the learner sees it."""
        rows, _ = self.representation.encode(self._layout.split(observation), self._teaching)
        return self._layout.join(observation, rows[0], self.representation.encoder.feature_columns)

    def record(self, costs: np.ndarray, ended: np.ndarray, acted: np.ndarray) -> None:
        """A step of every environment. One that has not `acted` was only being reset."""
        count, any_due = _store_costs(self._costs, self._steps, costs, ended, acted)
        if any_due:
            for index in np.flatnonzero(ended | (self._steps == self._full)).tolist():
                self._hand_over(index, ended[index])
        self.representation.advance(count)

    def _hand_over(self, index: int, ended: bool) -> None:
        """Give S2C every state whose label is settled."""
        steps, s2c = self._steps[index], self.representation.s2c
        settled = slice(self._given[index], steps if ended else steps - self._reach)
        self._steps[index] = self._given[index] = 0  # first, so that a failure is not repeated
        if steps and not self.representation.frozen:
            inputs, features = self._inputs[index, settled], self._features[index, settled]
            classes = s2c.classes(self._costs[index, :steps])[settled]
            if self._layout.image_shape:
                self._add_with_images(inputs, features, classes, self._images[index, settled])
            else:
                s2c.add_labelled(inputs, features, classes)
        if not ended:
            for values in (self._inputs, self._features, self._images, self._costs):
                values[index, : 2 * self._reach] = values[index, PIECE:steps]
            self._steps[index], self._given[index] = 2 * self._reach, self._reach

    def _add_with_images(
        self, inputs: np.ndarray, features: np.ndarray, classes: np.ndarray, images: np.ndarray
    ) -> None:
        """The ring of images and the replay fill in step, so each row keeps its own image."""
        s2c, (store, column) = self.representation.s2c, self.representation.encoder.architecture
        assert store
        kept, capacity = np.flatnonzero(classes != DROPPED), s2c.replay.capacity
        for start in range(0, len(kept), capacity):
            rows = kept[start : start + capacity]
            inputs[rows, column] = store.add(images[rows], keep=True)
            s2c.add_labelled(inputs[rows], features[rows], classes[rows])


@kernel
def _store_states(
    inputs: np.ndarray, features: np.ndarray, steps: np.ndarray, read: np.ndarray, rows: np.ndarray
) -> None:
    """Put what S2C read, and the features that end each row, at each environment's step."""
    first = rows.shape[1] - features.shape[2]
    for env in range(len(steps)):
        own_inputs, own_features = inputs[env, steps[env]], features[env, steps[env]]
        for i in range(len(own_inputs)):
            own_inputs[i] = read[env, i]
        for i in range(len(own_features)):
            own_features[i] = rows[env, first + i]


@kernel
def _store_costs(
    stored: np.ndarray, steps: np.ndarray, costs: np.ndarray, ended: np.ndarray, acted: np.ndarray
) -> tuple[int, bool]:
    """The steps stored, and whether any episode has ended or filled its rows."""
    for env in range(len(steps)):
        if acted[env] and np.isnan(costs[env]):
            raise ValueError("a step's cost is NaN")
    count, any_due, full = 0, False, stored.shape[1] - 1
    for env in range(len(steps)):
        if acted[env] and steps[env] < full:  # a read-only wrapper has no rows
            stored[env, steps[env]] = costs[env]
            steps[env] += 1
            count += 1
        any_due |= ended[env] or steps[env] == full
    return count, any_due


def _check_fits(shared: SafetyRepresentation, layout: Layout, settings: Mapping[str, Any]) -> None:
    if settings:
        raise ValueError(
            f"a shared representation has its own settings: drop {', '.join(settings)}"
        )
    theirs = shared.layout
    if (theirs.vector_size, theirs.image_shape) != (layout.vector_size, layout.image_shape):
        raise ValueError(f"the shared representation reads {theirs.space}, not {layout.space}")
