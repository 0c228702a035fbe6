"""OmniSafe's running z-score: each batch is absorbed first, then normalised."""

import numpy as np

from srpl.core.compiled import vectorised

MIN_DEVIATION = 0.01
CLIP = 5.0


class Normaliser:
    def __init__(self, size: int) -> None:
        self.count = np.zeros(1, np.int64)
        self.moments = np.zeros((2, size))  # the mean, and the summed squared deviations from it

    def __call__(self, values: np.ndarray, learn: bool = True) -> np.ndarray:
        """Normalise rows of float64 into float32. `learn=False` leaves the statistics alone."""
        normalised = np.empty(values.shape, np.float32)
        _normalise(self.count, self.moments, values, learn, normalised)
        return normalised

    def arrays(self) -> dict[str, np.ndarray]:
        return {"count": self.count, "moments": self.moments}


@vectorised
def _normalise(
    count: np.ndarray, moments: np.ndarray, values: np.ndarray, learn: bool, out: np.ndarray
) -> None:
    mean, squares = moments[0], moments[1]
    for row in range(len(values) if learn else 0):
        count[0] += 1
        weight = 1 / count[0]
        for i in range(len(mean)):
            deviation = values[row, i] - mean[i]
            mean[i] += deviation * weight
            squares[i] += deviation * (values[row, i] - mean[i])
    if count[0] <= 1:
        for row in range(len(values)):
            for i in range(len(mean)):
                out[row, i] = values[row, i]
        return
    scale = np.empty(len(mean))
    for i in range(len(mean)):
        deviation = np.sqrt(squares[i] * (1 / (count[0] - 1)))
        scale[i] = 1 / (MIN_DEVIATION if deviation < MIN_DEVIATION else deviation)
    for row in range(len(values)):
        for i in range(len(mean)):
            score = (values[row, i] - mean[i]) * scale[i]
            score = CLIP if score > CLIP else score
            out[row, i] = -CLIP if score < -CLIP else score
