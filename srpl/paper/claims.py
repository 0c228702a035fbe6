"""The claims in the paper's text, in our words, as comparisons between series of runs."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from srpl.paper.published import published
from srpl.paper.series import Series
from srpl.paper.targets import TARGETS

# What a claim measures on each run. COST counts negatively, so that higher is always better.
PERFORMANCE, COST, SPEED = "performance", "cost", "area under the curve"
Q_LEVEL, Q_SEPARATION, PEAK_A, PEAK_B = "q_mean", "q_separation", "peak_a", "peak_b"
HALF_THE_PRIZE = 25  # where we draw the line between solving the island and failing to


class Contrast(NamedTuple):
    """A weighted sum of series' mean scores, which is positive where the claim holds."""

    label: str
    terms: tuple[tuple[float, Series], ...]
    offset: float = 0  # added to the sum
    curve: str = ""  # that it is a point of. One point alone says nothing about a curve


class Claim(NamedTuple):
    text: str
    target: str
    section: str  # of the paper
    score: str
    contrasts: tuple[Contrast, ...]
    relative: bool = False  # it is about ratios, so the sum is over each mean's logarithm
    margin: float = 0  # if it says that two series are alike: how far apart they may be


def _beats(better: Series, worse: Series) -> Contrast:
    shared = [
        f"{key}={value}"
        for key, value in better.changes.items()
        if key in ("cost_limit", "csc.initial_multiplier", "sensor")
        and worse.changes.get(key) == value
    ]
    place = ", ".join([better.panel or better.env, *shared])
    return Contrast(f"{place}: {better.name} against {worse.name}", ((1, better), (-1, worse)))


def _srpl_wins(series: Iterable[Series]) -> list[Contrast]:
    listed = list(series)
    return [
        _beats(better, worse)
        for better in listed
        for worse in listed
        if better.srpl > worse.srpl
        and (better.env, better.algo, better.changes) == (worse.env, worse.algo, worse.changes)
    ]


def _by_position(target: str, *pairs: tuple[int, int]) -> list[Contrast]:
    series = TARGETS[target].series
    return [_beats(series[better], series[worse]) for better, worse in pairs]


def _claims(
    target: str, section: str, contrasts: Iterable[Contrast], texts: dict[str, str], **rule: Any
) -> list[Claim]:
    listed = tuple(contrasts)
    return [Claim(text, target, section, score, listed, **rule) for score, text in texts.items()]


def _between(
    target: str, section: str, score: str, text: str, *pairs: tuple[int, int], **rule: Any
) -> list[Claim]:
    return _claims(target, section, _by_position(target, *pairs), {score: text}, **rule)


def _of_srpl(target: str, section: str, texts: dict[str, str]) -> list[Claim]:
    return _claims(target, section, _srpl_wins(TARGETS[target].series), texts)


def _island() -> Iterable[Claim]:
    dqn, _, *others = TARGETS["figure1"].series
    yield from _claims(
        "figure1",
        "3.1",
        _by_position("figure1", (1, 0)),
        {
            PERFORMANCE: "GT safety improves DQN's return",
            COST: "GT safety lowers DQN's failures",
            Q_SEPARATION: "With GT safety, Q-values better tell safe states from risky ones",
        },
    )
    for series, score, text in (
        *((s, PERFORMANCE, f"{s.name} fails to solve the island") for s in (dqn, *others)),
        (dqn, Q_LEVEL, "DQN's Q-values stay low"),
    ):
        label = f"Island: {HALF_THE_PRIZE}, half the goal's reward, against {series.name}"
        below = Contrast(label, ((-1, series),), HALF_THE_PRIZE)
        texts = {score: f"Without GT safety, {text} (a mean below {HALF_THE_PRIZE})"}
        yield from _claims("figure1", "3.1", [below], texts)
    (learner,) = TARGETS["figure3"].series
    for score, state, far in ((PEAK_A, "A", 3), (PEAK_B, "B", 1)):
        label = f"Island, state {state}: the chance of a cost at step {far} against any other step"
        text = f"At a distance of {far} from water, S2C's forecast peaks at {far}"
        yield from _claims("figure3", "3.2", [Contrast(label, ((1, learner),))], {score: text})


def _tradeoff() -> Iterable[Claim]:
    points = [
        point._replace(curve=f"{point.terms[0][1].env} {point.terms[0][1].algo}")
        for point in _srpl_wins(TARGETS["figure7"].series)
    ]
    texts = {
        PERFORMANCE: "Along the trade-off, SRPL earns more",
        COST: "Along the trade-off, SRPL fails less",
    }
    yield from _claims("figure7", "5.2", points, texts)
    # The paper says that limit 0 learns nothing, with or without SRPL.
    tight, loose = (
        [point for point in points if point.terms[0][1].changes.get("cost_limit") == limit]
        for limit in (0.01, 0.25)
    )
    growth = [
        Contrast(
            f"{one.terms[0][1].env}: SR-CPO's gain at limit 0.01 against its gain at 0.25",
            (*one.terms, *((-weight, series) for weight, series in other.terms)),
        )
        for one, other in zip(tight, loose, strict=True)
    ]
    text = "SRPL adds more return under a tighter limit"
    yield from _claims("figure7", "5.2", growth, {PERFORMANCE: text})


