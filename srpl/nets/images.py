"""Images, kept on the device where the networks run. A row of input holds its image's slot."""

import numpy as np
import torch

from srpl.core.arrays import Arrays
from srpl.nets.replay import PIECE_ROWS


class ImageStore:
    """Two rings: `kept` slots for states that a batch or a replay holds, `passing` for the rest."""

    def __init__(self, shape: tuple[int, ...], kept: int, passing: int) -> None:
        self.shape, self._capacities = shape, (kept, passing)
        self.pixels = torch.empty((kept + passing, *shape), dtype=torch.uint8)
        self._kept, self._passed = np.zeros(1, np.int64), np.zeros(1, np.int64)

    def add(self, images: np.ndarray, keep: bool) -> np.ndarray:
        """Store them over the oldest, and return their slots."""
        kept, passing = self._capacities
        added, start, capacity = (self._kept, 0, kept) if keep else (self._passed, kept, passing)
        slots = start + (added + np.arange(len(images))) % capacity
        added += len(images)
        self.pixels[torch.as_tensor(slots)] = torch.as_tensor(images)
        return slots

    def arrays(self) -> Arrays:
        used = self.pixels[: min(self._kept.item(), self._capacities[0])]
        pieces = used.split(PIECE_ROWS // 16) if len(used) else ()
        return {"kept": self._kept} | {f"pixels{i}": p.numpy() for i, p in enumerate(pieces)}
