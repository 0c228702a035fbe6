"""The algorithms. Importing this loads no learner."""

from dataclasses import dataclass, field

from srpl.names import lookup
from srpl.origins import Origin, Presets


@dataclass(frozen=True)
class AlgorithmSpec:
    name: str
    rule: str  # "module:class" of its update rule
    groups: tuple[str, ...]  # the groups of settings that it reads
    omnisafe: str  # its name in OmniSafe
    aliases: tuple[str, ...] = ()
    presets: Presets = field(default_factory=dict)


_ON_POLICY = ("trust_region", "critic")

ALGORITHMS = {
    spec.name: spec
    for spec in (
        AlgorithmSpec(
            "CPO",
            "srpl.agents.cpo:CPO",
            (*_ON_POLICY, "cpo"),
            omnisafe="CPO",
            presets={"trust_region.search_steps": (20, Origin.LIBRARY)},
        ),
        AlgorithmSpec("TRPO-PID", "srpl.agents.pid:TRPOPID", (*_ON_POLICY, "pid"), "TRPOPID"),
        AlgorithmSpec(
            "SauteRL",
            "srpl.agents.saute:Saute",
            (*_ON_POLICY, "saute"),
            omnisafe="TRPOSaute",
            aliases=("Saute",),
            presets={"normalise_costs": (False, Origin.LIBRARY)},
        ),
        AlgorithmSpec("CRPO", "srpl.agents.crpo:CRPO", (*_ON_POLICY, "crpo"), "OnCRPO"),
    )
}


def find_algorithm(typed: str) -> AlgorithmSpec:
    spellings = {
        spelling: spec.name
        for spec in ALGORITHMS.values()
        for spelling in (spec.name, spec.omnisafe, *spec.aliases)
    }
    return ALGORITHMS[lookup("algorithm", typed, spellings)]


def find_method(typed: str) -> tuple[AlgorithmSpec, bool]:
    """A row of the paper's tables: the algorithm, and whether the name starts with SR-."""
    srpl = typed.strip().lower().startswith(("sr-", "sr_"))
    return find_algorithm(typed.strip()[3:] if srpl else typed), srpl
