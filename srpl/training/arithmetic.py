"""The instructions that a run's sums were made with, and how another CPU can use the same."""

import os
import platform
import re
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from llvmlite.binding import get_host_cpu_features, get_host_cpu_name
from threadpoolctl import threadpool_info

# These set a vector's width and whether a multiply and an add round once. No others change a sum.
ROUNDING_FEATURES = {"avx", "avx2", "fma", "avx512f", "avx512vl", "avx512dq", "avx512bw", "sve"}
VARIABLES = "NUMBA_CPU_", "NUMBA_ENABLE_AVX", "NPY_", "OPENBLAS_CORETYPE", "OPENBLAS_L2", "ATEN_CPU"
SC_LEVEL2_CACHE_SIZE = 191  # glibc's, which Python has no name for


class Adoption(NamedTuple):
    """The environment for a process that rounds as a run did, or else what this CPU lacks."""

    environment: dict[str, str]
    lacking: list[str]


def cpu() -> str:
    return f"{platform.machine()} {get_host_cpu_name()}"


def libc() -> str:
    return " ".join(platform.libc_ver()).strip()


def arithmetic() -> dict[str, Any]:
    """What this process computes with, whether the CPU or a variable chose it."""
    from numba import config
    from numba.core.codegen import get_host_cpu_features as numba_features

    features = config.CPU_FEATURES  # type: ignore[attr-defined]
    features = (numba_features() if features is None else features).split(",")
    loops: Any = np.array.__self__  # type: ignore[attr-defined]  # NumPy 1 and 2 name it differently
    kernels = {pool.get("architecture") for pool in _own_openblas()}
    l2_size = os.sysconf(SC_LEVEL2_CACHE_SIZE) // 1024 if libc().startswith("glibc") else 0
    torch = sys.modules.get("torch")
    return {
        "numba_cpu": config.CPU_NAME or get_host_cpu_name(),  # type: ignore[attr-defined]
        "numba_features": " ".join(name[1:] for name in features if name.startswith("+")),
        "numpy_unused": " ".join(
            n for n in loops.__cpu_dispatch__ if not loops.__cpu_features__[n]
        ),
        "openblas_kernel": kernels.pop() if len(kernels) == 1 else "",
        "openblas_l2_kb": os.environ.get("OPENBLAS_L2_SIZE") or str(l2_size),
        "torch": torch.backends.cpu.get_cpu_capability() if torch else "",
        "libc": libc(),
    }


def adopt(sitting: Mapping[str, Any]) -> Adoption:
    """`sitting` is a run's record, or one of those that it lists as earlier."""
    machine = sitting["cpu"].partition(" ")[0]
    if machine != platform.machine():
        return Adoption(dict(os.environ), [f"the {machine} instruction set"])
    host, then = get_host_cpu_features(), sitting.get("arithmetic") or _inferred(sitting)
    used = set(then["numba_features"].split())
    if lacking := sorted(name for name in used & ROUNDING_FEATURES if not host.get(name)):
        return Adoption(dict(os.environ), lacking)
    features = (("+" if has and name in used else "-") + name for name, has in sorted(host.items()))
    chosen = {
        "NUMBA_CPU_NAME": then["numba_cpu"],
        "NUMBA_CPU_FEATURES": ",".join(features),
        "NPY_DISABLE_CPU_FEATURES": then["numpy_unused"],
        "OPENBLAS_CORETYPE": then["openblas_kernel"],
        "OPENBLAS_L2_SIZE": then.get("openblas_l2_kb", ""),
        "ATEN_CPU_CAPABILITY": then.get("torch", "").lower(),
        "ONEDNN_MAX_CPU_ISA": "AVX2" * (then.get("torch") == "AVX2"),
    }
    kept = {name: value for name, value in os.environ.items() if not name.startswith(VARIABLES)}
    return Adoption(kept | {name: value for name, value in chosen.items() if value}, [])


def _own_openblas() -> list[dict[str, Any]]:
    """NumPy's and SciPy's. OpenCV brings a third, which no run computes with."""
    pools = (pool for pool in threadpool_info() if pool["internal_api"] == "openblas")
    return [pool for pool in pools if re.search(r"(numpy|scipy)\.libs", pool["filepath"])]


def _inferred(sitting: Mapping[str, Any]) -> dict[str, str]:
    """For a record that names only its CPU and BLAS kernels."""
    name = sitting["cpu"].partition(" ")[2]
    blas = sorted(library.split() for library in sitting["blas"] if library.startswith("openblas"))
    features = {feature for feature, has in get_host_cpu_features().items() if has}
    wide = "avx512f" in features
    if sitting["cpu"] != cpu():
        wide = bool(re.search(r"znver[4-9]|avx512|(cascade|cooper|ice|tiger)lake|rapids", name))
        features |= {f for f in ROUNDING_FEATURES if f != "sve" and platform.machine() == "x86_64"}
        if not wide:
            features = {f for f in features if not re.match(r"avx(512|10|vnni)|gfni|evex", f)}
    narrow_x86 = platform.machine() == "x86_64" and not wide
    return {
        "numba_cpu": name,
        "numba_features": " ".join(features),
        "numpy_unused": "X86_V4 AVX512_ICL AVX512_SPR" * narrow_x86,
        "openblas_kernel": blas[-1][-1] if blas else "",  # the newest: OpenCV's is an old one
    }
