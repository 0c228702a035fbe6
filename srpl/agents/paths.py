"""Handing a rollout's finished paths to the feature sources that learn from them."""

import numpy as np

from srpl.agents.batch import flat
from srpl.agents.inputs import s2c_of
from srpl.s2c.encoder import Encoder


class PathFeed:
    """`inputs` and `costs` are the rollout's own arrays, indexed by step and then environment."""

    def __init__(self, encoder: Encoder, inputs: np.ndarray, costs: np.ndarray) -> None:
        self._encoder, self._s2c = encoder, s2c_of(encoder)
        self._inputs, self._costs = inputs, costs
        self._read: dict[str, np.ndarray] = {}  # what each source read at each step
        self._after = int(self._s2c is not None and self._s2c.settings.states == "after")
        self._together = self._s2c is not None and self._s2c.settings.labelled_at == "any-end"

    def note(self, t: int, read: dict[str, np.ndarray]) -> None:
        for name, rows in read.items():
            if name not in self._read:
                self._read[name] = np.empty((len(self._inputs), *rows.shape), rows.dtype)
            self._read[name][t] = rows

    def hand_over(self, envs: np.ndarray, starts: np.ndarray, stop: int) -> None:
        """These environments' paths end before step `stop`. `starts` has every path's start."""
        for name, source in self._encoder.sources.items():
            read, features = self._read[name], self._inputs[..., self._encoder.columns[name]]
            if source is self._s2c and self._after:
                read, features = read[1:], features[1:]
            if source is self._s2c and self._together:
                # The latest start is the last time that any episode ended.
                steps = slice(starts.max(), stop)
                if steps.start < stop:
                    classes = np.transpose([source.classes(own) for own in self._costs[steps].T])
                    source.add_labelled(flat(read[steps]), flat(features[steps]), flat(classes))
                continue
            for env in envs:
                path = slice(starts[env], stop), env
                source.add_episode(read[path], features[path], self._costs[path])

    def refreshed(self) -> np.ndarray:
        """The epoch's inputs, a row for each step, with the features that S2C gives now."""
        assert self._s2c
        rows = flat(self._inputs[:-1]).copy()
        rows[:, self._encoder.columns["s2c"]] = self._s2c(flat(self._read["s2c"][:-1]))
        return rows
