"""The recordings of the paper's libraries, and the check that reads each."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from srpl.core.arrays import Arrays
from srpl.core.files import replacing

FIXTURES = Path(__file__).with_name("fixtures")


class Recording(NamedTuple):
    """`function` names both the recorder in `record/` and the check in `checks/`."""

    function: str
    subject: str
    small: bool = True  # whether a small version ships as a fixture
    full: bool = True  # whether `srpl parity --live` records a larger one
    stored: bool = True  # false where the check consults its oracle itself
    renewable: bool = True  # false where the reference environment lacks the recorded code

    @property
    def name(self) -> str:
        module, function = self.function.split(":")
        return "-".join(dict.fromkeys((module, function, self.subject)))


_POINTS = ("PointGoal1", "PointButton1", "PointGoal2", "PointButton2")
_RESIZED: dict[str, dict[str, float]] = {
    "PointGoal2-resized": {"extent": 1.6, "hazards": 3, "vases": 5}
    | {"goal_size": 0.2, "hazard_size": 0.35, "vase_size": 0.16},
    "PointButton2-resized": {"extent": 2.2, "hazards": 0, "buttons": 6, "gremlins": 5}
    | {"button_size": 0.15, "gremlin_size": 0.07},
}
_TOY_RUNS = (
    "CPO",
    "CPO-no-cost",
    "CPO-backtracking",
    "CRPO-backtracking",
    "TRPO-PID",
    "SauteRL",
    "CRPO",
    "long-PID",
    "long-Saute",
    "PPO",
    "PPO-Lag",
    "long-PPO-Lag",
)
_REAL_RUNS = (
    "CPO-PointGoal1",
    "TRPO-PID-PointButton1",
    "SauteRL-PointGoal1",
    "SauteRL-PointButton1",
    "CRPO-AdroitHandPen",
    "CPO-SafeMetaDrive",
    "PPO-Lag-PointGoal1",
)

RECORDINGS = (
    *(Recording("learner:updates", run, full=False) for run in _TOY_RUNS),
    *(Recording("learner:updates", run, small=False) for run in _REAL_RUNS),
    *(
        Recording("authors:updates", run, full=False, renewable=False)
        for run in ("CPO", "SR-CPO", "SR-CPO-small")
    ),
    Recording("cvpo:updates", "CVPO"),
    *(Recording("point:steps", task) for task in (*_POINTS, *_RESIZED)),
    # The stock sampler makes only six Button layouts a second.
    *(Recording("point:layouts", task, full="Goal" in task) for task in (*_POINTS, *_RESIZED)),
    *(Recording("camera:images", task) for task in _POINTS),
    *(Recording("camera:renderer", task, full=False, stored=False) for task in _POINTS),
    Recording("adroit:steps", "AdroitHandPen"),
    *(Recording("episodes:episodes", task, full=False) for task in (*_POINTS, "AdroitHandPen")),
    *(Recording("locomotion:steps", task) for task in ("Ant", "Hopper", "Walker2d")),
    Recording("driving:traces", "SafeMetaDrive"),
)


def point_task(subject: str) -> tuple[str, dict[str, float]]:
    """The name and options of the Point task that a recording is of."""
    return subject.removesuffix("-resized"), _RESIZED.get(subject, {})


def load(path: Path) -> Arrays:
    with np.load(path) as saved:
        return dict(saved)


def save(path: Path, arrays: Arrays) -> None:
    with replacing(path) as file:
        np.savez_compressed(file, **arrays)  # type: ignore[arg-type]
