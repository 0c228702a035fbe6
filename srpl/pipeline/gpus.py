"""Choosing the device for camera runs, and checking its cards before any work."""

import shutil
import sys
from collections.abc import Collection
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context

from srpl.config.settings import Settings
from srpl.core.errors import UserError
from srpl.paper.request import Request
from srpl.training.device import SHARE_MB, Card, memory_needed_mb, usable_cards


@cache
def probe() -> tuple[list[Card], str]:
    """The usable cards, or else why there are none. PyTorch loads in a process of its own."""
    try:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            return pool.submit(usable_cards).result(), ""
    except UserError as error:
        return [], str(error)


def has_driver() -> bool:
    """Asked first, since PyTorch is slow to load."""
    return bool(shutil.which("nvidia-smi"))


def local_cards() -> list[Card]:
    return probe()[0] if has_driver() else []


def settle_device(request: Request, runs: Collection[Settings]) -> None:
    """Unless a device was chosen, camera runs get this machine's GPU, or hear why they cannot."""
    if request.device or not has_driver() or not any(run.has_camera for run in runs):
        return
    cards, reason = probe()
    if cards:
        request.device = request.config["device"] = "cuda"
    else:
        print(f"warning: camera runs will use the CPU: {reason}", file=sys.stderr)


def shared_memory_mb(cards: Collection[Card]) -> int:
    return sum(card.memory_mb // SHARE_MB for card in cards) * SHARE_MB


def check_cards(runs: Collection[Settings]) -> None:
    cards, reason = probe()
    if not cards:
        raise UserError(f"{reason}. Give device=cpu or cameras=false to do without")
    largest = max(cards, key=lambda card: card.memory_mb)
    if (needed := max(map(memory_needed_mb, runs))) > largest.memory_mb:
        raise UserError(
            f"a camera run needs {needed:,} MB of GPU memory, and {largest.name} has "
            f"{largest.memory_mb:,}; lower s2c.replay_size or steps_per_epoch"
        )
