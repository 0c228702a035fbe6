"""The targets, each with the groups of runs behind it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from srpl.names import lookup

TABLE1_TASKS = ("AdroitHandPen", "SafeMetaDrive", "PointGoal1", "PointButton1")
TABLE1_ALGORITHMS = ("CPO", "TRPO-PID", "SauteRL", "CRPO")


@dataclass(frozen=True)
class Series:
    """Runs that differ only in their seed: a table's cell or a figure's curve."""

    env: str
    algo: str
    srpl: bool = False
    changes: Mapping[str, Any] = field(default_factory=dict)
    label: str = ""  # in a legend, where the method's name is not enough
    panel: str = ""  # the title of its column in a figure, where that is not the task

    @property
    def name(self) -> str:
        return self.label or self.method

    @property
    def method(self) -> str:
        return f"SR-{self.algo}" if self.srpl else self.algo


@dataclass(frozen=True)
class Target:
    name: str
    title: str
    series: tuple[Series, ...]
    writer: str = "srpl.report.curves:write"  # the function that turns its runs into files
    evaluated: bool = False  # whether it needs each policy played with its mean action


_TABLE1 = tuple(
    Series(env, algo, srpl)
    for env in TABLE1_TASKS
    for srpl in (False, True)
    for algo in TABLE1_ALGORITHMS
)
_STOCK_TASK = {"lidar": "separate", "cost_limit": 25}

TARGETS = {
    target.name: target
    for target in (
        Target(
            "table1",
            "Table 1: performance and cost at the end of training",
            _TABLE1,
            "srpl.report.table1:write",
        ),
        Target("verdicts", "Verdicts", _TABLE1, "srpl.report.verdicts:write"),
        Target("figure4", "Figure 4: learning with and without SRPL", _TABLE1),
        Target(
            "figure16",
            "Figure 16: episodic cost on AdroitHandPen and SafeMetaDrive",
            tuple(series for series in _TABLE1 if not series.env.startswith("Point")),
            "srpl.report.curves:write_episodic_cost",
        ),
        *(
            Target(
                f"figure{number}",
                f"Figure {number}: each baseline beside its SR variant on {env}",
                tuple(
                    replace(series, panel=series.algo) for series in _TABLE1 if series.env == env
                ),
            )
            for number, env in enumerate(TABLE1_TASKS, start=17)
        ),
        Target(
            "calibration",
            "Calibration: stock PointGoal1 at limit 25, beside OmniSafe's benchmark",
            tuple(Series("PointGoal1", algo, changes=_STOCK_TASK) for algo in ("CPO", "TRPO-PID")),
            "srpl.report.calibration:write",
            evaluated=True,
        ),
    )
}


def find_targets(typed: str) -> list[Target]:
    name = lookup("target", typed, {name: name for name in (*TARGETS, "all")})
    return list(TARGETS.values()) if name == "all" else [TARGETS[name]]
