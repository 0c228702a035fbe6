"""A diagonal Gaussian policy whose log σ is learned and does not depend on the state."""

from collections.abc import Callable

import numpy as np

from srpl.nets.mlp import MLP


class GaussianPolicy:
    """Steps and gradients are flat vectors: log σ, then the mean network's parameters."""

    def __init__(self, mean: MLP) -> None:
        self.mean = mean
        self.log_std = np.zeros(mean.sizes[-1], np.float32)

    @property
    def parameters(self) -> np.ndarray:
        return np.concatenate([self.log_std, self.mean.parameters])

    @parameters.setter
    def parameters(self, values: np.ndarray) -> None:
        self.log_std[:], self.mean.parameters[:] = np.split(values, [len(self.log_std)])

    def behaviour(self) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """From inputs and standard normal noise to actions, until σ next changes."""
        std = np.exp(self.log_std)
        return lambda inputs, noise: self.mean(inputs) + std * noise

    def likelihood_ratios(
        self, actions: np.ndarray, inputs: np.ndarray, other_inputs: np.ndarray
    ) -> np.ndarray:
        """π(a | inputs) / π(a | other inputs), for each row."""
        precision = np.exp(-2 * self.log_std.astype(np.float64))
        own, other = ((actions - self.mean(x)) ** 2 @ precision for x in (inputs, other_inputs))
        return np.exp((other - own) / 2)

    def arrays(self) -> dict[str, np.ndarray]:
        return {"log_std": self.log_std, **self.mean.arrays()}
