"""What a run takes over from a finished one."""

from srpl.agents.registry import ALGORITHMS
from srpl.config.options import CHOOSERS, keys_of
from srpl.config.s2c import MEANING_KEYS
from srpl.config.schema import flatten
from srpl.config.settings import Settings
from srpl.core.arrays import Arrays
from srpl.core.errors import UserError
from srpl.runs.store import RunStore
from srpl.runs.stored import DivergedRun, StoredRun

# These give a network's inputs and outputs their meaning, so they must agree.
SHARED = (
    "lidar",
    "sensor",
    "gt_safety",
    "features",
    "hidden_sizes",
    "normalise_observations",
    "loop.normaliser",
)
SHARED_BY_S2C = ("srpl", *MEANING_KEYS)


def find_source(settings: Settings) -> StoredRun | DivergedRun | None:
    return RunStore.of("both").source_of(settings)


def inherit(settings: Settings, source: StoredRun | None) -> Arrays:
    """Starting values for some of the run's weights. Critics and optimisers always start anew."""
    transfer = settings.transfer
    if transfer.source is None:
        return {}
    if source is None:
        raise UserError(f"cannot transfer from {transfer.source}: it holds no complete run")
    _check_compatible(source, settings)
    weights = source.weights()

    def part(name: str, new_name: str | None = None) -> Arrays:
        return {
            key.replace(name, new_name or name, 1): values
            for key, values in weights.items()
            if key.startswith(f"{name}.")
        }

    inherited = part("policy") | part("normaliser") | part("features") if transfer.policy else {}
    if transfer.s2c != "none":
        inherited |= part("s2c") | (part("s2c_normaliser") or part("normaliser", "s2c_normaliser"))
    return inherited


def start_from(inherited: Arrays, live: Arrays, settings: Settings) -> None:
    for name, values in inherited.items():
        if name not in live or live[name].shape != values.shape:
            source = settings.transfer.source
            raise UserError(f"cannot transfer from {source}: its {name} does not fit this run")
        live[name][...] = values


def _check_compatible(source: StoredRun, settings: Settings) -> None:
    def refuse(reason: str) -> UserError:
        return UserError(f"cannot transfer from {source.folder}: {reason}")

    theirs, ours = flatten(source.settings), flatten(settings)
    options = [key for chooser in CHOOSERS for key in keys_of((chooser, ours.get(chooser, "")))]
    for key in (*SHARED, *SHARED_BY_S2C, *options):
        if theirs.get(key) != ours.get(key):
            raise refuse(f"its {key} is {theirs.get(key)}, not {ours.get(key)}")
    # The merged lidar exists so that both Point tasks have one observation.
    if source.settings.env != settings.env and settings.lidar != "merged":
        raise refuse(f"{source.settings.env} and {settings.env} have different observations")
    algorithm = ALGORITHMS.get(source.settings.algo)  # a plugin's need not be loaded
    if algorithm and algorithm.relu:
        raise refuse(f"{source.settings.algo}'s networks use ReLU")
    same_inputs = bool(source.settings.saute) == bool(settings.saute)
    if settings.transfer.policy and not same_inputs:
        raise refuse(f"{source.settings.algo}'s policy does not fit {settings.algo}")
