"""A perceptron's forward pass and its two derivatives, on one block of rows.

A flat vector holds each layer's (inputs × outputs) weights, then its biases. `sizes` lists the
widths from input to output. A `tape` has a row of scratch per layer, for that layer's outputs.
Hidden units are tanh, or ReLU if `relu`.
"""

import numpy as np

from srpl.core.compiled import vectorised
from srpl.nets.elementwise import tanh

ZERO, ONE = np.float32(0), np.float32(1)


@vectorised
def _slope(activation: np.float32, relu: bool) -> np.float32:
    return (ONE if activation > ZERO else ZERO) if relu else ONE - activation * activation


@vectorised
def activate(values: np.ndarray, biases: np.ndarray, relu: bool) -> None:
    if relu:
        for row in range(len(values)):
            for unit in range(len(biases)):
                total = values[row, unit] + biases[unit]
                values[row, unit] = ZERO if total < ZERO else total
    else:
        for row in range(len(values)):
            for unit in range(len(biases)):
                values[row, unit] = tanh(values[row, unit] + biases[unit])


@vectorised
def layer_of(vector: np.ndarray, sizes: np.ndarray, layer: int) -> tuple[np.ndarray, np.ndarray]:
    start = 0
    for earlier in range(layer):
        start += (sizes[earlier] + 1) * sizes[earlier + 1]
    inputs, outputs = sizes[layer], sizes[layer + 1]
    end = start + inputs * outputs
    return vector[start:end].reshape(inputs, outputs), vector[end : end + outputs]


@vectorised
def outputs_of(tape: np.ndarray, sizes: np.ndarray, layer: int, rows: int) -> np.ndarray:
    return tape[layer, : rows * sizes[layer + 1]].reshape(rows, sizes[layer + 1])


@vectorised
def forward(
    parameters: np.ndarray, sizes: np.ndarray, relu: bool, inputs: np.ndarray, tape: np.ndarray
) -> np.ndarray:
    rows, last = len(inputs), len(sizes) - 2
    for layer in range(last + 1):
        weights, biases = layer_of(parameters, sizes, layer)
        outputs = outputs_of(tape, sizes, layer, rows)
        np.dot(inputs, weights, outputs)
        if layer < last:
            activate(outputs, biases, relu)
        else:
            _add_to_rows(biases, outputs)
        inputs = outputs
    return inputs


@vectorised
def tangent(
    parameters: np.ndarray,
    direction: np.ndarray,
    sizes: np.ndarray,
    relu: bool,
    inputs: np.ndarray,
    tape: np.ndarray,
    changes: np.ndarray,
    scratch: np.ndarray,
) -> np.ndarray:
    """How the outputs change as the parameters move along `direction`."""
    rows, last = len(inputs), len(sizes) - 2
    for layer in range(last + 1):
        weights_change, biases_change = layer_of(direction, sizes, layer)
        change = outputs_of(changes, sizes, layer, rows)
        np.dot(inputs, weights_change, change)
        if layer > 0:
            inherited = scratch[: change.size].reshape(change.shape)
            weights, _ = layer_of(parameters, sizes, layer)
            np.dot(outputs_of(changes, sizes, layer - 1, rows), weights, inherited)
            add_to(scratch, changes[layer, : change.size])
        inputs = outputs_of(tape, sizes, layer, rows)
        if layer < last:
            for row in range(rows):
                for unit in range(len(biases_change)):
                    slope = _slope(inputs[row, unit], relu)
                    change[row, unit] = (change[row, unit] + biases_change[unit]) * slope
        else:
            _add_to_rows(biases_change, change)
    return change


@vectorised
def backward(
    transposed: np.ndarray,
    sizes: np.ndarray,
    relu: bool,
    inputs: np.ndarray,
    tape: np.ndarray,
    deltas: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Write the parameters' gradient, given the outputs' gradient in the last row of `deltas`."""
    rows = len(inputs)
    for layer in range(len(sizes) - 2, -1, -1):
        delta = outputs_of(deltas, sizes, layer, rows)
        weights_gradient, biases_gradient = layer_of(gradient, sizes, layer)
        below = outputs_of(tape, sizes, layer - 1, rows) if layer else inputs
        np.dot(below.T, delta, weights_gradient)
        _sum_rows(delta, biases_gradient)
        if layer:
            weights = layer_of(transposed, sizes, layer)[0].reshape(sizes[layer + 1], sizes[layer])
            np.dot(delta, weights, outputs_of(deltas, sizes, layer - 1, rows))
            flat_delta, activations = deltas[layer - 1], tape[layer - 1]
            for i in range(below.size):
                flat_delta[i] *= _slope(activations[i], relu)


@vectorised
def transpose_weights(parameters: np.ndarray, sizes: np.ndarray, transposed: np.ndarray) -> None:
    """For `backward`: OpenBLAS's fastest kernels do not take a transposed right operand."""
    for layer in range(1, len(sizes) - 1):
        weights, _ = layer_of(parameters, sizes, layer)
        target = layer_of(transposed, sizes, layer)[0].reshape(sizes[layer + 1], sizes[layer])
        for unit in range(len(target)):
            for source in range(len(weights)):
                target[unit, source] = weights[source, unit]


@vectorised
def add_to(addend: np.ndarray, total: np.ndarray) -> None:
    for i in range(len(total)):
        total[i] += addend[i]


@vectorised
def _add_to_rows(addend: np.ndarray, matrix: np.ndarray) -> None:
    for row in range(len(matrix)):
        for column in range(len(addend)):
            matrix[row, column] += addend[column]


@vectorised
def _sum_rows(matrix: np.ndarray, total: np.ndarray) -> None:
    for column in range(len(total)):
        total[column] = 0
    for row in range(len(matrix)):
        for column in range(len(total)):
            total[column] += matrix[row, column]
