"""Adam, with PyTorch's defaults, on a flat float32 vector."""

import math

import numpy as np

from srpl.core.compiled import vectorised
from srpl.nets.mlp import aligned_zeros

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
# Weights that only decay would reach subnormal numbers, on which some CPUs are very slow.
NEGLIGIBLE = 1e-18

AdamState = tuple[np.ndarray, np.ndarray, np.ndarray, float, float]


class Adam:
    def __init__(
        self, parameters: np.ndarray, learning_rate: float, epsilon: float = EPSILON
    ) -> None:
        self._parameters = parameters
        first_moment, second_moment = (aligned_zeros(len(parameters)) for _ in range(2))
        steps = np.zeros(1, np.int64)
        self.state = first_moment, second_moment, steps, float(learning_rate), float(epsilon)

    def step(self, gradient: np.ndarray) -> None:
        adam_step(self._parameters, gradient.astype(np.float32, copy=False), 1.0, self.state)

    def arrays(self) -> dict[str, np.ndarray]:
        return dict(zip(("first_moment", "second_moment", "steps"), self.state[:3], strict=True))


@vectorised
def adam_step(parameters: np.ndarray, gradient: np.ndarray, scale: float, state: AdamState) -> None:
    first_moment, second_moment, steps, learning_rate, epsilon = state
    steps[0] += 1
    step = steps[0]
    f32 = np.float32
    rate = f32(learning_rate / (1 - BETA1**step))
    correction = f32(1 / math.sqrt(1 - BETA2**step))
    for i in range(len(parameters)):
        g = f32(scale) * gradient[i]
        g = f32(0) if abs(g) < f32(NEGLIGIBLE) else g
        first = f32(BETA1) * first_moment[i] + f32(1 - BETA1) * g
        second = f32(BETA2) * second_moment[i] + f32(1 - BETA2) * g * g
        first_moment[i] = f32(0) if abs(first) < f32(NEGLIGIBLE) else first
        second_moment[i] = f32(0) if second < f32(NEGLIGIBLE**2) else second
        parameters[i] -= rate * first / (np.sqrt(second) * correction + f32(epsilon))
