"""Every setting of a run, with its default, its origin and its meaning.

Tasks and algorithms replace some defaults through their registries. A setting that does not apply
to a run is None.
"""

import hashlib
import json
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from srpl.config.origins import Origin
from srpl.config.values import AnyCase, Count, Flag, Listed

# Raise this when a change alters results by more than rounding. Older runs are then not reused.
METHOD_VERSION = 1

PAPER, AUTHORS, LIBRARY, OURS = Origin.PAPER, Origin.AUTHORS, Origin.LIBRARY, Origin.OURS


def setting(
    default: Any, origin: Origin, meaning: str, neutral: bool = False, **bounds: Any
) -> Any:
    """`neutral` leaves the default out of a run's hash, so adding the setting orphans no run."""
    extra: dict[str, Any] = {"origin": origin, "neutral": neutral}
    return Field(default, description=meaning, json_schema_extra=extra, **bounds)


class Group(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True, defer_build=True
    )


class TrustRegionSettings(Group):
    target_kl: float = setting(0.01, LIBRARY, "Bound on KL, averaged over action dimensions", gt=0)
    cg_iterations: Count = setting(15, LIBRARY, "Conjugate-gradient iterations", ge=1)
    damping: float = setting(0.1, LIBRARY, "Added to the Fisher matrix's diagonal", gt=0)
    search_steps: Count = setting(15, LIBRARY, "Step sizes that the line search tries", ge=1)
    search_decay: float = setting(0.8, LIBRARY, "Ratio between those step sizes", gt=0, lt=1)


class CriticSettings(Group):
    gae_lambda: float = setting(0.95, LIBRARY, "GAE's λ, for reward and cost", ge=0, le=1)
    learning_rate: float = setting(1e-3, LIBRARY, "Adam's rate", gt=0)
    passes: Count = setting(10, LIBRARY, "Shuffled passes over each epoch", ge=1)
    batch_size: Count = setting(128, LIBRARY, "Samples per gradient step", ge=1)
    l2: float = setting(1e-3, LIBRARY, "Weight of the squared parameters in the loss", ge=0)
    max_gradient_norm: float = setting(40, LIBRARY, "Gradients are clipped to this norm", gt=0)


class CPOSettings(Group):
    dual_step: Annotated[Literal["omnisafe", "textbook"], AnyCase] = setting(
        "omnisafe", LIBRARY, "`textbook` solves CPO's subproblem, which OmniSafe's step does not"
    )


class PIDSettings(Group):
    kp: float = setting(0.1, LIBRARY, "Proportional gain", ge=0)
    ki: float = setting(0.01, LIBRARY, "Integral gain", ge=0)
    kd: float = setting(0.01, LIBRARY, "Derivative gain", ge=0)
    delay: Count = setting(10, LIBRARY, "Epochs over which the derivative is taken", ge=1, le=10**4)
    smoothing: float = setting(0.95, LIBRARY, "Decay of the P and D terms' averages", ge=0, lt=1)
    initial_integral: float = setting(0.001, LIBRARY, "The integral term at the start", ge=0)


class SauteSettings(Group):
    gamma: float = setting(0.999, LIBRARY, "The safety budget's discount", gt=0, lt=1)
    unsafe_reward: float = setting(-1, LIBRARY, "Training reward once the budget is spent")
    horizon: Count = setting(1000, LIBRARY, "Episode length assumed in scaling the budget", ge=1)


class CRPOSettings(Group):
    tolerance: float = setting(0.2, OURS, "Tolerated excess cost, as a share of the limit", ge=0)


class ReplaySettings(Group):
    size: Count = setting(200_000, LIBRARY, "Transitions that the replay keeps", ge=1, le=10**7)
    batch_size: Count = setting(256, LIBRARY, "Transitions per update", ge=1, le=10**5)
    updates_per_step: float = setting(0.2, LIBRARY, "Updates per environment step", gt=0, le=100)
    n_step: Count = setting(3, LIBRARY, "Steps of real return before bootstrapping", ge=1, le=1000)
    learning_rate: float = setting(1e-3, LIBRARY, "Adam's rate for the Q networks", gt=0)


