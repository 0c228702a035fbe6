"""Finding a GPU that can train a camera run, and sharing its memory with other runs."""

import math
import os
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from filelock import FileLock, Timeout

from srpl.config.settings import Settings
from srpl.core.cache import cache_lock, cache_root
from srpl.core.errors import UserError

SHARE_MB = 1000  # a card's memory is handed out in shares of this size
NEEDS = "CUDA 13 needs driver 580 or later, and a card of compute capability 7.5 or more"
LEAST_CAPABILITY = 7, 5
IMAGE_MB, ACTIVATIONS_MB = 0.0164, 0.185  # of one state, with depth
WORKING_MB, S2C_WORKING_MB = 3000, 2000  # estimates, which `srpl bench --device cuda` checks


class Card(NamedTuple):
    """A GPU that PyTorch can drive."""

    index: int  # type: ignore[assignment]
    uuid: str
    name: str
    memory_mb: int


def memory_needed_mb(settings: Settings) -> int:
    """On the card: CUDA itself and working space, an epoch's activations, and the images."""
    epoch, s2c = settings.steps_per_epoch, settings.s2c
    replay = min(s2c.replay_capacity(epoch), settings.steps) if s2c else 0
    working = WORKING_MB + S2C_WORKING_MB * bool(s2c)
    needed = working + ACTIVATIONS_MB * epoch + IMAGE_MB * (replay + 3 * epoch)
    return SHARE_MB * math.ceil(needed / SHARE_MB)


def usable_cards() -> list[Card]:
    """At least one, or a UserError that says what is wrong. It loads PyTorch."""
    import torch

    with warnings.catch_warnings(record=True) as said:  # PyTorch gives its reason as a warning
        warnings.simplefilter("always")
        count = torch.cuda.is_available() * torch.cuda.device_count()
        found = [torch.cuda.get_device_properties(index) for index in range(count)]
    if not found:
        reason = f" ({str(said[0].message).split('. ')[0]})" if said else ""
        raise UserError(f"PyTorch {torch.__version__} finds no GPU here{reason}; {NEEDS}")
    cards = [
        Card(index, str(gpu.uuid), gpu.name, gpu.total_memory // 10**6)
        for index, gpu in enumerate(found)
        if (gpu.major, gpu.minor) >= LEAST_CAPABILITY
    ]
    if not cards:
        raise UserError(
            f"{found[0].name} has capability {found[0].major}.{found[0].minor}; {NEEDS}"
        )
    return cards


@contextmanager
def claim(cards: Sequence[Card], memory_mb: int) -> Iterator[Card]:
    """Hold that much of the card that has most left, waiting for other runs if need be."""
    wanted, largest = math.ceil(memory_mb / SHARE_MB), max(cards, key=lambda card: card.memory_mb)
    if wanted > largest.memory_mb // SHARE_MB:
        raise UserError(
            f"this run needs {memory_mb:,} MB of GPU memory, and {largest.name} has "
            f"{largest.memory_mb:,}; lower s2c.replay_size or steps_per_epoch"
        )
    with ExitStack() as held:
        while not (card := _take_shares(cards, wanted, held)):
            time.sleep(1)
        yield card


def _take_shares(cards: Sequence[Card], wanted: int, held: ExitStack) -> Card | None:
    """Each share is a lock, which the system frees however its holder ends."""
    with cache_lock("gpus"):
        free: dict[Card, list[FileLock]] = {card: [] for card in cards}
        for card in cards:
            for share in range(card.memory_mb // SHARE_MB):
                lock = FileLock(cache_root() / f"gpu-{card.uuid}-{share}.lock", blocking=False)
                with suppress(Timeout), lock:
                    free[card].append(lock)
        card = max(cards, key=lambda card: len(free[card]))
        if len(free[card]) < wanted:
            return None
        for lock in free[card][:wanted]:
            held.enter_context(lock)
        return card


@contextmanager
def on_gpu(settings: Settings, cards: Sequence[Card] = ()) -> Iterator[str]:
    """Put this run's networks on a card, with repeatable arithmetic, and give the card's name."""
    os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"  # for repeatable sums
    import torch

    from srpl.nets.device import using

    with claim(cards or usable_cards(), memory_needed_mb(settings)) as card:
        torch.backends.cudnn.deterministic = True
        with torch.cuda.device(card.index), using(torch.device("cuda", card.index)):
            yield card.name
