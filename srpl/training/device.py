"""Giving a camera run a GPU of its own."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from filelock import FileLock, Timeout

from srpl.core.compiled import cache_root
from srpl.core.errors import UserError


@contextmanager
def claim_one(names: Sequence[str]) -> Iterator[int]:
    """Hold the first that no other run holds, waiting if need be, and give its index."""
    while True:
        for index, name in enumerate(names):
            try:
                held = FileLock(cache_root() / f"gpu-{name}.lock").acquire(blocking=False)
            except Timeout:
                continue
            with held:
                yield index
            return
        time.sleep(1)


@contextmanager
def on_gpu() -> Iterator[str]:
    """Put networks and the renderer on a free GPU, in full float32, and give its name."""
    os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"  # for repeatable sums
    import torch

    if not torch.cuda.is_available():
        raise UserError(f"device cuda: PyTorch {torch.__version__} finds no GPU here")
    gpus = [torch.cuda.get_device_properties(i) for i in range(torch.cuda.device_count())]
    with claim_one([str(gpu.uuid) for gpu in gpus]) as index, torch.device("cuda", index):
        torch.use_deterministic_algorithms(True)
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
        os.environ.setdefault("MUJOCO_GL", "egl")
        os.environ.setdefault("MUJOCO_EGL_DEVICE_ID", str(index))
        yield gpus[index].name
