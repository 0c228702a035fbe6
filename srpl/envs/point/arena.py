"""What a Point arena holds, and how much room each thing in it takes. This loads no simulator."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import ValidationError

from srpl.config.arena import STOCK_ARENAS, ArenaSettings
from srpl.core.errors import UserError

ROBOT_KEEPOUT = 0.4
BUTTON_GOAL_KEEPOUT = 0.4
# Safety-Gymnasium's keep-out radius, the size that it is for, and an object's reach for each
# unit of size. A resized object keeps the same clearance, so no gremlin's circle meets a button.
KEEPOUTS = {
    "goal": (0.305, 0.3, 1.0),
    "hazard": (0.18, 0.2, 1.0),
    "vase": (0.15, 0.1, 2**0.5),
    "button": (0.2, 0.1, 1.0),
    "gremlin": (0.4, 0.1, 2**0.5),
}
MAX_CROWDING = 2.2  # both Button tasks have 2.09


class Arena(NamedTuple):
    """A Goal arena has vases. A Button arena has buttons and gremlins."""

    extent: float
    hazards: int
    hazard_size: float
    vases: int = 0
    vase_size: float = 0.0
    goal_size: float = 0.0
    buttons: int = 0
    button_size: float = 0.0
    gremlins: int = 0
    gremlin_size: float = 0.0
    vases_cost: bool = False

    @property
    def boxes(self) -> int:
        return self.vases + self.gremlins

    @property
    def box_size(self) -> float:
        return self.gremlin_size if self.buttons else self.vase_size

    @property
    def goal_radius(self) -> float:
        """On a Button task the goal only marks a button."""
        return 2 * self.button_size if self.buttons else self.goal_size

    def keepout(self, kind: str) -> float:
        radius, size, reach = KEEPOUTS[kind]
        return radius + reach * (getattr(self, f"{kind}_size") - size)

    def keepouts(self) -> list[float]:
        """In the order of placing. The goal's first place is never used, but it takes up room."""
        return [
            ROBOT_KEEPOUT,
            *[self.keepout("button")] * self.buttons,
            BUTTON_GOAL_KEEPOUT if self.buttons else self.keepout("goal"),
            *[self.keepout("hazard")] * self.hazards,
            *[self.keepout("vase")] * self.vases,
            *[self.keepout("gremlin")] * self.gremlins,
        ]

    def crowding(self) -> float:
        """The area that all the others deny to the widest object, over the arena's."""
        robot, *objects = self.keepouts()
        *others, widest = sorted(objects)
        denied = sum(math.pi * (widest + keepout) ** 2 for keepout in (robot, *others))
        return denied / (2 * self.extent) ** 2


def arena_of(task: str, options: Mapping[str, Any] | None = None) -> Arena:
    """A task's arena, with some of its counts and sizes replaced. Raises UserError."""
    stock = STOCK_ARENAS[task]
    for key, value in (options or {}).items():
        if key not in stock:
            raise UserError(f"{task} has no option {key!r}")
        if value is None:
            raise UserError(f"{key} needs a value")
    try:
        checked = ArenaSettings.model_validate({**stock, **(options or {})})
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ").lower()
        raise UserError(f"{first['loc'][0]}={first['input']} is not valid: {reason}") from None
    arena = Arena(**checked.model_dump(exclude_none=True), vases_cost=task == "PointGoal2")
    if arena.crowding() > MAX_CROWDING:
        needed = math.ceil(100 * arena.extent * math.sqrt(arena.crowding() / MAX_CROWDING)) / 100
        raise UserError(
            f"{task}'s objects do not fit in extent={arena.extent}: they need {needed}. "
            "Choose fewer or smaller objects, or a larger extent, up to 3"
        )
    return arena
