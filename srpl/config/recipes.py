"""Named presets of settings. Code outside this package reads the settings, never these names."""

from collections.abc import Mapping
from typing import Any

from srpl.config.origins import Origin, Presets

PAPER, AUTHORS, OURS = Origin.PAPER, Origin.AUTHORS, Origin.OURS


def _theirs(group: str, **values: Any) -> dict[str, tuple[Any, Origin]]:
    return {f"{group}.{name}": (value, AUTHORS) for name, value in values.items()}


# Format 1 stored these five by name alone, so what each stands for can never change.
FORMAT_1_VARIANTS: dict[str, Presets] = {
    "paper": {},
    "scalar": {
        "s2c.labels": ("within-horizon", PAPER),
        "s2c.output": ("risk", PAPER),
        "s2c.replay": ("epoch", PAPER),
    },
    "on-policy": {"s2c.replay": ("epoch", PAPER)},
    "placebo": {"s2c.learn": (False, OURS)},
    "forks": _theirs(
        "s2c",
        labels="nearest",
        output="log-probabilities",
        replay="all",
        hidden_sizes=(64, 64),
        activation="relu",
        side_units=12,
    ),
}

# montrealrobotics/risk_aware_exploration at d3d5fd6, as manila95/Safe-Policy-Optimization at
# f6e6c7f calls it.
_AUTHORS_S2C = _theirs(
    "s2c",
    hidden_sizes=(128, 128, 128, 128),
    activation="relu",
    affine=True,
    adam_epsilon=1e-10,
    output="log-probabilities",
    side_units=12,
    refresh=True,
    labels="nearest",
    unit_costs=True,
    far_states="first",
    states="after",
    labelled_at="any-end",
    replay="all",
    draw_oldest=False,
    schedule="multiples",
)
VARIANTS: dict[str, Presets] = {
    **FORMAT_1_VARIANTS,
    "authors": _AUTHORS_S2C,
    # The same repository at 3e10045.
    "authors-small": _AUTHORS_S2C | _theirs("s2c", hidden_sizes=(64, 64), far_states="dropped"),
}

RECIPES: dict[str, Presets] = {
    "paper": {},
    "authors": {
        "s2c.variant": ("authors", AUTHORS),
        "trust_region.search_steps": (15, AUTHORS),
        **_theirs(
            "loop",
            normaliser="unclipped",
            final_observation="raw",
            epoch_resets=False,
            extra_resets=1,
            cost_signal="epoch-mean",
            first_cost_signal=False,
            advantage_std="sample",
            critic_clip="joint",
        ),
    },
}

_CAMERA: Presets = {
    # An image takes up to 16 kB, so a million of them would not fit beside other runs.
    "s2c.replay_size": (100_000, OURS),
    "camera_version": (2, OURS),  # 1 was MuJoCo's renderer
}

# The settings whose value names a preset. Later ones override earlier ones, which may name them.
PRESETS: dict[str, dict[str, Presets]] = {
    "sensor": dict.fromkeys(("depth", "rgb"), _CAMERA),
    "recipe": RECIPES,
    "s2c.variant": VARIANTS,
}
# What a preset also stands for with one task or algorithm, whose name comes last.
_WITH: dict[tuple[str, str, str], Presets] = {
    ("recipe", "authors", "AdroitHandPen"): _theirs("loop", last_cost=False),
    ("s2c.variant", "authors", "TRPO-PID"): _theirs("s2c", schedule="rounds"),
    ("s2c.variant", "authors-small", "TRPO-PID"): _theirs("s2c", schedule="rounds"),
}


def presets_named_in(values: Mapping[str, Any], *cell: str) -> Presets:
    """What the presets that these settings name stand for. `cell` is the task and the algorithm."""
    named: dict[str, tuple[Any, Origin]] = {}
    for key, choices in PRESETS.items():
        name = str(values.get(key, named.get(key, [None])[0])).strip().lower()
        named |= choices.get(name, {})
        for part in cell:
            named |= _WITH.get((key, name, part), {})
    # A size that the user gives must take effect, whichever replay the variant has.
    if "s2c.replay_size" in values and "s2c.replay" in named:
        named["s2c.replay"] = "fifo", Origin.USER
    return named
