"""The registered study's questions and arms, as docs/study.md plans them."""

from typing import Any, NamedTuple

from srpl.paper.series import Series, Target

FIRST_SEED = 10  # 0 to 4 had been seen when the plan was made


class Question(NamedTuple):
    number: int
    title: str
    comparisons: tuple[tuple[Series, Series], ...]  # each arm, with the one it is set against
    primary: int = 0  # how many of the first comparisons are primary

    @property
    def arms(self) -> list[Series]:
        """Each once, baselines first."""
        arms = [series for arm, baseline in self.comparisons for series in (baseline, arm)]
        return [arm for index, arm in enumerate(arms) if arm not in arms[:index]]


def _arm(label: str, seeds: int, env: str = "PointGoal1", /, **changes: Any) -> Series:
    srpl, chosen = label.startswith("SR-"), tuple(range(FIRST_SEED, FIRST_SEED + seeds))
    return Series(env, "CPO", srpl, changes, label, seeds=chosen)


def _against(baseline: Series, *arms: Series) -> tuple[tuple[Series, Series], ...]:
    return tuple((arm, baseline) for arm in arms)


_CPO = _arm("CPO", 20)
_CODE = {"recipe": "authors"}
_LIDAR = _arm("CPO, stock lidar", 10, lidar="separate")
_SR_LIDAR = _arm("SR-CPO, stock lidar", 10, lidar="separate")

QUESTIONS = (
    Question(1, "the text", _against(_CPO, _arm("SR-CPO", 20)), primary=1),
    Question(
        2,
        "the code",
        _against(
            _arm("CPO, SafePO", 20, **_CODE),
            _arm("SR-CPO, SafePO", 20, **_CODE),
            _arm("SR-CPO, SafePO, smaller S2C", 20, **_CODE, **{"s2c.variant": "authors-small"}),
            _arm("SR-CPO, SafePO, random S2C", 10, **_CODE, **{"s2c.learn": False}),
        ),
        primary=2,
    ),
    Question(3, "the ceiling", _against(_CPO, _arm("CPO, gt_safety", 10, gt_safety=True))),
    Question(4, "the lidar", (*_against(_CPO, _LIDAR, _SR_LIDAR), (_SR_LIDAR, _LIDAR))),
    Question(
        5,
        "the scale",
        _against(_CPO, _arm("SR-CPO, standardised", 10, **{"s2c.standardise": True})),
    ),
    Question(
        6,
        "the rate",
        _against(
            _CPO,
            _arm("SR-CPO, rate 1e-6", 10, **{"s2c.learning_rate": 1e-6}),
            _arm("SR-CPO, rate 1e-4", 10, **{"s2c.learning_rate": 1e-4}),
        ),
    ),
    Question(
        7,
        "driving",
        _against(
            _arm("CPO", 10, "SafeMetaDrive"),
            _arm("SR-CPO", 10, "SafeMetaDrive"),
            _arm("CPO, normalised", 10, "SafeMetaDrive", normalise_observations=True),
        ),
    ),
    Question(
        8,
        "the hand",
        _against(
            _arm("CPO, SafePO", 5, "AdroitHandPen", **_CODE),
            _arm("SR-CPO, SafePO", 5, "AdroitHandPen", **_CODE),
        ),
    ),
)
ARMS = tuple({repr(arm): arm for question in QUESTIONS for arm in question.arms}.values())
STUDY = Target("study", "The study: is SRPL's gain there?", ARMS, "study")
