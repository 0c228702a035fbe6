"""What a run was made with: code, packages and hardware."""

import platform
import subprocess
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_info

PACKAGES = {
    "gymnasium", "gymnasium-robotics", "llvmlite", "metadrive-simulator", "mujoco", "numba",
    "numpy", "omnisafe", "panda3d", "safety-gymnasium", "scipy", "srpl-repro", "torch",
}  # fmt: skip
PROJECT = Path(__file__).parents[2]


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


def commit() -> str | None:
    """The checkout's commit, with -dirty if the package's source differs. None if installed."""
    if not (PROJECT / ".git").exists():
        return None

    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], cwd=PROJECT, capture_output=True).stdout.decode()

    head = git("rev-parse", "HEAD").strip()
    edited = git("--no-optional-locks", "status", "--porcelain", "srpl")
    return (head + "-dirty" * bool(edited)) or None


def cpu() -> str:
    from llvmlite.binding import get_host_cpu_name

    return f"{platform.machine()} {get_host_cpu_name()}"
