"""The few things that differ between a CPU and a GPU. Both run the same tensor code."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

_chosen = torch.device("cpu")


@contextmanager
def using(device: torch.device) -> Iterator[None]:
    """Networks built inside this block live on that device."""
    global _chosen
    before, _chosen = _chosen, device
    try:
        yield
    finally:
        _chosen = before


def chosen() -> torch.device:
    return _chosen


def upload(array: np.ndarray, dtype: torch.dtype | None = None) -> Tensor:
    """A copy on the device. From pinned memory, the host need not wait for it."""
    source = torch.from_numpy(np.ascontiguousarray(array))
    staged = torch.empty(source.shape, dtype=dtype or source.dtype, pin_memory=_is_gpu())
    return staged.copy_(source).to(_chosen, non_blocking=True)


def download(tensor: Tensor) -> np.ndarray:
    """A copy on the host, once the device has caught up."""
    return tensor.to("cpu", copy=True).numpy()


class DeviceArray:
    """A tensor that NumPy code can read, save and overwrite, each at the cost of a transfer."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor, self.shape, self.nbytes = tensor, tuple(tensor.shape), tensor.nbytes

    def __len__(self) -> int:
        return len(self.tensor)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(download(self.tensor), dtype)

    def __setitem__(self, where: Any, values: np.ndarray) -> None:
        self.tensor[where] = upload(values, self.tensor.dtype)


class Replayed:
    """A function of one tensor, whose many small kernels a GPU replays in a single launch.

    It must keep its other state in tensors that it changes in place. Each result is valid until
    the next call.
    """

    def __init__(self, function: Callable[[Tensor], Tensor]) -> None:
        self._function, self._module = function, torch.get_device_module(_chosen)
        self._stream = self._module.Stream()
        self._graphs: dict[torch.Size, tuple[torch.cuda.CUDAGraph, Tensor, Tensor]] = {}

    def __call__(self, argument: Tensor) -> Tensor:
        if argument.shape in self._graphs:
            graph, placeholder, result = self._graphs[argument.shape]
            placeholder.copy_(argument)
            graph.replay()
            return result
        if not argument.is_cuda:
            return self._function(argument)
        # The first call also lets cuDNN and cuBLAS set themselves up, which a graph cannot record.
        torch.cuda.synchronize()
        with torch.cuda.stream(self._stream):
            result = self._function(argument)
        graph, placeholder = torch.cuda.CUDAGraph(), torch.empty_like(argument)
        with torch.cuda.graph(graph, stream=self._stream):
            self._graphs[argument.shape] = graph, placeholder, self._function(placeholder)
        return result

    @contextmanager
    def alongside(self) -> Iterator[None]:
        """Work in this block may overlap with other functions' work, until `join`."""
        self._stream.wait_stream(self._module.current_stream())
        with self._module.stream(self._stream):
            yield

    def join(self) -> None:
        self._module.current_stream().wait_stream(self._stream)


def _is_gpu() -> bool:
    return _chosen.type == "cuda"
