"""What S2C knows, and how much a network depends on its output."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from srpl.config.s2c import S2CSettings
from srpl.s2c.calibration import Calibration
from srpl.s2c.labels import DROPPED, classes_of, safest_class, steps_to_cost


def knowledge(
    settings: S2CSettings, episodes: Sequence[tuple[np.ndarray, np.ndarray]]
) -> dict[str, Any]:
    """Score forecasts on episodes that S2C has not seen.

    Each episode is S2C's class probabilities before every action, and the costs of those actions.
    The losses and the calibration use the run's own labels. The AUC is always for one event, a
    cost within the horizon, so that variants can be compared.
    """
    safe = safest_class(settings)
    calibration, risks, events = Calibration(safe), [], []
    for forecasts, costs in episodes:
        classes, labelled = classes_of(costs, settings), forecasts
        if settings.states == "after":
            classes, labelled = classes[:-1], forecasts[1:]
        calibration.add(labelled[classes != DROPPED], classes[classes != DROPPED])
        if settings.far_states == "dropped":  # no class means safe, so rank by the expected one
            risks.append(-forecasts @ np.arange(forecasts.shape[1]))
        else:
            risks.append(np.delete(forecasts, safe, axis=1).sum(axis=1, dtype=np.float64))
        events.append(steps_to_cost(costs, settings.horizon + 1) <= settings.horizon)
    summary, unsafe = calibration.summary(), np.concatenate(events)
    if settings.far_states != "last":
        summary["event"] = f"a class other than {safe}"  # what the calibration is then about
    constant = summary["frequency_loss"]
    return summary | {
        "loss_saved": 1 - summary["loss"] / constant if constant else None,
        "auc": auc(np.concatenate(risks), unsafe),
        "unsafe_share": float(unsafe.mean()),
    }


def auc(scores: np.ndarray, events: np.ndarray) -> float | None:
    """The chance that a state with the event scores above one without; a tie counts half."""
    positive, negative = scores[events], np.sort(scores[~events])
    if not len(positive) or not len(negative):
        return None
    below = np.searchsorted(negative, positive, "left") + np.searchsorted(
        negative, positive, "right"
    )
    return float(below.mean() / (2 * len(negative)))


def reliance(outputs: np.ndarray, shuffled: np.ndarray) -> float:
    """The mean squared change in a network's outputs, over twice their variance across states.

    `shuffled` are its outputs with some features shuffled across states. That gives 0 if it
    ignores them, and 1 if nothing else counts.
    """
    outputs = outputs.astype(np.float64)
    variance = outputs.var(axis=0).sum()
    return float(((shuffled - outputs) ** 2).mean(axis=0).sum() / (2 * variance) if variance else 0)
