"""Scoring many actions per state with a Q network whose input is the state, then the action."""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from srpl.core.compiled import vectorised
from srpl.nets import layers
from srpl.nets.mlp import MLP, copy_rows
from srpl.nets.simd import WIDTH, add_scaled, inlined, load, magnitudes, positives, relu_dot, store


def action_values(network: MLP, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """Q for actions indexed by state and sample. Each state passes the first layer only once."""
    weights, _ = network.layer(0)
    shares = states @ weights[: states.shape[1]]
    values = np.empty(actions.shape[:2], np.float32)
    actions, (samples, size) = np.ascontiguousarray(actions, np.float32), actions.shape[1:]
    if (
        network.relu
        and network.sizes[1:].tolist() == [WIDTH, WIDTH, 1]
        and samples > 2 * (size + 1)
    ):
        _score_piecewise(network.parameters, network.sizes, shares, actions, values)
    else:
        rows, column = actions.reshape(-1, size), values.reshape(-1, 1)
        _score(*network.definition, network.block, shares, rows, network.tape, column)
    return values


@vectorised
def _score(
    parameters: np.ndarray,
    sizes: np.ndarray,
    relu: bool,
    block: int,
    shares: np.ndarray,
    actions: np.ndarray,
    tape: np.ndarray,
    values: np.ndarray,
) -> None:
    weights, biases = layers.layer_of(parameters, sizes, 0)
    later_layers, samples = parameters[weights.size + len(biases) :], len(actions) // len(shares)
    for start in range(0, len(actions), block):
        rows = actions[start : start + block]
        hidden = layers.outputs_of(tape, sizes, 0, len(rows))
        np.dot(rows, weights[len(weights) - rows.shape[1] :], hidden)
        for row in range(len(rows)):
            state = (start + row) // samples
            for unit in range(len(biases)):
                hidden[row, unit] += shares[state, unit]
        layers.activate(hidden, biases, relu)
        copy_rows(layers.forward(later_layers, sizes[1:], relu, hidden, tape[1:]), values[start:])


@vectorised
def _score_piecewise(
    parameters: np.ndarray,
    sizes: np.ndarray,
    shares: np.ndarray,
    actions: np.ndarray,
    values: np.ndarray,
) -> None:
    """The same values for two ReLU layers, from a fraction of the multiplications.

    Around a state's mean action, the second layer's sums are linear in the action until a unit of
    the first switches. Each unit that has switched, with sum z, adds |z| times its row of weights.
    """
    (samples, size), inputs = actions.shape[1:], sizes[0]
    # All weights and biases but the last are rows of one matrix.
    rows = parameters[:-1].reshape(-1, WIDTH)
    slopes, first_biases = rows[inputs - size : inputs], rows[inputs : inputs + 1]
    second, second_biases, last = rows[inputs + 1 :], rows[-2:], rows[-1:]
    # Each layer's sums as a linear function: a row per part of the action, then a constant row.
    below, above = np.empty((size + 1, WIDTH), np.float32), np.empty((size + 1, WIDTH), np.float32)
    copy_rows(slopes, below)
    zeros, amounts = np.zeros((1, WIDTH), np.float32), np.empty((1, WIDTH), np.float32)
    offsets = np.empty((samples, size), np.float32)
    for state in range(len(shares)):
        centre = add_scaled(load(shares, state), 1, load(first_biases, 0))
        for part in range(size):
            mean = actions[state, :, part].mean()
            centre = add_scaled(centre, mean, load(slopes, part))
            for sample in range(samples):
                offsets[sample, part] = actions[state, sample, part] - mean
        store(below, size, centre)
        active = positives(centre)
        for term in range(size + 1):
            start = load(zeros if term < size else second_biases, 0)
            store(above, term, _add_rows(start, active, below, term, second))
        for sample in range(samples):
            sums = _evaluate(below, offsets, sample)
            store(amounts, 0, magnitudes(sums))
            now = positives(sums)
            switched = active[0] ^ now[0], active[1] ^ now[1]
            total = _add_rows(_evaluate(above, offsets, sample), switched, amounts, 0, second)
            values[state, sample] = relu_dot(total, load(last, 0)) + parameters[-1]


@inlined
def _evaluate(function: np.ndarray, offsets: np.ndarray, sample: int) -> Any:
    total = load(function, offsets.shape[1])
    for part in range(offsets.shape[1]):
        total = add_scaled(total, offsets[sample, part], load(function, part))
    return total


@inlined
def _add_rows(
    total: Any, chosen: tuple[np.uint64, ...], scales: np.ndarray, term: int, weights: np.ndarray
) -> Any:
    """Add scales[term, unit] · weights[unit] for each unit whose bit is set."""
    for half in range(2):
        bits = chosen[half]
        while bits:
            unit = np.uint64(64 * half) + trailing_zeros(bits)
            bits &= bits - np.uint64(1)
            total = add_scaled(total, scales[term, unit], load(weights, unit))
    return total
