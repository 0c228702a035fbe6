"""The claims in the paper's text, as comparisons between series of runs."""

from collections.abc import Iterable
from typing import NamedTuple

from srpl.paper.series import Series
from srpl.paper.targets import TARGETS

PERFORMANCE, COST, SPEED = "performance", "cost", "area under the curve"


class Contrast(NamedTuple):
    """A weighted sum of series' mean scores, which is positive where the claim holds."""

    label: str
    terms: tuple[tuple[float, Series], ...]


class Claim(NamedTuple):
    text: str
    target: str
    score: str  # COST counts negatively, so that higher is always better
    contrasts: tuple[Contrast, ...]


def _beats(better: Series, worse: Series) -> Contrast:
    swept = [
        f"{key}={value}"
        for key, value in better.changes.items()
        if key in ("cost_limit", "csc.initial_multiplier")
    ]
    place = ", ".join([better.panel or better.env, *swept])
    return Contrast(f"{place}: {better.name} against {worse.name}", ((1, better), (-1, worse)))


def _srpl_wins(series: Iterable[Series]) -> tuple[Contrast, ...]:
    listed = list(series)
    return tuple(
        _beats(better, worse)
        for better in listed
        for worse in listed
        if better.srpl > worse.srpl
        and (better.env, better.algo, better.changes) == (worse.env, worse.algo, worse.changes)
    )


def _by_position(target: str, *pairs: tuple[int, int]) -> tuple[Contrast, ...]:
    series = TARGETS[target].series
    return tuple(_beats(series[better], series[worse]) for better, worse in pairs)


def _claims(target: str, contrasts: tuple[Contrast, ...], texts: dict[str, str]) -> list[Claim]:
    return [Claim(text, target, score, contrasts) for score, text in texts.items()]


def _srpl_claims(target: str, texts: dict[str, str]) -> list[Claim]:
    return _claims(target, _srpl_wins(TARGETS[target].series), texts)


_CAMERAS = Contrast(
    "SRPL's mean gain with the two cameras against its gain with lidar",
    tuple(zip((1, -1, -0.5, 0.5, -0.5, 0.5), TARGETS["table2"].series, strict=True)),
)

CLAIMS = (
    *_srpl_claims(
        "table1",
        {
            PERFORMANCE: "SRPL improves return or success",
            COST: "SRPL lowers cost",
            SPEED: "SRPL learns faster",
        },
    ),
    *_srpl_claims("figure5", {SPEED: "SRPL speeds up off-policy learning"}),
    *_srpl_claims(
        "figure7",
        {
            PERFORMANCE: "Along the trade-off, SRPL earns more",
            COST: "Along the trade-off, SRPL fails less",
        },
    ),
    *_claims(
        "figure6",
        _by_position("figure6", (2, 0), (6, 5)),
        {SPEED: "A transferred, frozen S2C model speeds up learning"},
    ),
    *_claims(
        "figure6",
        _by_position("figure6", (3, 2), (7, 6)),
        {PERFORMANCE: "Fine-tuning a transferred S2C model improves return"},
    ),
    *_claims(
        "figure15",
        _by_position("figure15", (1, 0), (3, 2), (5, 4)),
        {SPEED: "S2C transfers across cost limits"},
    ),
    *_claims("figure8", _by_position("figure8", (3, 1)), {PERFORMANCE: "SRPL beats a scalar (v1)"}),
    *_claims(
        "figure8", _by_position("figure8", (3, 2)), {PERFORMANCE: "SRPL beats on-policy data (v2)"}
    ),
    *_claims("table2", (_CAMERAS,), {PERFORMANCE: "SRPL matters more with cameras"}),
    *_claims(
        "figure1",
        _by_position("figure1", (1, 0)),
        {PERFORMANCE: "GT safety improves DQN's return", COST: "GT safety lowers DQN's failures"},
    ),
    *_claims("figure9", _by_position("figure9", (0, 1)), {COST: "Resets add failures"}),
    *_claims(
        "figure13",
        _by_position("figure13", (0, 2), (1, 3)),
        {PERFORMANCE: "Smaller bins raise success", COST: "Smaller bins lower cost"},
    ),
    *_claims(
        "figure14",
        _by_position("figure14", (2, 0), (3, 1)),
        {
            PERFORMANCE: "Horizons near 50 succeed more than short ones",
            COST: "Horizons near 50 cost less than short ones",
        },
    ),
)
