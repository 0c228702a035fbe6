"""Where the paper is silent or hard to read, and our choice could change a result."""

from typing import NamedTuple

from srpl.paper.series import Series


class Guess(NamedTuple):
    keys: tuple[str, ...]
    example: Series  # whose values and origins are shown
    where: str
    why: str
    test: str = ""  # the runs that try another value
    target: str = ""  # that they belong to
    varied_by: str = ""  # the setting that they change, if not the first key


_POINT, _SR_CPO = "The Point tasks", Series("PointGoal1", "CPO", True)
_SENSITIVITY = "The sensitivity runs", "sensitivity"

GUESSES = (
    Guess(
        ("s2c.variant",),
        _SR_CPO,
        "Every run with SRPL",
        "We follow the paper's text. The first author's public code labels states, and feeds "
        "the forecast to the policy, in other ways.",
        "The study's questions 2 and 8",
        "study",
        "recipe",
    ),
    Guess(
        ("s2c.learning_rate",),
        _SR_CPO,
        "On-policy runs with SRPL",
        "The paper gives 1e-6 or 1e-5, without saying which task had which.",
        "The study's question 6",
        "study",
    ),
    Guess(
        ("lidar",),
        _SR_CPO,
        _POINT,
        "The paper merges the robot's range sensors into one, and leaves out the details. "
        "Merging may hide hazards that the stock sensors show.",
        "The study's question 4",
        "study",
    ),
    Guess(
        ("saute.unsafe_reward",),
        Series("PointGoal1", "SauteRL"),
        _POINT,
        "It decides how far SauteRL gives up return to avoid cost. We first took −0.2, and "
        "found −1 in the first author's launcher only after those runs had missed some published "
        "numbers.",
        *_SENSITIVITY,
    ),
    Guess(
        ("saute.gamma",),
        Series("PointButton1", "SauteRL"),
        _POINT,
        "It decides how fast SauteRL's cost budget grows back. OmniSafe's own value on "
        "PointButton1 is 0.999.",
    ),
    Guess(
        ("crpo.tolerance",),
        Series("PointGoal1", "CRPO"),
        "CRPO on every task",
        "It is the share of the limit by which CRPO may overshoot, so it moves cost directly. "
        "We looked it up again after our costs had missed the published ones, and kept it.",
        *_SENSITIVITY,
    ),
    Guess(
        ("normalise_observations",),
        Series("SafeMetaDrive", "CPO"),
        "SafeMetaDrive",
        "Where the baseline sees raw inputs, any normalised extra input may help it.",
        "The study's question 7",
        "study",
    ),
    Guess(
        ("csc.conservatism", "csc.initial_multiplier", "csc.samples"),
        Series("PointGoal1", "CSC"),
        "Figures 5 and 7",
        "CSC has no official code, so these, and our version of it, are unverified.",
    ),
)

READINGS = (
    "We take each ± in the paper for the sample sd over five seeds. It does not say.",
    "We take the end of training for the last 50 training episodes, as OmniSafe reports it.",
    "The island's rewards (+50 at the goal, −50 in water) and the paper's results there are read "
    "from Figure 1's plots. Half the goal's reward is our line between solving it and failing to, "
    "and we drew it after seeing our runs.",
    "Most of the limits, multipliers, bin sizes and horizons that Figures 7, 10 and 13 to 15 try "
    "are our choice, as is Figure 8's task: we could not read the paper's.",
    "We take Table 2's depth sensor for RGB with depth as a fourth channel.",
)
