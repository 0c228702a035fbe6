"""A convolutional encoder in front of a perceptron, on PyTorch, with the MLP's interface.

A row of input is a few plain numbers, then an image's bytes, then any further plain numbers. The
parameters stay a NumPy vector, so every update rule works on them unchanged, on any device.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch.autograd import forward_ad
from torch.nn import functional

from srpl.nets.images import ImageStore
from srpl.nets.mlp import initial_parameters, softmax_in_place

KERNEL = 4
CONVOLUTIONS = ((32, 2, True), (64, 1, True), (64, 1, False))  # channels, stride, max-pooled
BLOCKS = {"cpu": 32, "cuda": 1024}  # images at a time


class ConvNet:
    """`sizes[0]` is the width of a row, and `image_start` the column where its image begins."""

    def __init__(
        self,
        sizes: Sequence[int],
        rng: np.random.Generator,
        images: ImageStore,
        slot_column: int,
    ) -> None:
        torch.set_num_threads(1)
        self.sizes, self.masked_weights = np.array(sizes), np.zeros(0, np.int64)
        self._images, self._slot_column = images, slot_column
        side, _, channels = images.shape
        self._layers = []
        for out_channels, stride, pooled in CONVOLUTIONS:
            self._layers.append((KERNEL * KERNEL * channels, out_channels))
            side, channels = ((side - KERNEL) // stride + 1) // (1 + pooled), out_channels
        plain = sizes[0] - 1
        self._layers += pairwise([side * side * channels + plain, *sizes[1:]])
        self.parameters = initial_parameters(self._layers, rng)
        self.block = BLOCKS[torch.get_default_device().type]

    def __call__(self, inputs: np.ndarray, softmax: bool = False) -> np.ndarray:
        with torch.no_grad():
            parameters = torch.as_tensor(self.parameters)
            blocks = [self.forward(parameters, inputs[rows]) for rows in self.blocks(inputs)]
            outputs = torch.cat(blocks).cpu().numpy()
        if softmax:
            softmax_in_place(outputs)
        return outputs

    def blocks(self, inputs: np.ndarray) -> Iterator[slice]:
        return (slice(start, start + self.block) for start in range(0, len(inputs), self.block))

    def forward(self, parameters: torch.Tensor, rows: np.ndarray) -> torch.Tensor:
        counts = [count for n, m in self._layers for count in (n * m, m)]
        pieces = parameters.split(counts)
        layers = iter(zip(pieces[::2], pieces[1::2], strict=True))
        pixels = self._images.pixels[torch.as_tensor(rows[:, self._slot_column]).long()]
        x = pixels.permute(0, 3, 1, 2) * (1 / 255)
        for (channels, stride, pooled), (weights, biases) in zip(
            CONVOLUTIONS, layers, strict=False
        ):
            x = functional.conv2d(
                x, weights.view(channels, KERNEL, KERNEL, -1).permute(0, 3, 1, 2), biases, stride
            )
            x = (functional.max_pool2d(x, 2) if pooled else x).relu()  # the same in either order
        plain = torch.as_tensor(np.delete(rows, self._slot_column, axis=1))
        x = torch.cat([x.permute(0, 2, 3, 1).flatten(1), plain], dim=1)
        for index, (weights, biases) in enumerate(layers):
            x = torch.addmm(biases, x.tanh() if index else x, weights.view(-1, len(biases)))
        return x

    def linearise(self, inputs: np.ndarray) -> "ConvLinearisation":
        return ConvLinearisation(self, inputs)

    def arrays(self) -> dict[str, np.ndarray]:
        return {"parameters": self.parameters}


class ConvLinearisation:
    """Each product runs the network again: an epoch's activations would take gigabytes."""

    def __init__(self, network: ConvNet, inputs: np.ndarray) -> None:
        self._network, self._inputs = network, inputs
        self._parameters = torch.tensor(network.parameters, requires_grad=True)
        self.outputs = network(inputs)

    to_device = to_host = staticmethod(np.asarray)

    def gradient(self, output_gradient: np.ndarray) -> np.ndarray:
        upstream = torch.as_tensor(output_gradient, dtype=torch.float32)
        for rows in self._network.blocks(self._inputs):
            self._network.forward(self._parameters, self._inputs[rows]).backward(upstream[rows])
        return self._take_gradient()

    def gauss_newton(self, direction: np.ndarray, output_weights: np.ndarray) -> np.ndarray:
        tangent, weights = (
            torch.as_tensor(x, dtype=torch.float32) for x in (direction, output_weights)
        )
        for rows in self._network.blocks(self._inputs):
            with forward_ad.dual_level():
                moving = forward_ad.make_dual(self._parameters, tangent)
                outputs, change = forward_ad.unpack_dual(
                    self._network.forward(moving, self._inputs[rows])
                )
            assert change is not None
            outputs.backward(change.detach() * weights)
        return self._take_gradient()

    def _take_gradient(self) -> np.ndarray:
        gradient, self._parameters.grad = self._parameters.grad, None
        assert gradient is not None
        return gradient.cpu().numpy().astype(np.float64)
