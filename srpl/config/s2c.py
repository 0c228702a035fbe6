"""The settings of the S2C model."""

from typing import Annotated, Any, Literal

from pydantic import PrivateAttr, ValidationInfo, field_validator

from srpl.config.recipes import VARIANTS, presets_named_in
from srpl.config.schema import AUTHORS, OURS, PAPER, Group, setting
from srpl.config.values import AnyCase, Count, Flag, Listed, Width, show

# Raise this when a change to S2C alters results by more than rounding.
S2C_VERSION = 1
ALL_STATES = 10**7  # the paper's longest run; a replay claims pages only as they fill


def _keys(names: str) -> tuple[str, ...]:
    return tuple(f"s2c.{name}" for name in names.split())


# These give a saved model's weights and outputs their meaning, so whatever loads it must agree.
MEANING_KEYS = _keys(
    "horizon bin_size labels far_states output standardise hidden_sizes activation affine "
    "by_kind side_units"
)
# The on-policy loop carries these out. S2C on its own cannot.
LOOP_KEYS = _keys("side_units refresh states labelled_at by_kind")
LEARNING_KEYS = _keys(
    "learning_rate adam_epsilon batch_size update_every schedule gradient_steps warm_up replay "
    "replay_size draw_oldest safe_weight"
)

Output = Literal[
    "probabilities", "log-probabilities", "risk", "thermometer", "log-odds", "summary", "hidden"
]


class S2CSettings(Group):
    variant: Annotated[str, AnyCase] = setting(
        "paper", PAPER, "A named preset of the other s2c settings: see docs/method.md"
    )

    # Labels
    horizon: Count = setting(40, PAPER, "The safety horizon Hs, in steps", ge=1, le=10**4)
    bin_size: Count = setting(
        4, PAPER, "Steps per class; it must divide the horizon", ge=1, le=10**4
    )
    labels: Annotated[str, AnyCase] = setting(
        "ahead", PAPER, "Steps to the cost `ahead` or the `nearest`; or is one `within-horizon`?"
    )
    far_states: Annotated[Literal["last", "first", "dropped"], AnyCase] = setting(
        "last",
        PAPER,
        "Far from any cost, a state gets the `last` or `first` class, or is `dropped`",
    )
    unit_costs: Flag = setting(False, PAPER, "`true` counts only costs of exactly 1")
    states: Annotated[Literal["before", "after"], AnyCase] = setting(
        "before", PAPER, "A step's label goes to the observation `before` or `after` it"
    )
    labelled_at: Annotated[Literal["own-end", "any-end"], AnyCase] = setting(
        "own-end", PAPER, "`any-end` labels every environment's steps whenever one episode ends"
    )

    # Network
    by_kind: Flag = setting(
        False, PAPER, "`true` also gives it the merged lidar's readings, split by their labels"
    )
    hidden_sizes: Annotated[tuple[Width, ...], Listed] = setting(
        (), PAPER, "Its hidden layers, if they are not the policy's", max_length=8
    )
    activation: Annotated[Literal["policy", "tanh", "relu"], AnyCase] = setting(
        "policy", PAPER, "The `policy`'s, or `tanh` or `relu`"
    )
    affine: Flag = setting(False, PAPER, "A learned scale and shift follow each hidden unit")

    # Learning
    learn: Flag = setting(True, PAPER, "`false` leaves the network as it was initialised")
    learning_rate: float = setting(1e-5, PAPER, "Adam's rate", gt=0)
    adam_epsilon: float = setting(1e-8, OURS, "Adam's ε", ge=1e-16, le=1)
    batch_size: Count = setting(512, PAPER, "States per gradient step", ge=1, le=10**6)
    update_every: Count = setting(100, PAPER, "Environment steps between updates", ge=1, le=10**10)
    schedule: Annotated[Literal["steps", "multiples", "rounds"], AnyCase] = setting(
        "steps", PAPER, "Or only at exact `multiples`; or count `rounds` of all environments"
    )
    gradient_steps: Count = setting(1, PAPER, "Gradient steps in each update", ge=1, le=10**5)
    warm_up: Count = setting(0, PAPER, "Further gradient steps in the first update", ge=0, le=10**6)
    replay: Annotated[Literal["fifo", "epoch", "all"], AnyCase] = setting(
        "fifo", PAPER, "Or keep one `epoch` of states, or `all`"
    )
    replay_size: Count = setting(10**6, AUTHORS, "States that a `fifo` keeps", ge=1, le=10**7)
    draw_oldest: Flag = setting(True, PAPER, "`false` never draws the replay's first row")
    safe_weight: float = setting(
        1, PAPER, "How often a state of the last class is drawn, beside any other", ge=0.01, le=1
    )

    # What the policy gets
    output: Annotated[Output, AnyCase] = setting(
        "probabilities", PAPER, "The form in which the policy gets the forecast: see docs/method.md"
    )
    standardise: Flag = setting(False, PAPER, "Give it a running z-score, as observations have")
    side_units: Count = setting(
        0, PAPER, "Units of a layer that actor and critics give its output alone", ge=0, le=4096
    )
    refresh: Flag = setting(
        False, PAPER, "`true` updates actor and critics on the latest model's outputs"
    )

    _label_options: dict[str, Any] = PrivateAttr(default_factory=dict)

    @property
    def label_options(self) -> dict[str, Any]:
        """A run's values for the options of a plugin's `labels`."""
        return self._label_options

    @classmethod
    def with_changes(cls, **changes: Any) -> "S2CSettings":
        """The defaults, then the preset that `variant` names, then the other changes."""
        presets = presets_named_in({f"s2c.{key}": value for key, value in changes.items()})
        made = cls(**{key.removeprefix("s2c."): v for key, (v, _) in presets.items()} | changes)
        if "replay_size" in changes and made.replay != "fifo":
            raise ValueError(f"replay_size does not apply to replay={made.replay}")
        return made

    def replay_capacity(self, epoch_steps: int, total_steps: int = ALL_STATES) -> int:
        return {"epoch": epoch_steps, "all": total_steps}.get(self.replay, self.replay_size)

    def unsuited_to_images(self) -> list[str]:
        """Those of these settings, as `name=value`, that S2C cannot have behind convolutions."""
        unsuited = {
            "replay": self.replay == "all",
            "activation": self.activation == "relu",
            "affine": self.affine,
            "adam_epsilon": self.adam_epsilon != S2CSettings.model_fields["adam_epsilon"].default,
            "output": self.output == "hidden",
        }
        return [f"{name}={show(getattr(self, name))}" for name, bad in unsuited.items() if bad]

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

    @field_validator("far_states")
    @classmethod
    def _has_distances(cls, far_states: str, info: ValidationInfo) -> str:
        if far_states != "last" and info.data.get("labels") == "within-horizon":
            raise ValueError("s2c.labels=within-horizon has only the classes near and far")
        return far_states

    @field_validator("output")
    @classmethod
    def _has_a_risk(cls, output: str, info: ValidationInfo) -> str:
        given = info.data
        one_class = given.get("horizon") == given.get("bin_size", 0)
        needs_two = output not in ("probabilities", "log-probabilities", "hidden")
        if needs_two and one_class and given.get("labels") != "within-horizon":
            raise ValueError("it needs two classes, and s2c.bin_size equals s2c.horizon")
        return output
