"""What names a run and what seeds it. The encoding is frozen: stored runs depend on it."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from srpl.config.arena import STOCK_ARENAS
from srpl.config.recipes import FORMAT_1_VARIANTS
from srpl.config.schema import Declaration

# Format 1 hashed these keys whatever their values. Any other counts once it leaves its fixed value.
_ALWAYS_COUNTED = frozenset(
    group + key
    for group, keys in {
        "": "env algo srpl seed steps engine cost_limit lidar physics environments steps_per_epoch "
        "hidden_sizes gamma normalise_observations normalise_costs episode_window",
        "trust_region.": "target_kl cg_iterations damping search_steps search_decay",
        "critic.": "gae_lambda learning_rate passes batch_size l2 max_gradient_norm",
        "cpo.": "dual_step",
        "pid.": "kp ki kd delay smoothing initial_integral",
        "saute.": "gamma unsafe_reward horizon",
        "crpo.": "tolerance",
        "replay.": "size batch_size updates_per_step n_step learning_rate",
        "cvpo.": "weights learning_rate target_rate samples estep_kl mean_kl std_kl",
        "csc.": "conservatism samples initial_multiplier multiplier_rate step_fraction",
        "dqn.": "learning_rate batch_size target_rate epsilon_decay epsilon_floor replay_size "
        "reset_every",
        "c51.": "atoms bound",
        "bootstrap.": "members prior_scale share",
        "s2c.": "variant horizon bin_size learning_rate batch_size update_every replay_size",
    }.items()
    for key in keys.split()
)
_ALWAYS_COUNTED_ON = {"Island": frozenset({"gt_safety"})}

# These say which code made a run. They name it but never seed it, so that a run under edited code
# can be compared with the old one draw for draw.
CODE_KEYS = (
    "task_version",
    "algorithm_version",
    "s2c_version",
    "camera_version",
    "task_code",
    "algorithm_code",
    "plugin_code",
)


def implied_by_variant(values: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that a format 1 variant's name stands for."""
    presets = FORMAT_1_VARIANTS.get(values.get("s2c.variant", ""), {})
    return {key: value for key, (value, _) in presets.items()}


def implied_by_names(values: Mapping[str, Any]) -> dict[str, Any]:
    """Those, and the ones that the task's name stands for."""
    return STOCK_ARENAS.get(values["env"], {}) | implied_by_variant(values)


def counted(values: Mapping[str, Any], declared: Mapping[str, Declaration]) -> dict[str, Any]:
    """The settings that tell a run from every other."""
    always = _ALWAYS_COUNTED | _ALWAYS_COUNTED_ON.get(values["env"], frozenset())
    implied = implied_by_names(values)
    return {
        key: value
        for key, value in values.items()
        if key in always or key not in declared or value != implied.get(key, declared[key].default)
    }


def name_digest(identity: Mapping[str, Any]) -> str:
    return _digest({**identity, "method_version": 1})[:10]


def random_stream(identity: Mapping[str, Any], stream: str, epoch: int) -> np.random.Generator:
    """`steps` is left out: a shorter run is the beginning of a longer one."""
    seeding = {key: value for key, value in identity.items() if key not in CODE_KEYS}
    digest = _digest({**seeding, "steps": None, "stream": [stream, epoch]})
    return np.random.default_rng(int(digest, 16))


def _digest(values: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
