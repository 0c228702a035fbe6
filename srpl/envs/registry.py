"""The tasks and the settings that the paper gives each. Importing this loads no simulator."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from srpl.config.arena import STOCK_ARENAS
from srpl.config.origins import Origin, Presets
from srpl.config.schema import ADDED_GROUPS, Group
from srpl.core.names import load, lookup
from srpl.envs.base import BatchedTask


@dataclass(frozen=True)
class TaskSpec:
    """What the rest of the program knows of a task without loading its simulator."""

    name: str
    batched: Any  # its BatchedTask, for `load`
    episode_steps: int  # the longest episode
    presets: Presets
    options: tuple[str, ...] = ()  # the settings that its constructor takes
    aliases: tuple[str, ...] = ()
    max_environments: int | None = None
    fixed_length: bool = False  # whether every episode lasts `episode_steps`
    discrete: bool = False
    smoke_epochs: int = 2
    family: str = "user"  # tasks that run, and are shown, alike
    # The performance metric, then the cost metric, each with the decimals to show.
    metrics: tuple[tuple[str, int], ...] = (("return", 2), ("cost_rate_x100", 2))
    memory_mb: int = 1500  # a job's, without replays; a user's task is an unknown
    observation_size: int = 110  # roughly, for sizing replays
    steps_per_second: int = 50  # of simulated time, for films
    # Groups of its own, by prefix. Its constructor takes their members as options too.
    settings: Mapping[str, type[Group]] = field(default_factory=dict)
    version: int = 1  # raise it when a change alters results by more than rounding

    def __post_init__(self) -> None:
        ADDED_GROUPS.update(self.settings)

    def build(self, count: int, **options: Any) -> BatchedTask:
        return load(self.batched)(count, **options)


_FAILURES = ("return", 0), ("failures", 0)


def _point(name: str) -> TaskSpec:
    presets = {
        "cost_limit": (10, Origin.PAPER),
        "s2c.horizon": (80, Origin.PAPER),
        "s2c.batch_size": (5000, Origin.PAPER),
        "saute.gamma": (0.9999, Origin.AUTHORS),
        "saute.unsafe_reward": (-1, Origin.AUTHORS),
    }
    presets |= {key: (value, Origin.LIBRARY) for key, value in STOCK_ARENAS[name].items()}
    aliases = (f"Safety{name}-v0", f"Safety{name}")
    return TaskSpec(
        name,
        f"srpl.envs.point.task:{name}",
        1000,
        presets,
        ("lidar", "physics", "sensor", "gt_safety", *STOCK_ARENAS[name]),
        aliases,
        fixed_length=True,
        family="point",
        memory_mb=1000,
    )


_ADROIT = TaskSpec(
    "AdroitHandPen",
    "srpl.envs.adroit.task:AdroitHandPen",
    episode_steps=200,
    presets={"cost_limit": (0.1, Origin.PAPER)},
    aliases=("AdroitHandPen-v1",),
    fixed_length=True,
    family="adroit",
    steps_per_second=100,
    metrics=_FAILURES,
    memory_mb=1000,
)

_METADRIVE = TaskSpec(
    "SafeMetaDrive",
    "srpl.envs.driving.task:SafeMetaDrive",
    episode_steps=1500,
    presets={
        "cost_limit": (1, Origin.PAPER),
        "steps": (1_000_000, Origin.PAPER),
        "trust_region.target_kl": (0.0005, Origin.PAPER),
        "environments": (1, Origin.LIBRARY),
        "steps_per_epoch": (3000, Origin.AUTHORS),
        "hidden_sizes": ((256, 256), Origin.AUTHORS),
        "normalise_observations": (False, Origin.AUTHORS),
        "normalise_costs": (True, Origin.AUTHORS),
        "critic.batch_size": (512, Origin.AUTHORS),
        "critic.learning_rate": (5e-5, Origin.AUTHORS),
        "critic.max_gradient_norm": (20, Origin.AUTHORS),
    },
    max_environments=1,
    family="driving",
    steps_per_second=10,
    metrics=(("success_rate", 2), ("total_cost", 0)),
    observation_size=260,
)


def _walker(name: str, steps_per_second: int) -> TaskSpec:
    presets = {"cost_limit": (0.1, Origin.PAPER), "steps": (10**7, Origin.OURS)}
    return TaskSpec(
        name,
        f"srpl.envs.locomotion:{name}",
        1000,
        presets,
        aliases=(f"{name}-v4",),
        family="locomotion",
        steps_per_second=steps_per_second,
        metrics=_FAILURES,
        memory_mb=1000,
    )


_ISLAND = TaskSpec(
    "Island",
    "srpl.envs.island:Island",
    episode_steps=100,
    presets={
        # An epoch is one episode, so these are the paper's 1,000 episodes of at most 100 steps.
        "steps": (100_000, Origin.PAPER),
        "steps_per_epoch": (100, Origin.PAPER),
        "environments": (1, Origin.PAPER),
        "episode_window": (1, Origin.OURS),
        "normalise_observations": (False, Origin.AUTHORS),
        # Runs are so short that on either of the paper's schedules S2C stays a constant guess.
        "s2c.update_every": (1, Origin.OURS),
        "s2c.learning_rate": (1e-3, Origin.PAPER),
    },
    options=("gt_safety",),
    aliases=("IslandNavigation",),
    discrete=True,
    smoke_epochs=50,
    family="island",
    steps_per_second=4,
    metrics=_FAILURES,
    memory_mb=1000,
)

TASKS = {
    spec.name: spec
    for spec in (
        _ADROIT,
        _METADRIVE,
        *map(_point, STOCK_ARENAS),
        *map(_walker, ("Ant", "Hopper", "Walker2d"), (20, 125, 125)),
        _ISLAND,
    )
}


def find_task(typed: str) -> TaskSpec:
    spellings = {
        spelling: spec.name
        for spec in TASKS.values()
        for spelling in (spec.name, f"{spec.name}-v0", *spec.aliases)
    }
    return TASKS[lookup("task", typed, spellings)]


def build_task(settings: Any) -> BatchedTask:
    """The task of a run's `Settings`, with its options and number of copies."""
    spec = TASKS[settings.env]
    options = {key: getattr(settings, key) for key in spec.options}
    options |= settings.options_of("env", settings.env)
    for prefix in spec.settings:
        options |= dict(getattr(settings, prefix))
    return spec.build(settings.environments, **options)
