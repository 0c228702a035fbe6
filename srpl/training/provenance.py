"""What a run was made with: code, packages and hardware."""

import platform
import sys
from importlib.metadata import distributions, packages_distributions
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_info

from srpl.core.project import PACKAGE, commit, source_digest
from srpl.runs.user_code import PLUGINS
from srpl.training.arithmetic import arithmetic, cpu

PACKAGES = {
    "gymnasium", "gymnasium-robotics", "llvmlite", "metadrive-simulator", "mujoco", "numba",
    "numpy", "omnisafe", "panda3d", "safety-gymnasium", "scipy", "srpl-repro", "torch",
}  # fmt: skip
TRAINING_LAYERS = "config", "envs", "nets", "s2c", "agents", "reference"
TRAINING_FILES = "srpl/core/compiled.py", "srpl/training/train.py", "srpl/training/transfer.py"


def provenance() -> dict[str, Any]:
    """Call it once the agent is built, so that all its code has been loaded."""
    installed = installed_versions()
    blas = {
        f"{pool['internal_api']} {pool['version']} {pool.get('architecture', '')}".strip()
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    return {
        "commit": commit(),
        "code": {part: source_digest(part) for part in _training_code()},
        "python": platform.python_version(),
        "packages": {name: installed[name] for name in sorted(_packages() & set(installed))},
        "cpu": cpu(),
        "blas": sorted(blas),
        "arithmetic": arithmetic(),
    }


def installed_versions() -> dict[str, str]:
    return {_normal(each.name or ""): each.version for each in distributions()}


def _training_code() -> list[str]:
    """Only the folders in use, so that an edit to one simulator leaves the others' runs alone."""
    folders = {
        Path(*name.split("."))
        for name, module in list(sys.modules.items())
        if name.startswith(tuple(f"{PACKAGE.name}.{layer}" for layer in TRAINING_LAYERS))
        and hasattr(module, "__path__")
    }
    return sorted({*TRAINING_FILES, *(folder.as_posix() for folder in folders)})


def _packages() -> set[str]:
    """A plugin may rest on any package that is loaded."""
    providers = packages_distributions() if PLUGINS else {}
    loaded = providers.keys() & sys.modules.keys()
    return PACKAGES | {_normal(name) for module in loaded for name in providers[module]}


def _normal(name: str) -> str:
    return name.lower().replace("_", "-").replace(".", "-")
