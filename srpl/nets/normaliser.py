"""Running z-scores: each batch is absorbed first, then normalised."""

import numpy as np

from srpl.core.compiled import vectorised

MIN_DEVIATION = 0.01
CLIP = 5.0
PRIOR_COUNT = 1e-4


class Normaliser:
    """OmniSafe's: a sample variance, a floor on the deviation, and a clip."""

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


class UnclippedNormaliser(Normaliser):
    """Gymnasium's: a population variance, from mean 0 and variance 1 with a weight of 10⁻⁴."""

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.moments[1] = PRIOR_COUNT

    def __call__(self, values: np.ndarray, learn: bool = True) -> np.ndarray:
        normalised = np.empty(values.shape, np.float32)
        _normalise_unclipped(self.count, self.moments, values, learn, normalised)
        return normalised


# By the value of `loop.normaliser`.
NORMALISERS = {"clipped": Normaliser, "unclipped": UnclippedNormaliser}


@vectorised
def _absorb(count: np.ndarray, moments: np.ndarray, values: np.ndarray, prior: float) -> None:
    mean, squares = moments[0], moments[1]
    for row in range(len(values)):
        count[0] += 1
        weight = 1 / (count[0] + prior)
        for i in range(len(mean)):
            deviation = values[row, i] - mean[i]
            mean[i] += deviation * weight
            squares[i] += deviation * (values[row, i] - mean[i])


@vectorised
def _normalise_unclipped(
    count: np.ndarray, moments: np.ndarray, values: np.ndarray, learn: bool, out: np.ndarray
) -> None:
    if learn:
        _absorb(count, moments, values, PRIOR_COUNT)
    scale = 1 / np.sqrt(moments[1] / (count[0] + PRIOR_COUNT) + 1e-8)
    for row in range(len(values)):
        for i in range(len(scale)):
            out[row, i] = (values[row, i] - moments[0, i]) * scale[i]


@vectorised
def _normalise(
    count: np.ndarray, moments: np.ndarray, values: np.ndarray, learn: bool, out: np.ndarray
) -> None:
    if learn:
        _absorb(count, moments, values, 0.0)
    mean, squares = moments[0], moments[1]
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
