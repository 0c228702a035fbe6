"""How well S2C's forecasts match what then happened."""

from typing import Any

import numpy as np

BIN_EDGES = (0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8)


def frequency_loss(class_counts: np.ndarray) -> float:
    """The cross-entropy of the best forecast that ignores the state."""
    frequencies = class_counts[class_counts > 0] / class_counts.sum()
    return float(frequencies @ np.log(1 / frequencies))


class Calibration:
    """One class means "safe", so the rest sum to the chance of a cost within the horizon."""

    def __init__(self, safe_class: int = -1) -> None:
        self._safe_class = safe_class
        self._rows: list[np.ndarray] = []

    def add(self, probabilities: np.ndarray, classes: np.ndarray) -> None:
        losses = -np.log(probabilities[np.arange(len(classes)), classes])
        safe = self._safe_class % probabilities.shape[1]
        self._rows.append(np.array([1 - probabilities[:, safe], classes != safe, losses, classes]))

    def summary(self) -> dict[str, Any]:
        forecasts, unsafe, losses, classes = np.hstack(self._rows)
        if not len(losses):
            return {"loss": None, "frequency_loss": None, "calibration_error": None, "bins": []}
        groups = np.digitize(forecasts, BIN_EDGES)
        bins = [
            {
                "forecast": float(forecasts[chosen].mean()),
                "observed": float(unsafe[chosen].mean()),
                "states": int(chosen.sum()),
            }
            for chosen in (groups == group for group in np.unique(groups))
        ]
        error = sum(b["states"] * abs(b["forecast"] - b["observed"]) for b in bins) / len(losses)
        baseline = frequency_loss(np.bincount(classes.astype(np.int64)))
        return {
            "loss": float(losses.mean()),
            "frequency_loss": baseline,
            "calibration_error": error,
            "bins": bins,
        }
