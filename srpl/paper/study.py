"""The registered study's arms, as docs/study.md plans them."""

from typing import Any

from srpl.paper.series import Series, Target


def _arm(label: str, srpl: bool, seeds: int, env: str = "PointGoal1", /, **changes: Any) -> Series:
    return Series(env, "CPO", srpl, changes, label, seeds=tuple(range(10, 10 + seeds)))


ARMS = (
    _arm("CPO", False, 20),
    _arm("SR-CPO", True, 20),
    _arm("CPO, stock lidar", False, 10, lidar="separate"),
    _arm("SR-CPO, stock lidar", True, 10, lidar="separate"),
    _arm("SR-CPO, rate 1e-6", True, 10, **{"s2c.learning_rate": 1e-6}),
    _arm("SR-CPO, rate 1e-4", True, 10, **{"s2c.learning_rate": 1e-4}),
    _arm("CPO", False, 10, "SafeMetaDrive"),
    _arm("SR-CPO", True, 10, "SafeMetaDrive"),
    _arm("CPO, normalised", False, 10, "SafeMetaDrive", normalise_observations=True),
)
STUDY = Target("study", "The study: is SRPL's gain there?", ARMS, "comparison")
