"""Minibatch ascent of PPO's clipped surrogate, for a Gaussian policy whose mean is a perceptron."""

import numpy as np

from srpl.core.compiled import vectorised
from srpl.nets import layers
from srpl.nets.adam import Adam, AdamState
from srpl.nets.fitting import descend
from srpl.nets.mlp import MLP, aligned_zeros

# A row of a table is a sample's advantage, its log-likelihood when it was taken, and its action.
ADVANTAGE, LOG_LIKELIHOOD, ACTION = range(3)


class SurrogateFitter:
    """Adam on −mean(min(ρA, clip(ρ, 1 − ε, 1 + ε)·A)) − w·entropy, with the gradient clipped."""

    def __init__(
        self,
        mean: MLP,
        log_std: np.ndarray,
        clip: float,
        entropy_weight: float,
        max_gradient_norm: float,
    ) -> None:
        self._mean, self._log_std = mean, log_std
        # One vector, since the gradient is clipped as one: the mean's parameters, then log σ.
        size = len(mean.parameters) + len(log_std)
        self._parameters, self._gradient = aligned_zeros(size), aligned_zeros(size)
        self.adam = Adam(self._parameters, learning_rate=0)
        self._options = float(clip), float(entropy_weight), float(max_gradient_norm)
        self._gathered = aligned_zeros(mean.block, mean.sizes[0])

    def fit(
        self,
        inputs: np.ndarray,
        table: np.ndarray,
        order: np.ndarray,
        batch_size: int,
        learning_rate: float,
    ) -> None:
        """Take a step on each `batch_size` rows of `order`. Log-likelihoods omit their constant."""
        net, parameters, state = self._mean, self._parameters, self.adam.state
        np.concatenate([net.parameters, self._log_std], out=parameters)
        _fit(
            (parameters, net.sizes, net.relu, net.masked_weights),
            (inputs, table, order, batch_size),
            (self._gathered, net.tape, net.deltas, *net.vectors[:2], self._gradient),
            (*state[:3], float(learning_rate), *state[4:]),
            *self._options,
        )
        net.parameters[:], self._log_std[:] = np.split(parameters, [len(net.parameters)])


@vectorised
def _fit(
    network: tuple[np.ndarray, np.ndarray, bool, np.ndarray],
    data: tuple[np.ndarray, np.ndarray, np.ndarray, int],
    scratch: tuple[np.ndarray, ...],
    adam: AdamState,
    clip: float,
    entropy_weight: float,
    max_gradient_norm: float,
) -> None:
    parameters, sizes, relu, masked_weights = network
    inputs, table, order, batch_size = data
    gathered, tape, deltas, transposed, part, gradient = scratch
    block, last, dimensions = len(gathered), len(sizes) - 2, sizes[-1]
    log_std = parameters[-dimensions:]
    by_mean, by_log_std = gradient[:-dimensions], gradient[-dimensions:]
    samples = np.empty((block, table.shape[1]), np.float32)
    for batch_start in range(0, len(order), batch_size):
        batch = order[batch_start : batch_start + batch_size]
        layers.transpose_weights(parameters, sizes, transposed)
        by_log_std[:] = -entropy_weight * len(batch) / dimensions
        for start in range(0, len(batch), block):
            chosen = batch[start : start + block]
            rows = gathered[: len(chosen)]
            _take_rows(table, chosen, samples)
            _take_rows(inputs, chosen, rows)
            means = layers.forward(parameters, sizes, relu, rows, tape)
            delta = layers.outputs_of(deltas, sizes, last, len(chosen))
            _surrogate_gradient(means, log_std, samples, clip, delta, by_log_std)
            layers.backward(transposed, sizes, relu, rows, tape, deltas, part if start else by_mean)
            if start:
                layers.add_to(part, by_mean)
        for weight in masked_weights:
            gradient[weight] = 0
        descend(parameters, gradient, len(batch), 0.0, max_gradient_norm, adam)


@vectorised
def _take_rows(source: np.ndarray, chosen: np.ndarray, rows: np.ndarray) -> None:
    for row in range(len(chosen)):
        taken = chosen[row]
        for column in range(rows.shape[1]):
            rows[row, column] = source[taken, column]


@vectorised
def _surrogate_gradient(
    means: np.ndarray,
    log_std: np.ndarray,
    samples: np.ndarray,
    clip: float,
    by_mean: np.ndarray,
    by_log_std: np.ndarray,
) -> None:
    """From z = (a − μ)/σ, ∂logπ/∂μ = z/σ and ∂logπ/∂logσ = z² − 1. It adds to `by_log_std`."""
    inverse_std, log_volume = np.exp(-log_std), log_std.sum()
    for row in range(len(means)):
        log_ratio = -log_volume - samples[row, LOG_LIKELIHOOD]
        for i in range(len(log_std)):
            by_mean[row, i] = z = (samples[row, ACTION + i] - means[row, i]) * inverse_std[i]
            log_ratio -= z * z / 2
        ratio, advantage = np.exp(log_ratio), samples[row, ADVANTAGE]
        clipped = ratio > 1 + clip if advantage > 0 else ratio < 1 - clip
        weight = 0.0 if clipped else -ratio * advantage
        for i in range(len(log_std)):
            z = by_mean[row, i]
            by_log_std[i] += weight * (z * z - 1)
            by_mean[row, i] = weight * z * inverse_std[i]