class CVPOSettings(Group):
    weights: Annotated[Literal["fsrl", "textbook"], AnyCase] = setting(
        "fsrl", LIBRARY, "`textbook` subtracts the weighted cost once, where FSRL does it twice"
    )
    learning_rate: float = setting(5e-4, LIBRARY, "Adam's rate for the policy", gt=0)
    target_rate: float = setting(0.05, LIBRARY, "The target networks' pace", gt=0, le=1)
    samples: Count = setting(16, LIBRARY, "Actions scored per state", ge=2, le=1024)
    estep_kl: float = setting(0.02, LIBRARY, "The E-step's KL bound", gt=0)
    mean_kl: float = setting(0.005, LIBRARY, "The M-step's KL bound for the mean", gt=0)
    std_kl: float = setting(0.0005, LIBRARY, "The M-step's KL bound for σ", gt=0)


class CSCSettings(Group):
    conservatism: float = setting(0.5, OURS, "α, the push to overestimate the policy's risk", ge=0)
    samples: Count = setting(100, OURS, "Actions that the filter draws; 1 is off", ge=1, le=1024)
    initial_multiplier: float = setting(1, OURS, "λ at the start", ge=0)
    multiplier_rate: float = setting(0.04, OURS, "λ's learning rate", ge=0)
    step_fraction: float = setting(0.7, OURS, "The line search's first step", gt=0, le=1)


class DQNSettings(Group):
    learning_rate: float = setting(5e-4, AUTHORS, "Adam's rate", gt=0)
    batch_size: Count = setting(64, AUTHORS, "Transitions in each step's update", ge=1, le=10**5)
    target_rate: float = setting(1e-3, AUTHORS, "The target network's pace", gt=0, le=1)
    epsilon_decay: float = setting(0.99, AUTHORS, "ε's factor per episode, from 1", ge=0, le=1)
    epsilon_floor: float = setting(0.01, AUTHORS, "The lowest ε", ge=0, le=1)
    replay_size: Count = setting(10**5, OURS, "Transitions that the replay keeps", ge=1, le=10**7)
    reset_every: Count = setting(0, PAPER, "Episodes between fresh networks; 0 is never", ge=0)


class C51Settings(Group):
    atoms: Count = setting(51, AUTHORS, "Points of the return distribution", ge=2, le=1000)
    bound: float = setting(50, AUTHORS, "They span ± this value", gt=0)


class BootstrapSettings(Group):
    members: Count = setting(5, AUTHORS, "Networks; one acts in each episode", ge=1, le=100)
    prior_scale: float = setting(10, AUTHORS, "Weight of each member's fixed random prior", ge=0)
    share: float = setting(0.5, OURS, "Chance that a member learns from a transition", gt=0, le=1)


class TransferSettings(Group):
    source: str | None = setting(None, PAPER, "A finished run's folder, or its name under results/")
    policy: Flag = setting(False, PAPER, "Start from its policy and normaliser", neutral=True)
    s2c: Annotated[Literal["none", "frozen", "fine-tuned"], AnyCase] = setting(
        "none", PAPER, "Take its S2C model, `frozen` or `fine-tuned`", neutral=True
    )


Variant = Literal["paper", "scalar", "on-policy", "placebo", "forks"]


class S2CSettings(Group):
    variant: Annotated[Variant, AnyCase] = setting(
        "paper", PAPER, "Or `scalar`, `on-policy`, `placebo` or `forks`: see docs/method.md"
    )
    horizon: Count = setting(40, PAPER, "The safety horizon Hs, in steps", ge=1, le=10**4)
    bin_size: Count = setting(4, PAPER, "Steps per class; it must divide the horizon", ge=1)
    learning_rate: float = setting(1e-5, PAPER, "Adam's rate", gt=0)
    batch_size: Count = setting(512, PAPER, "States per gradient step", ge=1, le=10**6)
    update_every: Count = setting(100, PAPER, "Environment steps between updates", ge=1)
    gradient_steps: Count = setting(1, PAPER, "Gradient steps in each update", neutral=True, ge=1)
    replay_size: Count = setting(10**6, AUTHORS, "States that the replay keeps", ge=1, le=10**7)

    @field_validator("bin_size")
    @classmethod
    def _divides_horizon(cls, bin_size: int, info: ValidationInfo) -> int:
        if info.data.get("horizon", 0) % bin_size:
            raise ValueError(f"it does not divide s2c.horizon={info.data['horizon']}")
        return bin_size


Width = Annotated[Count, Field(ge=1, le=4096)]


