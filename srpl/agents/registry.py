"""The algorithms. Importing this loads no learner."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from srpl.config.origins import Origin, Presets
from srpl.config.schema import ADDED_GROUPS, Group
from srpl.core.names import lookup


@dataclass(frozen=True)
class AlgorithmSpec:
    """What the rest of the program knows of an algorithm without loading it."""

    name: str
    loop: str  # "module:class" of its training loop
    rule: Any  # the update rule that the loop calls, for `load`
    groups: tuple[str, ...]  # the groups of settings that it reads
    reference_name: str = ""  # its name in the reference engine, if it is there
    aliases: tuple[str, ...] = ()
    presets: Presets = field(default_factory=dict)
    fixed: tuple[str, ...] = ()  # general settings that it cannot vary
    discrete: bool = False
    relu: bool = False  # its networks', and so S2C's, activation; otherwise tanh
    family: str = "on-policy"  # or off-policy, or value-based
    memory_mb: int = 0  # beyond the task's, and beyond its replays
    settings: Mapping[str, type[Group]] = field(default_factory=dict)  # further groups, by prefix
    version: int = 1  # raise it when a change alters results by more than rounding

    def __post_init__(self) -> None:
        ADDED_GROUPS.update(self.settings)


def on_policy_spec(name: str, rule: Any, *groups: str, **rest: Any) -> AlgorithmSpec:
    loop = "srpl.agents.on_policy.agent:OnPolicyAgent"
    shared = "trust_region", "critic", "loop", "transfer"
    return AlgorithmSpec(name, loop, rule, (*shared, *groups), **rest)


def _on_policy(name: str, rule: str, group: str, omnisafe: str, **rest: Any) -> AlgorithmSpec:
    return on_policy_spec(
        name, f"srpl.agents.on_policy.{group}:{rule}", group, reference_name=omnisafe, **rest
    )


def _ppo(name: str, rule: str, *groups: str, presets: Presets, **rest: Any) -> AlgorithmSpec:
    shared = {"critic.learning_rate": 3e-4, "critic.passes": 40, "critic.batch_size": 64}
    presets = {**{key: (value, Origin.LIBRARY) for key, value in shared.items()}, **presets}
    spec = on_policy_spec(
        name, f"srpl.agents.on_policy.ppo:{rule}", "ppo", *groups, presets=presets, **rest
    )
    without_region = tuple(group for group in spec.groups if group != "trust_region")
    return replace(spec, groups=without_region, reference_name=rule)


def _value_based(name: str, module: str, **rest: Any) -> AlgorithmSpec:
    fixed = (
        "cost_limit",
        "environments",
        "steps_per_epoch",
        "normalise_observations",
        "normalise_costs",
    )
    loop, rule = "srpl.agents.island.agent:ValueAgent", f"srpl.agents.island.{module}:{name}"
    return AlgorithmSpec(
        name,
        loop,
        rule,
        ("dqn", module),
        fixed=fixed,
        discrete=True,
        relu=True,
        family="value-based",
        **rest,
    )


_OFF_POLICY_LOOP = "srpl.agents.off_policy.agent:OffPolicyAgent"
_OFF_POLICY: Presets = {
    "steps": (2_000_000, Origin.PAPER),
    "s2c.update_every": (20_000, Origin.PAPER),
    "s2c.gradient_steps": (10, Origin.AUTHORS),
    "s2c.learning_rate": (1e-3, Origin.PAPER),
}
_CVPO = AlgorithmSpec(
    "CVPO",
    _OFF_POLICY_LOOP,
    "srpl.agents.off_policy.cvpo:CVPO",
    ("replay", "cvpo"),
    reference_name="CVPO",
    presets={
        **_OFF_POLICY,
        "steps_per_epoch": (10_000, Origin.LIBRARY),
        "hidden_sizes": ((128, 128), Origin.LIBRARY),
        "gamma": (0.995, Origin.LIBRARY),
        "normalise_observations": (False, Origin.LIBRARY),
        "normalise_costs": (False, Origin.LIBRARY),
    },
    fixed=("normalise_observations", "normalise_costs"),
    relu=True,
    family="off-policy",
)
_CSC = AlgorithmSpec(
    "CSC",
    _OFF_POLICY_LOOP,
    "srpl.agents.off_policy.csc:CSC",
    ("replay", "trust_region", "critic", "csc"),
    presets={
        **_OFF_POLICY,
        "normalise_costs": (False, Origin.OURS),
        "trust_region.search_steps": (20, Origin.OURS),
        "replay.size": (200_000, Origin.OURS),
        "replay.batch_size": (256, Origin.OURS),
        "replay.updates_per_step": (0.05, Origin.OURS),
        "replay.n_step": (1, Origin.OURS),
        "replay.learning_rate": (2e-4, Origin.OURS),
    },
    fixed=("normalise_costs",),
    family="off-policy",
)

ALGORITHMS = {
    spec.name: spec
    for spec in (
        _on_policy(
            "CPO", "CPO", "cpo", "CPO", presets={"trust_region.search_steps": (20, Origin.LIBRARY)}
        ),
        _on_policy("TRPO-PID", "TRPOPID", "pid", "TRPOPID"),
        _on_policy(
            "SauteRL",
            "Saute",
            "saute",
            "TRPOSaute",
            aliases=("Saute",),
            presets={"normalise_costs": (False, Origin.LIBRARY)},
        ),
        _on_policy("CRPO", "CRPO", "crpo", "OnCRPO"),
        _ppo(
            "PPO",
            "PPO",
            presets={"normalise_costs": (False, Origin.LIBRARY)},
            fixed=("normalise_costs",),
        ),
        _ppo("PPO-Lag", "PPOLag", "lagrange", presets={}, aliases=("PPO-Lagrangian",)),
        _CSC,
        _CVPO,
        _value_based("DQN", "dqn"),
        _value_based("C51", "c51", presets={"hidden_sizes": ((120, 84), Origin.AUTHORS)}),
        _value_based("BootstrapDQN", "bootstrap"),
    )
}


def find_algorithm(typed: str) -> AlgorithmSpec:
    spellings = {
        spelling: spec.name
        for spec in ALGORITHMS.values()
        for spelling in (spec.name, spec.reference_name or spec.name, *spec.aliases)
    }
    return ALGORITHMS[lookup("algorithm", typed, spellings)]


def find_method(typed: str) -> tuple[AlgorithmSpec, bool]:
    """A row of the paper's tables: the algorithm, and whether the name starts with SR-."""
    srpl = typed.strip().lower().startswith(("sr-", "sr_"))
    return find_algorithm(typed.strip()[3:] if srpl else typed), srpl


def find_methods(names: list[str]) -> list[tuple[str, bool]]:
    """Algorithms with their SRPL switch: CPO stands for CPO and SR-CPO, and SR-CPO for itself."""
    found = [find_method(name) for name in names]
    return list(
        dict.fromkeys((spec.name, srpl) for spec, prefixed in found for srpl in (prefixed, True))
    )
