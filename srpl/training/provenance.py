"""What a run was made with: code, packages and hardware."""

import platform
from importlib.metadata import distributions
from typing import Any

from threadpoolctl import threadpool_info

from srpl.core.project import commit

PACKAGES = {
    "gymnasium", "gymnasium-robotics", "llvmlite", "metadrive-simulator", "mujoco", "numba",
    "numpy", "omnisafe", "panda3d", "safety-gymnasium", "scipy", "srpl-repro", "torch",
}  # fmt: skip


def provenance() -> dict[str, Any]:
    installed = {(d.name or "").lower().replace("_", "-"): d.version for d in distributions()}
    blas = {
        f"{pool['internal_api']} {pool['version']} {pool.get('architecture', '')}".strip()
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    return {
        "commit": commit(),
        "python": platform.python_version(),
        "packages": {name: installed[name] for name in sorted(PACKAGES & set(installed))},
        "cpu": cpu(),
        "blas": sorted(blas),
    }


def cpu() -> str:
    from llvmlite.binding import get_host_cpu_name

    return f"{platform.machine()} {get_host_cpu_name()}"
