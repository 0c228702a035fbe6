"""Named presets of settings. Code outside this package reads the settings, never these names."""

from collections.abc import Mapping
from typing import Any

from srpl.config.origins import Origin, Presets

PAPER, AUTHORS, OURS = Origin.PAPER, Origin.AUTHORS, Origin.OURS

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
    "forks": {
        "s2c.labels": ("nearest", AUTHORS),
        "s2c.output": ("log-probabilities", AUTHORS),
        "s2c.replay": ("all", AUTHORS),
        "s2c.hidden_sizes": ((64, 64), AUTHORS),
        "s2c.activation": ("relu", AUTHORS),
        "s2c.side_units": (12, AUTHORS),
    },
}
VARIANTS = {**FORMAT_1_VARIANTS}

_CAMERA: Presets = {
    # An image takes up to 16 kB, so a million of them would not fit beside other runs.
    "s2c.replay_size": (100_000, OURS),
    "camera_version": (2, OURS),  # 1 was MuJoCo's renderer
}

# The settings whose value names a preset. Later ones override earlier ones.
PRESETS: dict[str, dict[str, Presets]] = {
    "sensor": dict.fromkeys(("depth", "rgb"), _CAMERA),
    "s2c.variant": VARIANTS,
}


def presets_named_in(values: Mapping[str, Any]) -> Presets:
    """What the presets that these settings name stand for."""
    named: dict[str, tuple[Any, Origin]] = {}
    for key, choices in PRESETS.items():
        named |= choices.get(str(values.get(key)).strip().lower(), {})
    # A size that the user gives must take effect, whichever replay the variant has.
    if "s2c.replay_size" in values and "s2c.replay" in named:
        named["s2c.replay"] = "fifo", Origin.USER
    return named
