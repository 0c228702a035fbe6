"""`Fitter` for a convolutional network. Its steps never wait for the host."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.adam import adam

from srpl.nets import device
from srpl.nets.adam import BETA1, BETA2, EPSILON, NEGLIGIBLE
from srpl.nets.conv import ConvNet

PIECE = 4096  # PyTorch's Adam gives each tensor few GPU threads, so a vector goes in as pieces


class DeviceAdam:
    """PyTorch's Adam on a flat vector, with the state that `Adam` saves."""

    def __init__(self, parameters: Tensor, learning_rate: float) -> None:
        self._parameters, self._rate = list(parameters.split(PIECE)), learning_rate
        self._moments = torch.zeros_like(parameters), torch.zeros_like(parameters)
        self._steps = parameters.new_zeros(len(self._parameters))

    def step(self, gradient: Tensor) -> None:
        pieces, first, second = (list(each.split(PIECE)) for each in (gradient, *self._moments))
        adam(
            self._parameters,
            pieces,
            first,
            second,
            [],
            list(self._steps),
            fused=True,
            amsgrad=False,
            beta1=BETA1,
            beta2=BETA2,
            lr=self._rate,
            weight_decay=0,
            eps=EPSILON,
            maximize=False,
        )

    def arrays(self) -> dict[str, Any]:
        names, state = ("first_moment", "second_moment", "steps"), (*self._moments, self._steps)
        return dict(zip(names, map(device.DeviceArray, state), strict=True))


class ConvFitter:
    def __init__(
        self,
        network: ConvNet,
        learning_rate: float,
        classify: bool = False,
        l2: float = 0.0,
        max_gradient_norm: float = math.inf,
    ) -> None:
        self.network, self.adam = network, DeviceAdam(network.parameters.tensor, learning_rate)
        self._classify, self._l2, self._max_gradient_norm = classify, l2, max_gradient_norm
        self._loss = network.parameters.tensor.new_zeros((), dtype=torch.float64)
        self._step = device.Replayed(self._descend)

    def fit(
        self, inputs: np.ndarray, targets: np.ndarray, order: np.ndarray, batch_size: int
    ) -> float:
        drawn = np.arange(len(order))  # a replay is far larger than what is drawn from it
        return self.fit_passes({self: targets[order]}, inputs[order], [drawn], batch_size)[0]

    @staticmethod
    def fit_passes(
        targets: Mapping["ConvFitter", np.ndarray],
        inputs: np.ndarray,
        orders: Sequence[np.ndarray],
        batch_size: int,
    ) -> list[float]:
        """The networks take turns, so that a GPU can work on all of them at once."""
        tables = {f: device.upload(np.column_stack([inputs, own])) for f, own in targets.items()}
        for fitter in tables:
            fitter._loss.zero_()
        passes = device.upload(np.stack(orders))
        for order in passes:
            batches = {f: table[order].split(batch_size) for f, table in tables.items()}
            for index, fitter in product(range(-(-len(order) // batch_size)), batches):
                with fitter._step.alongside():
                    fitter._step(batches[fitter][index])
            for fitter in tables:
                fitter._step.join()
        losses = torch.stack([fitter._loss for fitter in tables])
        return (device.download(losses) / passes.numel()).tolist()

    def _descend(self, batch: Tensor) -> Tensor:
        """One step on rows that end with their targets."""
        network, parameters = self.network, self.network.parameters.tensor
        gradient = parameters * (2 * self._l2)
        for rows in batch.split(network.block):
            tape = network.forward(parameters, rows[:, :-1])
            delta = self._loss_gradient(tape[-1].outputs, rows[:, -1:])
            gradient.add_(network.backward(parameters, tape, delta), alpha=1 / len(batch))
        if self._max_gradient_norm < math.inf:
            gradient /= ((gradient.norm() + 1e-6) / self._max_gradient_norm).clamp_(min=1)
        self.adam.step(functional.hardshrink(gradient, NEGLIGIBLE))
        return self._loss

    def _loss_gradient(self, outputs: Tensor, wanted: Tensor) -> Tensor:
        """Also adds the rows' loss to the running sum."""
        if self._classify:
            logs, labels = outputs.log_softmax(1), wanted.long()
            self._loss -= logs.gather(1, labels).sum()
            return logs.exp_().scatter_add_(1, labels, -torch.ones_like(wanted))
        errors = outputs - wanted
        self._loss += errors.square().sum()
        return 2 * errors