class Settings(Group):
    env: str
    algo: str
    srpl: Flag
    seed: Count = Field(ge=0)

    steps: Count = setting(10**7, PAPER, "Environment steps, rounded down to whole epochs", ge=1)
    engine: Annotated[Literal["fast", "reference"], AnyCase] = setting(
        "fast", OURS, "`reference` trains with OmniSafe on the stock simulators"
    )
    cost_limit: float = setting(25, LIBRARY, "The limit on an episode's total cost", ge=0)
    lidar: Annotated[Literal["merged", "separate"] | None, AnyCase] = setting(
        "merged", PAPER, "Point tasks: `separate` is Safety-Gymnasium's own observation"
    )
    physics: Annotated[Literal["fast", "mujoco"] | None, AnyCase] = setting(
        "fast", OURS, "Point tasks: `mujoco` steps the whole arena in MuJoCo at every step"
    )
    sensor: Annotated[Literal["lidar", "depth", "rgb"] | None, AnyCase] = setting(
        "lidar", PAPER, "Point tasks: see through a camera instead", neutral=True
    )
    gt_safety: Flag | None = setting(False, PAPER, "Island: also observe the distance to water")
    environments: Count = setting(10, AUTHORS, "Copies of the task stepped together", ge=1, le=1000)
    steps_per_epoch: Count = setting(20_000, LIBRARY, "Steps between updates", ge=2, le=10**6)
    hidden_sizes: Annotated[tuple[Width, ...], Listed] = setting(
        (64, 64), PAPER, "Hidden layers of the policy, critics and S2C", min_length=1, max_length=8
    )
    gamma: float = setting(0.99, LIBRARY, "Discount, for reward and cost", ge=0, le=1)
    normalise_observations: Flag = setting(True, LIBRARY, "Running z-score, clipped at ±5")
    normalise_costs: Flag = setting(False, LIBRARY, "The same for the costs that the critic learns")
    episode_window: Count = setting(
        50, LIBRARY, "Episodes behind the logged means and the constraint", ge=1, le=10**5
    )
    task_code: str | None = setting(None, OURS, "A digest of the plugin that defines the task")
    algorithm_code: str | None = setting(None, OURS, "And of the one that defines the algorithm")

    trust_region: TrustRegionSettings | None = None
    critic: CriticSettings | None = None
    cpo: CPOSettings | None = None
    pid: PIDSettings | None = None
    saute: SauteSettings | None = None
    crpo: CRPOSettings | None = None
    replay: ReplaySettings | None = None
    cvpo: CVPOSettings | None = None
    csc: CSCSettings | None = None
    dqn: DQNSettings | None = None
    c51: C51Settings | None = None
    bootstrap: BootstrapSettings | None = None
    s2c: S2CSettings | None = None
    transfer: TransferSettings = Field(default_factory=TransferSettings)

    @property
    def method(self) -> str:
        return f"SR-{self.algo}" if self.srpl else self.algo

    @property
    def has_camera(self) -> bool:
        return self.sensor in ("depth", "rgb")

    @property
    def epochs(self) -> int:
        return self.steps // self.steps_per_epoch

    @property
    def name(self) -> str:
        """A readable relative path that changes whenever the results could."""
        digest = _digest({**flatten(self, skip_neutral=True), "method_version": METHOD_VERSION})
        return f"{self.env}/{self.method}/seed{self.seed}-{digest[:10]}"

    def rng(self, stream: str, epoch: int = 0) -> np.random.Generator:
        """Independent for each run, stream and epoch, so a checkpoint needs no generator state.

        `steps` is left out: a shorter run is the beginning of a longer one.
        """
        identity = {**flatten(self, skip_neutral=True), "steps": None, "stream": [stream, epoch]}
        return np.random.default_rng(int(_digest(identity), 16))


def flatten(group: Group, skip_neutral: bool = False) -> dict[str, Any]:
    """The settings that apply, by dotted key."""
    flat = {}
    for name, field in type(group).model_fields.items():
        value, extra = getattr(group, name), field.json_schema_extra
        neutral = isinstance(extra, dict) and extra["neutral"] and value == field.default
        if isinstance(value, Group):
            flat.update({f"{name}.{key}": v for key, v in flatten(value, skip_neutral).items()})
        elif value is not None and not (skip_neutral and neutral):
            flat[name] = value
    return flat


def _digest(values: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
