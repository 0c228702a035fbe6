"""A first-in, first-out store of labelled states."""

import numpy as np

from srpl.nets.mlp import aligned_zeros

# Checkpoints hold the states in pieces, so that loading one needs no second copy of the replay.
PIECE_ROWS = 16_384


class Replay:
    def __init__(self, capacity: int, width: int) -> None:
        self.states = aligned_zeros(capacity, width)
        self.targets = np.zeros(capacity, np.float32)
        self._added = np.zeros(1, np.int64)

    def __len__(self) -> int:
        return min(int(self._added[0]), len(self.states))

    def add(self, states: np.ndarray, targets: np.ndarray) -> None:
        capacity = len(self.states)
        slots = (self._added[0] + np.arange(len(states)))[-capacity:] % capacity
        self.states[slots], self.targets[slots] = states[-capacity:], targets[-capacity:]
        self._added += len(states)

    def arrays(self) -> dict[str, np.ndarray]:
        starts = range(0, len(self), PIECE_ROWS)
        pieces = {f"states{start}": self.states[start : start + PIECE_ROWS] for start in starts}
        return {"added": self._added, "targets": self.targets, **pieces}
