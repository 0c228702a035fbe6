"""Scoring many actions per state with a Q network whose input is the state, then the action."""

import numpy as np

from srpl.core.compiled import vectorised
from srpl.nets import layers
from srpl.nets.mlp import MLP, copy_rows


def action_values(network: MLP, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """Q for actions indexed by state and sample. Each state passes the first layer only once."""
    weights, _ = network.layer(0)
    shares = states @ weights[: states.shape[1]]
    values = np.empty(actions.shape[:2], np.float32)
    rows = np.ascontiguousarray(actions, np.float32).reshape(values.size, -1)
    _score(*network.definition, network.block, shares, rows, network.tape, values.reshape(-1, 1))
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
