"""Reading the cost from a step of someone else's environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from srpl.core.errors import UserError

NO_COST = 'the task must report each step\'s cost in info["cost"]'


class CostError(UserError, ValueError):
    """One line on the command line, and an ordinary ValueError to a library's user."""


def as_cost(value: Any) -> float:
    """A number, a flag, or an array or tensor that holds just one."""
    if isinstance(value, float):
        return value
    values = np.asarray(value)
    if values.dtype.kind not in "biuf":
        raise CostError(f"a step's cost must be a number, not {value!r}")
    if values.size != 1:
        raise CostError(
            f"a step's cost must be one number, not {values.size}: combine them, as by their sum"
        )
    return float(values.item())


def cost_of(step: Sequence[Any]) -> float:
    """From Gymnasium's five values, or from Safety-Gymnasium's six, where it follows the reward."""
    if len(step) == 6:
        return as_cost(step[2])
    if len(step) != 5:
        raise CostError(
            f"step() must return Gymnasium's five values or Safety-Gymnasium's six, not {len(step)}"
        )
    if "cost" not in step[4]:
        raise CostError(NO_COST)
    return as_cost(step[4]["cost"])
