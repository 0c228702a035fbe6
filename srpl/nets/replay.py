"""A first-in, first-out store of rows with named columns."""

import numpy as np

from srpl.nets.mlp import aligned_zeros

# Checkpoints hold the rows in pieces, so that loading one needs no second copy of the store.
PIECE_ROWS = 16_384


class Replay:
    """`columns` gives each float32 column's shape per row."""

    def __init__(self, capacity: int, **columns: tuple[int, ...]) -> None:
        self.capacity = capacity
        self._columns = {name: aligned_zeros(capacity, *shape) for name, shape in columns.items()}
        self._added = np.zeros(1, np.int64)

    def __len__(self) -> int:
        return min(self._added.item(), self.capacity)

    def __getitem__(self, column: str) -> np.ndarray:
        return self._columns[column]

    def add(self, **rows: np.ndarray) -> None:
        count = len(next(iter(rows.values())))
        slots = (self._added.item() + np.arange(count))[-self.capacity :] % self.capacity
        for name, column in self._columns.items():
            column[slots] = rows[name][-self.capacity :]
        self._added += count

    def arrays(self) -> dict[str, np.ndarray]:
        pieces = {
            f"{name}{start}": column[start : start + PIECE_ROWS]
            for name, column in self._columns.items()
            for start in range(0, len(self), PIECE_ROWS)
        }
        return {"added": self._added, **pieces}
