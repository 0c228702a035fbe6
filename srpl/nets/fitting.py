"""Minibatch training with Adam: squared error for critics, cross-entropy for S2C."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from srpl.core.compiled import vectorised
from srpl.nets import layers
from srpl.nets.adam import EPSILON, Adam, AdamState, adam_step
from srpl.nets.mlp import MLP, aligned_zeros, softmax_in_place
from srpl.nets.prefetch import prefetch_rows

# A network's definition and masked weights, then its scratch arrays, of which the gradient is last.
Workspace = tuple[Any, ...]


class Fitter:
    """Adam on loss + l2·Σθ², with the gradient's norm clipped."""

    def __init__(
        self,
        network: MLP,
        learning_rate: float,
        classify: bool = False,
        l2: float = 0.0,
        max_gradient_norm: float = math.inf,
        epsilon: float = EPSILON,
    ) -> None:
        self.network = network
        self.adam = Adam(network.parameters, learning_rate, epsilon)
        self._options = (classify, float(l2), float(max_gradient_norm))
        self._gathered = aligned_zeros(network.block, network.sizes[0])

    def fit(
        self, inputs: np.ndarray, targets: np.ndarray, order: np.ndarray, batch_size: int
    ) -> float:
        """Take a step on each `batch_size` rows of `order`; return the mean loss before the steps.

        Targets are float32, class numbers included.
        """
        classify, l2, max_gradient_norm = self._options
        data = inputs, targets, order, batch_size
        return _fit(self._workspace, classify, *data, self.adam.state, l2, max_gradient_norm)

    def summed_gradient(
        self, inputs: np.ndarray, targets: np.ndarray, batch: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """The loss summed over those rows, and its gradient, which the next call overwrites."""
        loss = _sum_gradient(self._workspace, self._options[0], inputs, targets, batch, 0.0)
        return loss, self.network.vectors[2]

    @property
    def _workspace(self) -> Workspace:
        net = self.network
        scratch = (self._gathered, net.tape, net.deltas, *net.vectors)
        return (*net.definition, net.masked_weights, *scratch)

    @classmethod
    def fit_passes(
        cls,
        targets: Mapping["Fitter", np.ndarray],
        inputs: np.ndarray,
        orders: Sequence[np.ndarray],
        batch_size: int,
    ) -> list[float]:
        """Fit each network to its targets, in every one of the orders. Returns the mean losses."""
        return [
            sum(fitter.fit(inputs, own, order, batch_size) for order in orders) / len(orders)
            for fitter, own in targets.items()
        ]

    @staticmethod
    def fit_jointly(
        targets: Mapping["Fitter", np.ndarray],
        inputs: np.ndarray,
        orders: Sequence[np.ndarray],
        batch_size: int,
    ) -> list[float]:
        """As `fit_passes`, but each minibatch's gradients are clipped by their combined norm."""
        losses = dict.fromkeys(targets, 0.0)
        for order in orders:
            for start in range(0, len(order), batch_size):
                batch, gradients, squares = order[start : start + batch_size], {}, 0.0
                for fitter, own in targets.items():
                    loss, gradients[fitter] = fitter.summed_gradient(inputs, own, batch)
                    losses[fitter] += loss / len(order) / len(orders)
                    parameters, l2 = fitter.network.parameters, fitter._options[1]
                    squares += float(_penalise(parameters, gradients[fitter], len(batch), l2))
                for fitter, gradient in gradients.items():
                    scale = _clip_factor(squares, fitter._options[2])
                    adam_step(fitter.network.parameters, gradient, scale, fitter.adam.state)
        return list(losses.values())


@vectorised
def _fit(
    workspace: Workspace,
    classify: bool,
    inputs: np.ndarray,
    targets: np.ndarray,
    order: np.ndarray,
    batch_size: int,
    adam: AdamState,
    l2: float,
    max_gradient_norm: float,
) -> float:
    loss, parameters, gradient = 0.0, workspace[0], workspace[-1]
    for start in range(0, len(order), batch_size):
        batch = order[start : start + batch_size]
        loss = _sum_gradient(workspace, classify, inputs, targets, batch, loss)
        descend(parameters, gradient, len(batch), l2, max_gradient_norm, adam)
    return loss / len(order)


@vectorised
def _sum_gradient(
    workspace: Workspace,
    classify: bool,
    inputs: np.ndarray,
    targets: np.ndarray,
    batch: np.ndarray,
    loss: float,
) -> float:
    """Write the gradient of the batch's summed loss, and return `loss` with that sum added."""
    parameters, sizes, relu, masked, gathered, tape, deltas, transposed, part, gradient = workspace
    block, last = len(gathered), len(sizes) - 2
    wanted = np.empty(block, np.float32)
    layers.transpose_weights(parameters, sizes, transposed)
    for start in range(0, len(batch), block):
        chosen = batch[start : start + block]
        rows = gathered[: len(chosen)]
        _gather(inputs, targets, chosen, rows, wanted)
        outputs = layers.forward(parameters, sizes, relu, rows, tape)
        delta = layers.outputs_of(deltas, sizes, last, len(chosen))
        loss += loss_and_gradient(outputs, wanted, classify, delta)
        layers.backward(transposed, sizes, relu, rows, tape, deltas, part if start else gradient)
        if start:
            layers.add_to(part, gradient)
    for weight in masked:
        gradient[weight] = 0
    return loss


@vectorised
def _gather(
    inputs: np.ndarray,
    targets: np.ndarray,
    chosen: np.ndarray,
    rows: np.ndarray,
    wanted: np.ndarray,
) -> None:
    for row in range(len(chosen)):
        wanted[row] = targets[chosen[row]]
    prefetch_rows(inputs, chosen)
    for row in range(len(chosen)):
        source = chosen[row]
        for column in range(rows.shape[1]):
            rows[row, column] = inputs[source, column]


@vectorised
def _squared_error(outputs: np.ndarray, wanted: np.ndarray, delta: np.ndarray) -> float:
    loss = 0.0
    for row in range(len(delta)):
        error = outputs[row, 0] - wanted[row]
        delta[row, 0] = 2 * error
        loss += error * error
    return loss


@vectorised
def _cross_entropy(logits: np.ndarray, wanted: np.ndarray, delta: np.ndarray) -> float:
    softmax_in_place(logits)
    flat_logits, flat_delta = logits.reshape(logits.size), delta.reshape(delta.size)
    for i in range(len(flat_delta)):
        flat_delta[i] = flat_logits[i]
    loss = 0.0
    for row in range(len(delta)):
        label = int(wanted[row])
        loss -= np.log(delta[row, label])
        delta[row, label] -= 1
    return loss


@vectorised
def loss_and_gradient(
    outputs: np.ndarray, wanted: np.ndarray, classify: bool, delta: np.ndarray
) -> float:
    """The summed loss, with its gradient in the outputs written to `delta`."""
    if classify:
        return _cross_entropy(outputs, wanted, delta)
    return _squared_error(outputs, wanted, delta)


@vectorised
def descend(
    parameters: np.ndarray,
    gradient: np.ndarray,
    samples: int,
    l2: float,
    max_gradient_norm: float,
    adam: AdamState,
) -> None:
    """Average a summed gradient, add the penalty's, clip it and take Adam's step."""
    squares = _penalise(parameters, gradient, samples, l2)
    adam_step(parameters, gradient, _clip_factor(squares, max_gradient_norm), adam)


@vectorised
def _penalise(parameters: np.ndarray, gradient: np.ndarray, samples: int, l2: float) -> np.float32:
    """Returns the squared norm of the gradient that results."""
    share, decay, squares = np.float32(1 / samples), np.float32(2 * l2), np.float32(0)
    for i in range(len(gradient)):
        gradient[i] = share * gradient[i] + decay * parameters[i]
        squares += gradient[i] * gradient[i]
    return squares


@vectorised
def _clip_factor(squares: Any, max_gradient_norm: float) -> float:
    return min(1.0, max_gradient_norm / (math.sqrt(squares) + 1e-6))
