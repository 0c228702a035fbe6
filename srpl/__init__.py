"""Safety Representations for Safer Policy Learning (ICLR 2025), replicated."""

from importlib import import_module
from typing import Any

from srpl.envs.gymnasium_ids import register_with_gymnasium
from srpl.s2c.labels import steps_to_cost

# These load on first use: most bring Numba with them.
_LATE = {
    "SRPLWrapper": "srpl.s2c.wrapper",
    "SafetyRepresentation": "srpl.s2c.representation",
    "VectorSRPLWrapper": "srpl.s2c.vector",
    "load_policy": "srpl.training.policy",
    "load_runs": "srpl.runs.table",
    "load_plugin": "srpl.plugins",
    "register_task": "srpl.plugins",
    "register_algorithm": "srpl.plugins",
    "register_features": "srpl.plugins",
    "register_labels": "srpl.plugins",
    "FeatureSource": "srpl.s2c.features",
    "Option": "srpl.config.options",
}
__all__ = ["steps_to_cost", *_LATE]


def __getattr__(name: str) -> Any:
    if name not in _LATE:
        raise AttributeError(f"module 'srpl' has no attribute {name!r}")
    return getattr(import_module(_LATE[name]), name)


register_with_gymnasium()
