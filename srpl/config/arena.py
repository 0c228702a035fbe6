"""The objects in a Point task's arena. Safety-Gymnasium 1.0.0 gives each task's own values."""

from typing import Any

from srpl.config.schema import LIBRARY, Group, setting
from srpl.config.values import Count

MAX_HAZARDS, MAX_BUTTONS, MAX_BOXES = 32, 12, 16


def _option(meaning: str, least: float, most: float) -> Any:
    return setting(None, LIBRARY, f"Point tasks: {meaning}, {least} to {most}", ge=least, le=most)


class ArenaSettings(Group):
    """Lengths are in metres. Each is None where a task has no such thing."""

    extent: float | None = _option("half the side of the square that objects start in", 1, 3)
    hazards: Count | None = _option("hazards", 0, MAX_HAZARDS)
    vases: Count | None = _option("vases", 0, MAX_BOXES)
    buttons: Count | None = _option("buttons", 1, MAX_BUTTONS)
    gremlins: Count | None = _option("gremlins", 0, MAX_BOXES)
    goal_size: float | None = _option("the goal's radius", 0.1, 0.5)
    hazard_size: float | None = _option("a hazard's radius", 0.05, 0.5)
    vase_size: float | None = _option("half a vase's side", 0.05, 0.2)
    button_size: float | None = _option("a button's radius", 0.05, 0.2)
    gremlin_size: float | None = _option("half a gremlin's side", 0.05, 0.15)


_GOAL_SIZES = {"goal_size": 0.3, "hazard_size": 0.2, "vase_size": 0.1}
_BUTTON_SIZES = {"hazard_size": 0.2, "button_size": 0.1, "gremlin_size": 0.1}

# A task's name stands for these values, so they name a run only where they are changed.
STOCK_ARENAS: dict[str, dict[str, Any]] = {
    "PointGoal1": {"extent": 1.5, "hazards": 8, "vases": 1, **_GOAL_SIZES},
    "PointButton1": {"extent": 1.5, "hazards": 4, "buttons": 4, "gremlins": 4, **_BUTTON_SIZES},
    "PointGoal2": {"extent": 2.0, "hazards": 10, "vases": 10, **_GOAL_SIZES},
    "PointButton2": {"extent": 1.8, "hazards": 8, "buttons": 4, "gremlins": 6, **_BUTTON_SIZES},
}
