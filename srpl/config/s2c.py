"""The settings of the S2C model."""

from typing import Annotated, Any, Literal

from pydantic import ValidationInfo, field_validator

from srpl.config.recipes import VARIANTS, presets_named_in
from srpl.config.schema import AUTHORS, PAPER, Group, setting
from srpl.config.values import AnyCase, Count, Flag, Listed, Width

# Raise this when a change to S2C alters results by more than rounding.
S2C_VERSION = 1

# These give a saved model's weights and outputs their meaning, so whatever loads it must agree.
MEANING_KEYS = tuple(
    f"s2c.{name}"
    for name in (
        "horizon",
        "bin_size",
        "labels",
        "output",
        "hidden_sizes",
        "activation",
        "side_units",
    )
)


class S2CSettings(Group):
    variant: Annotated[str, AnyCase] = setting(
        "paper", PAPER, "A named preset of the other s2c settings: see docs/method.md"
    )
    horizon: Count = setting(40, PAPER, "The safety horizon Hs, in steps", ge=1, le=10**4)
    bin_size: Count = setting(4, PAPER, "Steps per class; it must divide the horizon", ge=1)
    learning_rate: float = setting(1e-5, PAPER, "Adam's rate", gt=0)
    batch_size: Count = setting(512, PAPER, "States per gradient step", ge=1, le=10**6)
    update_every: Count = setting(100, PAPER, "Environment steps between updates", ge=1)
    gradient_steps: Count = setting(1, PAPER, "Gradient steps in each update", ge=1)
    replay_size: Count = setting(10**6, AUTHORS, "States that a `fifo` keeps", ge=1, le=10**7)
    replay: Annotated[Literal["fifo", "epoch", "all"], AnyCase] = setting(
        "fifo", PAPER, "Or keep one `epoch` of states, or `all`"
    )
    labels: Annotated[str, AnyCase] = setting(
        "ahead", PAPER, "Steps to the cost `ahead` or the `nearest`; or is one `within-horizon`?"
    )
    output: Annotated[Literal["probabilities", "log-probabilities", "risk"], AnyCase] = setting(
        "probabilities", PAPER, "Or `log-probabilities`, or the `risk` of each class but the last"
    )
    learn: Flag = setting(True, PAPER, "`false` leaves the network as it was initialised")
    hidden_sizes: Annotated[tuple[Width, ...], Listed] = setting(
        (), PAPER, "Its hidden layers, if they are not the policy's", max_length=8
    )
    activation: Annotated[Literal["policy", "tanh", "relu"], AnyCase] = setting(
        "policy", PAPER, "The `policy`'s, or `tanh` or `relu`"
    )
    side_units: Count = setting(
        0, PAPER, "Units of a layer that actor and critics give its output alone", ge=0, le=4096
    )

    @classmethod
    def with_changes(cls, **changes: Any) -> "S2CSettings":
        """The defaults, then the preset that `variant` names, then the other changes."""
        presets = presets_named_in({f"s2c.{key}": value for key, value in changes.items()})
        return cls(**{key.removeprefix("s2c."): v for key, (v, _) in presets.items()} | changes)

    @field_validator("variant")
    @classmethod
    def _is_known(cls, variant: str) -> str:
        if variant not in VARIANTS:
            raise ValueError(f"choose from {', '.join(VARIANTS)}")
        return variant

    @field_validator("bin_size")
    @classmethod
    def _divides_horizon(cls, bin_size: int, info: ValidationInfo) -> int:
        if info.data.get("horizon", 0) % bin_size:
            raise ValueError(f"it does not divide s2c.horizon={info.data['horizon']}")
        return bin_size
