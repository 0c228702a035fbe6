"""Training a perceptron whose hidden units are each followed by a learned scale and shift."""

import numpy as np

from srpl.core.arrays import Arrays
from srpl.nets import layers
from srpl.nets.adam import EPSILON, Adam
from srpl.nets.fitting import Fitter
from srpl.nets.mlp import MLP, aligned_zeros

# Batch normalisation that is left in evaluation mode divides by √(1 + 10⁻⁵).
NORM = np.float32((1 + 1e-5) ** -0.5)


class AffineFitter(Fitter):
    """Adam on cross-entropy, for hidden layers that give scale·f(Wx + b)·NORM + shift.

    A scale and a shift are linear, so they fold into the next layer: W′ = NORM·diag(scale)·W and
    b′ = b + shiftᵀW. The network holds W′ and b′, and costs no more than a plain one. `factors`
    holds what Adam moves: every W and b, then each hidden layer's scales and its shifts.
    """

    def __init__(self, network: MLP, learning_rate: float, epsilon: float = EPSILON) -> None:
        super().__init__(network, learning_rate, classify=True)
        plain = len(network.parameters)
        self.factors = aligned_zeros(plain + 2 * sum(network.sizes[1:-1]))
        self._gradient = aligned_zeros(len(self.factors))
        self.adam = Adam(self.factors, learning_rate, epsilon)
        self.factors[:plain] = network.parameters
        for layer in range(1, len(network.sizes) - 1):
            self.factors_of(self.factors, layer)[2][:] = 1
        self.fold()

    def factors_of(self, vector: np.ndarray, layer: int) -> tuple[np.ndarray, ...]:
        """Views of a layer's W and b, and of the scale and shift on its inputs."""
        sizes = self.network.sizes
        start = len(self.network.parameters) + 2 * sum(sizes[1:layer])
        scale, shift = vector[start : start + 2 * sizes[layer]].reshape(2, -1)
        return *layers.layer_of(vector, sizes, layer), scale, shift

    def fold(self) -> None:
        """Bring the network up to date with `factors`."""
        network = self.network
        network.parameters[:] = self.factors[: len(network.parameters)]
        for layer in range(1, len(network.sizes) - 1):
            weights, biases = network.layer(layer)
            _, _, scale, shift = self.factors_of(self.factors, layer)
            biases += shift @ weights
            weights *= NORM * scale[:, None]

    def fit(
        self, inputs: np.ndarray, targets: np.ndarray, order: np.ndarray, batch_size: int
    ) -> float:
        loss, gradient = 0.0, self._gradient
        for start in range(0, len(order), batch_size):
            batch = order[start : start + batch_size]
            batch_loss, folded = self.summed_gradient(inputs, targets, batch)
            np.divide(folded, len(batch), out=gradient[: len(folded)])
            for layer in range(1, len(self.network.sizes) - 1):  # the chain rule through `fold`
                weights, _, scale, shift = self.factors_of(self.factors, layer)
                by_weights, by_biases, by_scale, by_shift = self.factors_of(gradient, layer)
                by_scale[:] = NORM * np.einsum("ij,ij->i", weights, by_weights)
                by_shift[:] = weights @ by_biases
                by_weights *= NORM * scale[:, None]
                by_weights += np.outer(shift, by_biases)
            self.adam.step(gradient)
            self.fold()
            loss += batch_loss
        return loss / len(order)

    def arrays(self) -> Arrays:
        return {"factors": self.factors}
