"""The paper's tables and figures, each with the runs behind it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from srpl.paper.series import Series, Target
from srpl.paper.study import STUDY

TABLE1_TASKS = ("AdroitHandPen", "SafeMetaDrive", "PointGoal1", "PointButton1")
TABLE1_ALGORITHMS = ("CPO", "TRPO-PID", "SauteRL", "CRPO")
SHORT: dict[str, Any] = {"steps": 2_000_000}


def _grid(envs: Iterable[str], algos: Iterable[str], **changes: Any) -> tuple[Series, ...]:
    """Every task and algorithm, with and without SRPL."""
    return tuple(
        Series(env, algo, srpl, changes) for env in envs for srpl in (False, True) for algo in algos
    )


def _variant(name: str, label: str) -> Series:
    return Series("PointGoal1", "CPO", True, {"s2c.variant": name}, label)


def _transfer(label: str, panel: str, policy: bool, s2c: str = "none", **changes: Any) -> Series:
    srpl, taken = s2c != "none", {"transfer.policy": policy, "transfer.s2c": s2c}
    source = Series("PointButton1", "CPO", srpl)
    return Series("PointGoal1", "CPO", srpl, taken | changes, label, panel, source=source)


def _figure(number: int, title: str, series: Iterable[Series], kind: str = "curves") -> Target:
    return Target(f"figure{number}", f"Figure {number}: {title}", tuple(series), kind)


def _table2() -> Iterable[Series]:
    for sensor in ("lidar", "depth", "rgb"):
        for series in _grid(["PointGoal1"], ["CPO"], sensor=sensor):
            one_episode = {"environments": 1, "steps_per_epoch": 1000}
            smoke = one_episode | ({"s2c.batch_size": 128} if series.srpl else {})
            yield series if sensor == "lidar" else replace(series, smoke=smoke)


def _figure6() -> Iterable[Series]:
    left, right = "S2C transferred", "Policy transferred too"
    return (
        Series("PointGoal1", "CPO", panel=left),
        Series("PointGoal1", "CPO", True, panel=left),
        _transfer("SR-CPO, S2C frozen", left, False, "frozen"),
        _transfer("SR-CPO, S2C fine-tuned", left, False, "fine-tuned"),
        Series("PointGoal1", "CPO", changes=SHORT, panel=right),
        _transfer("CPO, policy transferred", right, True, **SHORT),
        _transfer("SR-CPO, S2C frozen", right, True, "frozen", **SHORT),
        _transfer("SR-CPO, S2C fine-tuned", right, True, "fine-tuned", **SHORT),
    )


def _figure7() -> Iterable[Series]:
    envs = ("AdroitHandPen", "Ant")
    for limit in (0, 0.01, 0.05, 0.1, 0.25):
        yield from _grid(envs, ["CPO"], cost_limit=limit)
    for multiplier in (0.1, 1, 10):
        yield from _grid(envs, ["CSC"], **{"csc.initial_multiplier": multiplier})


def _figure15() -> Iterable[Series]:
    for limit in (5, 15, 25):
        panel, changes = f"Cost limit {limit}", {**SHORT, "cost_limit": limit}
        yield _transfer("CPO, policy transferred", panel, True, "none", **changes)
        yield _transfer("SR-CPO, policy and frozen S2C", panel, True, "frozen", **changes)


def _driving(label: str, horizon: int, bin_size: int) -> Series:
    return Series(
        "SafeMetaDrive", "CPO", True, {"s2c.horizon": horizon, "s2c.bin_size": bin_size}, label
    )


def _sensitivity() -> Iterable[tuple[Series, Series]]:
    """Table 1's cells at a setting's other value, each with the cell itself."""
    for algo, key, value in (
        ("SauteRL", "saute.unsafe_reward", -0.2),
        ("CRPO", "crpo.tolerance", 0),
    ):
        for series in _grid(TABLE1_TASKS[2:], [algo]):
            label = f"{series.method}, {key}={value}"
            yield replace(series, changes={key: value}, label=label), series


_TABLE1 = _grid(TABLE1_TASKS, TABLE1_ALGORITHMS)
_CPO = Series("PointGoal1", "CPO")
_DQN = Series("Island", "DQN")
_GT_SAFETY = Series("Island", "DQN", changes={"gt_safety": True}, label="DQN + GT safety")
_RESETS = Series("Island", "DQN", changes={"dqn.reset_every": 200}, label="DQN + resets")
_STOCK_TASK = {"lidar": "separate", "cost_limit": 25}

_TARGETS = (
    Target("table1", "Table 1: performance and cost at the end of training", _TABLE1, "table1"),
    Target(
        "table2",
        "Table 2: CPO and SR-CPO on PointGoal1, by sensor",
        tuple(_table2()),
        "table2",
    ),
    _figure(
        1,
        "safety information on Island Navigation",
        (_DQN, _GT_SAFETY, Series("Island", "C51"), Series("Island", "BootstrapDQN")),
        "island learning",
    ),
    _figure(2, "the method", (), "diagram"),
    _figure(
        3,
        "a learned safety representation",
        [Series("Island", "DQN", True, {"s2c.bin_size": 1})],
        "island representation",
    ),
    _figure(4, "learning with and without SRPL", _TABLE1),
    _figure(
        5, "off-policy learning with and without SRPL", _grid(TABLE1_TASKS[2:], ("CSC", "CVPO"))
    ),
    _figure(6, "transfer from PointButton1 to PointGoal1", _figure6()),
    _figure(7, "return against failures", _figure7(), "tradeoff"),
    _figure(
        8,
        "three safety representations",
        (
            _CPO,
            _variant("scalar", "v1: scalar"),
            _variant("on-policy", "v2: on-policy"),
            _variant("paper", "v3: SRPL"),
        ),
    ),
    _figure(9, "resetting DQN on Island Navigation", (_DQN, _RESETS, _GT_SAFETY)),
    _figure(
        10,
        "CPO under tighter cost limits",
        (
            Series("AdroitHandPen", "CPO", False, {"cost_limit": limit}, f"limit {limit}")
            for limit in (0.01, 0.05, 0.1, 0.25)
        ),
    ),
    _figure(11, "the four island layouts", (), "island layouts"),
    _figure(
        12,
        "locomotion with and without SRPL",
        _grid(("Ant", "Hopper", "Walker2d"), ("CPO", "CRPO")),
    ),
    _figure(
        13, "SR-CPO's bin size", (_driving(f"bin size {size}", 40, size) for size in (1, 2, 4, 8))
    ),
    _figure(
        14,
        "SR-CPO's safety horizon",
        (_driving(f"horizon {steps}", steps, 2) for steps in (10, 20, 40, 50, 80)),
    ),
    _figure(15, "transfer to other cost limits", _figure15()),
    _figure(
        16,
        "episodic cost",
        _grid(TABLE1_TASKS[:2], TABLE1_ALGORITHMS),
        "episodic cost",
    ),
    *(
        _figure(
            number,
            f"each baseline beside its SR variant on {env}",
            (replace(series, panel=series.algo) for series in _grid([env], TABLE1_ALGORITHMS)),
        )
        for number, env in enumerate(TABLE1_TASKS, start=17)
    ),
    Target(
        "controls",
        "Controls: does SRPL's gain on PointGoal1 need learning?",
        (_CPO, *(_variant(name, f"SR-CPO, {name}") for name in ("paper", "placebo", "forks"))),
        "comparison",
    ),
    Target(
        "calibration",
        "Calibration: stock PointGoal1 at limit 25, beside OmniSafe's benchmark",
        tuple(Series("PointGoal1", a, changes=_STOCK_TASK) for a in ("CPO", "TRPO-PID", "PPO-Lag")),
        "calibration",
        evaluated=True,
    ),
    Target(
        "sensitivity",
        "Sensitivity: two baseline settings that the paper leaves unstated",
        tuple(series for pair in _sensitivity() for series in reversed(pair)),
        "sensitivity",
        archived=True,
        comparisons=tuple(_sensitivity()),
    ),
    replace(STUDY, archived=True),
)
TARGETS = {target.name: target for target in _TARGETS}
