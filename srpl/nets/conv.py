"""A convolutional encoder in front of a perceptron, on PyTorch, with the MLP's interface.

One number in each row of input is its image's slot in the store. Parameters, images and
activations stay on the device; only rows, outputs and whole gradients cross to the host.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from srpl.nets import device
from srpl.nets.conv_layers import Convolution, Dense, Memo, Parameters
from srpl.nets.images import ImageStore
from srpl.nets.mlp import initial_parameters, softmax_in_place

CONVOLUTIONS = ((32, 2, True), (64, 1, True), (64, 1, False))  # channels, stride, max-pooled
BLOCKS = {"cpu": 32, "cuda": 2500}  # images at a time
LAUNCH_BOUND = 256  # up to this many images, launching the kernels takes longer than running them

Tape = list[Memo]


class ConvNet:
    """`sizes[0]` is the width of a row, and `slot_column` the one that points to its image."""

    def __init__(
        self, sizes: Sequence[int], rng: np.random.Generator, images: ImageStore, slot_column: int
    ) -> None:
        torch.set_num_threads(1)
        self.sizes, self._images, self._slot_column = np.array(sizes), images, slot_column
        side, _, channels = images.shape
        self._layers: list[Convolution | Dense] = []
        for width, stride, pooled in CONVOLUTIONS:
            self._layers.append(layer := Convolution(side, channels, width, stride, pooled))
            side, channels = layer.unpooled_side // (1 + pooled), width
        widths = [side * side * channels + sizes[0] - 1, *sizes[1:]]
        for index, (fan_in, width) in enumerate(pairwise(widths), 2):
            self._layers.append(Dense(fan_in, width, tanh=index < len(widths)))
        shapes = [(layer.fan_in, layer.width) for layer in self._layers]
        self._counts = [count for n, m in shapes for count in (n * m, m)]
        self.parameters = device.DeviceArray(device.upload(initial_parameters(shapes, rng)))
        self.block = BLOCKS[device.chosen().type]
        self._act = device.Replayed(self._outputs)

    def __call__(self, inputs: np.ndarray, softmax: bool = False) -> np.ndarray:
        function = self._act if len(inputs) <= LAUNCH_BOUND else self._outputs
        outputs = device.download(function(device.upload(inputs)))
        if softmax:
            softmax_in_place(outputs)
        return outputs

    def forward(self, parameters: Tensor, rows: Tensor) -> Tape:
        column, tape = self._slot_column, []
        x = self._images.pictures(rows[:, column])
        for index, (layer, own) in enumerate(self._with(parameters)):
            if index == len(CONVOLUTIONS):
                x = torch.cat([x.flatten(1), rows[:, :column], rows[:, column + 1 :]], dim=1)
            tape.append(layer.forward(own, x))
            x = tape[-1].outputs
        return tape

    def tangent(self, parameters: Tensor, tape: Tape, direction: Tensor) -> Tensor:
        """J · direction."""
        change = None
        for (layer, own), (_, moved), memo in zip(
            self._with(parameters), self._with(direction), tape, strict=True
        ):
            change = layer.tangent(own, memo, moved, change)
        assert change is not None
        return change

    def backward(self, parameters: Tensor, tape: Tape, upstream: Any) -> Tensor:
        """Jᵀ · upstream."""
        pieces: list[Tensor] = []
        for index, (layer, own) in reversed(list(enumerate(self._with(parameters)))):
            further = tape[index - 1].outputs.shape[1:].numel() if index else 0
            gradients, upstream = layer.backward(own, tape[index], upstream, further)
            pieces[:0] = gradients
        return torch.cat(pieces)

    def linearise(self, inputs: np.ndarray) -> "ConvLinearisation":
        return ConvLinearisation(self, inputs)

    def arrays(self) -> dict[str, Any]:
        return {"parameters": self.parameters}

    def _with(self, parameters: Tensor) -> list[tuple[Convolution | Dense, Parameters]]:
        pieces = parameters.split(self._counts)
        return list(zip(self._layers, zip(pieces[::2], pieces[1::2], strict=True), strict=True))

    def _outputs(self, rows: Tensor) -> Tensor:
        blocks = rows.split(self.block)
        return torch.cat([self.forward(self.parameters.tensor, b)[-1].outputs for b in blocks])


class ConvLinearisation:
    """As `Linearisation`: every product reuses one forward pass."""

    def __init__(self, network: ConvNet, inputs: np.ndarray) -> None:
        self._network, self._parameters = network, network.parameters.tensor.clone()
        blocks = device.upload(inputs).split(network.block)
        self._tapes = [network.forward(self._parameters, rows) for rows in blocks]
        self.outputs = device.download(torch.cat([tape[-1].outputs for tape in self._tapes]))

    @staticmethod
    def to_device(vector: np.ndarray) -> Tensor:
        return device.upload(vector)

    @staticmethod
    def to_host(vector: Tensor) -> np.ndarray:
        return device.download(vector)

    def gradient(self, output_gradient: np.ndarray) -> np.ndarray:
        blocks = device.upload(output_gradient, torch.float32).split(self._network.block)
        total = torch.zeros_like(self._parameters, dtype=torch.float64)
        for tape, upstream in zip(self._tapes, blocks, strict=True):
            total += self._network.backward(self._parameters, tape, upstream)
        return device.download(total)

    def gauss_newton(self, direction: Tensor, output_weights: Tensor) -> Tensor:
        network, total = self._network, torch.zeros_like(direction)
        direction, output_weights = direction.float(), output_weights.float()
        for tape in self._tapes:
            change = network.tangent(self._parameters, tape, direction)
            total += network.backward(self._parameters, tape, change * output_weights)
        return total
