"""Every setting of a run, with its default, its origin and its meaning.

Tasks and algorithms replace some defaults through their registries. A setting that does not apply
to a run is None.
"""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import ConfigDict, Field

from srpl.config import algorithms, identity, options
from srpl.config.arena import STOCK_ARENAS, ArenaSettings
from srpl.config.loop import LoopSettings
from srpl.config.ppo import LagrangeSettings, PPOSettings
from srpl.config.s2c import S2CSettings
from srpl.config.schema import (
    ADDED_GROUPS,
    AUTHORS,
    LIBRARY,
    OURS,
    PAPER,
    Declaration,
    Group,
    declared_in,
    flatten,
    setting,
)
from srpl.config.values import AnyCase, Count, Flag, Listed, Width


class TransferSettings(Group):
    source: str | None = setting(None, PAPER, "A finished run's folder, or its name under results/")
    policy: Flag = setting(False, PAPER, "Start from its policy and normaliser")
    s2c: Annotated[Literal["none", "frozen", "fine-tuned"], AnyCase] = setting(
        "none", PAPER, "Take its S2C model, `frozen` or `fine-tuned`"
    )


class Settings(ArenaSettings):
    """One run. Added groups are attributes too, as are plugins' options and unknown stored keys."""

    model_config = ConfigDict(extra="allow")

    env: str
    algo: str
    srpl: Flag
    seed: Count = Field(ge=0, lt=10**40)

    steps: Count = setting(
        10**7, PAPER, "Environment steps, rounded down to whole epochs", ge=1, le=10**10
    )
    recipe: Annotated[Literal["paper", "authors"], AnyCase] = setting(
        "paper", PAPER, "The `paper`'s text, or what the first author's SafePO code computes"
    )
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
        "lidar", PAPER, "Point tasks: see through a camera instead"
    )
    gt_safety: Flag | None = setting(False, PAPER, "Also observe the true distance to danger")
    features: Annotated[str, AnyCase] = setting(
        "none", OURS, "Also observe a plugin's feature source: see docs/extending.md"
    )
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
    task_version: Count = setting(1, OURS, "Raised when the task's results change")
    algorithm_version: Count = setting(1, OURS, "And when the algorithm's do")
    s2c_version: Count = setting(1, OURS, "And when S2C's do")
    camera_version: Count = setting(1, OURS, "And when a camera's pictures do")
    task_code: str | None = setting(None, OURS, "A digest of the plugin that defines the task")
    algorithm_code: str | None = setting(None, OURS, "And of the one that defines the algorithm")
    plugin_code: str | None = setting(None, OURS, "And of any other plugins that are loaded")

    trust_region: algorithms.TrustRegionSettings | None = None
    critic: algorithms.CriticSettings | None = None
    cpo: algorithms.CPOSettings | None = None
    pid: algorithms.PIDSettings | None = None
    saute: algorithms.SauteSettings | None = None
    crpo: algorithms.CRPOSettings | None = None
    ppo: PPOSettings | None = None
    lagrange: LagrangeSettings | None = None
    replay: algorithms.ReplaySettings | None = None
    cvpo: algorithms.CVPOSettings | None = None
    csc: algorithms.CSCSettings | None = None
    dqn: algorithms.DQNSettings | None = None
    c51: algorithms.C51Settings | None = None
    bootstrap: algorithms.BootstrapSettings | None = None
    s2c: S2CSettings | None = None
    loop: LoopSettings = Field(default_factory=LoopSettings)
    transfer: TransferSettings = Field(default_factory=TransferSettings)

    def model_post_init(self, context: Any) -> None:
        if self.s2c:
            self.s2c._label_options = self.options_of("s2c.labels", self.s2c.labels)

    def options_of(self, key: str, name: str) -> dict[str, Any]:
        """The options of the plugin's code that the setting `key` calls `name`."""
        return options.options_of((key, name), self.model_extra or {})

    @property
    def method(self) -> str:
        return f"SR-{self.algo}" if self.srpl else self.algo

    @property
    def has_camera(self) -> bool:
        return self.sensor in ("depth", "rgb")

    @property
    def arena(self) -> dict[str, Any]:
        """A Point task's counts and sizes."""
        return {key: getattr(self, key) for key in STOCK_ARENAS.get(self.env, ())}

    @property
    def epochs(self) -> int:
        return self.steps // self.steps_per_epoch

    @property
    def name(self) -> str:
        """A readable relative path that changes whenever the results could."""
        # A plugin's options always count, so that the name is the same without the plugin.
        digest = identity.name_digest(identity.counted(flatten(self), built_in_declarations()))
        return f"{self.env}/{self.method}/seed{self.seed}-{digest}"

    def rng(self, stream: str, epoch: int = 0) -> np.random.Generator:
        """Independent for each run, stream and epoch, so a checkpoint needs no generator state."""
        counted = identity.counted(flatten(self), declarations())
        return identity.random_stream(counted, stream, epoch)


def declarations() -> dict[str, Declaration]:
    """Every setting, by dotted key."""
    return built_in_declarations() | options.DECLARED


def built_in_declarations() -> dict[str, Declaration]:
    found = dict(declared_in(Settings))
    for prefix, group in ADDED_GROUPS.items():
        found |= declared_in(group, f"{prefix}.")
    return found
