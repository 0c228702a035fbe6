"""Details of the on-policy loop in which OmniSafe and the first author's SafePO code differ."""

from typing import Annotated, Literal

from srpl.config.schema import LIBRARY, Group, setting
from srpl.config.values import AnyCase, Count, Flag


class LoopSettings(Group):
    normaliser: Annotated[Literal["clipped", "unclipped"], AnyCase] = setting(
        "clipped", LIBRARY, "`unclipped` has no ±5 clip or floor on σ, and a population variance"
    )
    final_observation: Annotated[Literal["normalised", "raw"], AnyCase] = setting(
        "normalised", LIBRARY, "`raw` bootstraps time limits from an observation not normalised"
    )
    epoch_resets: Flag = setting(
        True, LIBRARY, "`false` goes on from the resets that followed the last epoch's episodes"
    )
    extra_resets: Count = setting(
        0, LIBRARY, "Resets at start-up that only the normaliser sees", ge=0, le=100
    )
    last_cost: Flag = setting(True, LIBRARY, "`false` loses a cost on an episode's last step")
    cost_signal: Annotated[Literal["latest", "epoch-mean"], AnyCase] = setting(
        "latest", LIBRARY, "The constraint sees the recent episodes' cost, or its `epoch-mean`"
    )
    first_cost_signal: Flag = setting(
        True, LIBRARY, "`false` shows the constraint a cost of 0 in the first epoch"
    )
    advantage_std: Annotated[Literal["population", "sample"], AnyCase] = setting(
        "population", LIBRARY, "`sample` standardises reward advantages with n − 1"
    )
    critic_clip: Annotated[Literal["separate", "joint"], AnyCase] = setting(
        "separate", LIBRARY, "`joint` clips both critics' gradients by their combined norm"
    )