# As a published number is judged: within two of its sds.
_ALIKE = {m: 2 * published(1)["PointGoal1", "", m, "return"].sd for m in ("CPO", "SR-CPO")}


def _transfer() -> Iterable[Claim]:
    plain, untransferred, frozen, tuned, short, policy, both_frozen, both_tuned = range(8)
    over_cpo = (frozen, plain), (both_frozen, policy)
    tuning, further = (tuned, untransferred), (both_tuned, both_frozen)
    for score, text, *pairs in (
        (SPEED, "A transferred, frozen S2C model speeds up learning", *over_cpo),
        (COST, "A transferred, frozen S2C model meets the limit sooner", over_cpo[0]),
        (PERFORMANCE, "A new S2C model ends above a frozen one", (untransferred, frozen)),
        (COST, "A fine-tuned S2C model meets the limit sooner than a new one", tuning),
        (SPEED, "A transferred policy speeds up CPO", (policy, short)),
        (SPEED, "With a transferred policy, fine-tuning S2C speeds up learning", further),
        (COST, "With a transferred policy, fine-tuning S2C lowers cost", further),
    ):
        yield from _between("figure6", "5.3", score, text, *pairs)
    text = "A fine-tuned S2C model ends level with a new one"
    yield from _between("figure6", "5.3", PERFORMANCE, text, tuning, margin=_ALIKE["SR-CPO"])


def _cameras() -> Iterable[Claim]:
    series = TARGETS["table2"].series  # CPO, then SR-CPO, with lidar, depth and RGB
    texts = {
        PERFORMANCE: "With cameras, SRPL improves return",
        COST: "With cameras, SRPL costs less",
    }
    yield from _claims("table2", "6.2", _srpl_wins(series[2:]), texts)
    harder = [
        Contrast(f"PointGoal1, {lidar.name}: lidar against RGB", ((1, lidar), (-1, rgb)))
        for lidar, rgb in zip(series[:2], series[4:], strict=True)
    ]
    texts = {PERFORMANCE: "Cameras earn less than lidar", COST: "Cameras cost more than lidar"}
    yield from _claims("table2", "6.2", harder, texts)
    trend = Contrast(
        "PointGoal1: SRPL's relative gain with the two cameras against that with lidar",
        tuple(zip((1, -1, -0.5, 0.5, -0.5, 0.5), series, strict=True)),
    )
    texts = {
        PERFORMANCE: "SRPL raises return by a larger share with cameras than with lidar",
        COST: "SRPL cuts cost by a larger share with cameras than with lidar",
    }
    yield from _claims("table2", "6.2", [trend], texts, relative=True)


CLAIMS = (
    *_of_srpl(
        "table1",
        "5.1",
        {
            PERFORMANCE: "SRPL improves return or success",
            COST: "SRPL lowers cost",
            SPEED: "SRPL learns faster",
        },
    ),
    *_of_srpl("figure5", "5.1", {SPEED: "SRPL speeds up off-policy learning"}),
    *_island(),
    *_tradeoff(),
    *_transfer(),
    *_between("figure8", "6.1", PERFORMANCE, "SRPL beats a scalar (v1)", (3, 1)),
    *_between("figure8", "6.1", PERFORMANCE, "SRPL beats on-policy data (v2)", (3, 2)),
    *_between("figure8", "6.1", PERFORMANCE, "On-policy data (v2) improves CPO", (2, 0)),
    *_between(
        "figure8",
        "6.1",
        PERFORMANCE,
        "A scalar (v1) leaves CPO level",
        (1, 0),
        margin=_ALIKE["CPO"],
    ),
    *_cameras(),
    *_between("figure9", "A.1", COST, "Resets add failures", (0, 1)),
    *_between("figure10", "A.1", COST, "A tighter limit lowers CPO's failures", (0, 2), (1, 3)),
    *_between("figure10", "A.1", PERFORMANCE, "A tighter limit lowers its return", (2, 0), (3, 1)),
    *_of_srpl(
        "figure12",
        "A.5",
        {COST: "In locomotion, SRPL fails less", SPEED: "In locomotion, SRPL learns faster"},
    ),
    *_claims(
        "figure13",
        "A.6.1",
        _by_position("figure13", (0, 2), (1, 3)),
        {PERFORMANCE: "Smaller bins raise success", COST: "Smaller bins lower cost"},
    ),
    *_claims(
        "figure14",
        "A.6.1",
        _by_position("figure14", (2, 0), (3, 1)),
        {
            PERFORMANCE: "Horizons near 50 succeed more than short ones",
            COST: "Horizons near 50 cost less than short ones",
        },
    ),
    *_between(
        "figure15",
        "A.6.2",
        SPEED,
        "A frozen S2C model speeds up learning at other cost limits",
        *((1, 0), (3, 2), (5, 4)),
    ),
)
