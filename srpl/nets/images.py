"""Images, kept on the device where the networks run. A row of input holds its image's slot."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from srpl.nets import device
from srpl.nets.replay import PIECE_ROWS


class ImageStore:
    """Two rings: `kept` slots for states that a batch or a replay holds, `passing` for the rest."""

    def __init__(self, shape: tuple[int, ...], kept: int, passing: int) -> None:
        self.shape, self._capacities = shape, (kept, passing)
        size = kept + passing, *shape
        self.pixels = torch.empty(size, dtype=torch.uint8, device=device.chosen())
        self._kept, self._passed = np.zeros(1, np.int64), np.zeros(1, np.int64)

    def add(self, images: np.ndarray, keep: bool) -> np.ndarray:
        """Store them over the oldest, and return their slots."""
        kept, passing = self._capacities
        added, start, capacity = (self._kept, 0, kept) if keep else (self._passed, kept, passing)
        slots = start + (added + np.arange(len(images))) % capacity
        added += len(images)
        ring, first = self.pixels[start : start + capacity], slots[0] - start
        before_end, after = device.upload(images).tensor_split([capacity - first])
        ring[first : first + len(before_end)] = before_end
        ring[: len(after)] = after
        return slots

    def pictures(self, slots: Tensor) -> Tensor:
        """From 0 to 1, with channels last."""
        return self.pixels.index_select(0, slots.long()) * (1 / 255)

    def arrays(self) -> dict[str, Any]:
        used = self.pixels[: min(self._kept.item(), self._capacities[0])]
        pieces = map(device.DeviceArray, used.split(PIECE_ROWS // 16) if len(used) else ())
        return {"kept": self._kept} | {f"pixels{i}": piece for i, piece in enumerate(pieces)}
