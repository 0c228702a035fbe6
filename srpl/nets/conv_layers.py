"""The camera network's layers, each with its derivative in both directions.

`forward` gives a layer's output and a memo. With those, `tangent` moves the output along a change
of input and parameters, and `backward` turns the output's gradient into those of its parameters
and input. Autograd would keep each convolution's unpooled output too, which is four times as large.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

KERNEL = 4
aten = torch.ops.aten

Parameters = tuple[Tensor, Tensor]  # flat weights, and biases


class Memo(NamedTuple):
    """What a layer's derivatives need from its forward pass."""

    inputs: Tensor
    outputs: Tensor
    winners: Tensor | None = None  # where in the picture each pooled maximum came from


class Convolution(NamedTuple):
    """Convolution, any 2×2 max-pool, bias, ReLU. Pooling first leaves a quarter of the work."""

    side: int
    in_channels: int
    width: int
    stride: int
    pooled: bool

    @property
    def fan_in(self) -> int:
        return KERNEL * KERNEL * self.in_channels

    @property
    def unpooled_side(self) -> int:
        return (self.side - KERNEL) // self.stride + 1

    def forward(self, parameters: Parameters, inputs: Tensor) -> Memo:
        sums, winners = self._convolve(inputs, parameters[0]), None
        if self.pooled:
            sums, winners = functional.max_pool2d(_first(sums), 2, return_indices=True)
            sums, winners = _last(sums), _last(winners).flatten(1, 2)
        return Memo(inputs, sums.add_(parameters[1]).relu_(), winners)

    def tangent(
        self, parameters: Parameters, memo: Memo, direction: Parameters, change: Tensor | None
    ) -> Tensor:
        sums = self._convolve(memo.inputs, direction[0])
        if change is not None:
            sums += self._convolve(change, parameters[0])
        if memo.winners is not None:
            sums = sums.flatten(1, 2).gather(1, memo.winners).view(memo.outputs.shape)
        return aten.threshold_backward(sums.add_(direction[1]), memo.outputs, 0)

    def backward(
        self, parameters: Parameters, memo: Memo, upstream: Tensor, further: int
    ) -> tuple[Parameters, Tensor | None]:
        delta = aten.threshold_backward(upstream.reshape(memo.outputs.shape), memo.outputs, 0)
        by_bias = delta.sum(0).sum((0, 1))
        if memo.winners is not None:
            spread = delta.new_zeros(len(delta), self.unpooled_side, self.unpooled_side, self.width)
            spread.flatten(1, 2).scatter_(1, memo.winners, delta.flatten(1, 2))
            delta = spread
        tensors = _first(delta), _first(memo.inputs), self._filters(parameters[0]), None
        plain = [0, 0], [1, 1], False, [0, 0], 1  # no padding, dilation, transposition or groups
        by_input, by_weight, _ = aten.convolution_backward(
            *tensors, [self.stride] * 2, *plain, [bool(further), True, False]
        )
        return (_last(by_weight).flatten(), by_bias), _last(by_input) if further else None

    def _filters(self, weights: Tensor) -> Tensor:
        return _first(weights.view(self.width, KERNEL, KERNEL, self.in_channels))

    def _convolve(self, inputs: Tensor, weights: Tensor) -> Tensor:
        return _last(functional.conv2d(_first(inputs), self._filters(weights), None, self.stride))


class Dense(NamedTuple):
    fan_in: int
    width: int
    tanh: bool

    def forward(self, parameters: Parameters, inputs: Tensor) -> Memo:
        sums = torch.addmm(parameters[1], inputs, self._matrix(parameters))
        return Memo(inputs, sums.tanh_() if self.tanh else sums)

    def tangent(
        self, parameters: Parameters, memo: Memo, direction: Parameters, change: Tensor | None
    ) -> Tensor:
        sums = torch.addmm(direction[1], memo.inputs, self._matrix(direction))
        if change is not None:
            # Only the first inputs move: the others are the row's plain numbers.
            change = change.flatten(1)
            sums.addmm_(change, self._matrix(parameters)[: change.shape[1]])
        return aten.tanh_backward(sums, memo.outputs) if self.tanh else sums

    def backward(
        self, parameters: Parameters, memo: Memo, upstream: Tensor, further: int
    ) -> tuple[Parameters, Tensor | None]:
        delta = aten.tanh_backward(upstream, memo.outputs) if self.tanh else upstream
        by_input = delta @ self._matrix(parameters)[:further].T
        return ((memo.inputs.T @ delta).flatten(), delta.sum(0)), by_input

    def _matrix(self, parameters: Parameters) -> Tensor:
        return parameters[0].view(self.fan_in, self.width)


def _first(pictures: Tensor) -> Tensor:
    """Channels are last in memory, and PyTorch's convolutions want them named first."""
    return pictures.permute(0, 3, 1, 2)


def _last(pictures: Tensor) -> Tensor:
    return pictures.permute(0, 2, 3, 1)
