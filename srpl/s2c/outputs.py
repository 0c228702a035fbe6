"""The forms in which a policy can be given S2C's forecast."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from srpl.nets.mlp import MLP

SMALLEST_CHANCE = np.float32(1e-4)  # bounds log-odds at about ±9


class Output(NamedTuple):
    """`of` maps the network and its inputs to features; `undo` maps those to probabilities."""

    of: Callable[[MLP, np.ndarray], np.ndarray]
    size: Callable[[list[int]], int]  # from the network's widths
    undo: Callable[[np.ndarray], np.ndarray] | None = None


def _probabilities(network: MLP, inputs: np.ndarray) -> np.ndarray:
    return network(inputs, softmax=True)


def _log_probabilities(network: MLP, inputs: np.ndarray) -> np.ndarray:
    logs = np.log(_probabilities(network, inputs))
    if logs.min() > -79:
        return logs
    # The compiled softmax holds its exponents at −80.
    logits = network(inputs)
    logits -= logits.max(axis=1, keepdims=True)
    return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))


def _risk(network: MLP, inputs: np.ndarray) -> np.ndarray:
    return _probabilities(network, inputs)[:, :-1]


def _with_safe_class(risks: np.ndarray) -> np.ndarray:
    return np.hstack([risks, 1 - risks.sum(axis=1, keepdims=True)]).clip(np.finfo(np.float32).eps)


def _chance_by(network: MLP, inputs: np.ndarray) -> np.ndarray:
    """The chance of a cost by the end of each class but the last."""
    return _risk(network, inputs).cumsum(axis=1)


def _thermometer(network: MLP, inputs: np.ndarray) -> np.ndarray:
    return 2 * _chance_by(network, inputs) - 1


def _log_odds(network: MLP, inputs: np.ndarray) -> np.ndarray:
    chances = _chance_by(network, inputs).clip(SMALLEST_CHANCE, 1 - SMALLEST_CHANCE)
    return np.log(chances / (1 - chances))


def _summary(network: MLP, inputs: np.ndarray) -> np.ndarray:
    """The expected class, from 0 to 1; and the chance of a cost in ⅛, ¼, ½ and all the horizon."""
    chances = _chance_by(network, inputs)
    ends = [(chances.shape[1] - 1) // part for part in (8, 4, 2, 1)]
    return np.column_stack([1 - chances.mean(axis=1), chances[:, ends]])


# By the value of `s2c.output`.
OUTPUTS = {
    "probabilities": Output(_probabilities, lambda widths: widths[-1], lambda given: given),
    "log-probabilities": Output(_log_probabilities, lambda widths: widths[-1], np.exp),
    "risk": Output(_risk, lambda widths: widths[-1] - 1, _with_safe_class),
    "thermometer": Output(_thermometer, lambda widths: widths[-1] - 1),
    "log-odds": Output(_log_odds, lambda widths: widths[-1] - 1),
    "summary": Output(_summary, lambda widths: 5),
    "hidden": Output(MLP.last_hidden, lambda widths: widths[-2]),
}
