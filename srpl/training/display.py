"""Showing a run's progress: a bar on a terminal, a line now and then in a log, TensorBoard."""

import csv
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from srpl.config.settings import Settings
from srpl.core.errors import UserError
from srpl.core.names import load
from srpl.runs.stored import PROGRESS

LOG_SECONDS = 30


@contextmanager
def progress_display(
    settings: Settings, tensorboard: Path | None = None
) -> Iterator[Callable[[int, Mapping[str, float]], None]]:
    if tensorboard and not find_spec("tensorboard"):
        raise UserError("--tensorboard needs the package of that name: pip install tensorboard")
    writers = ExitStack()
    writer: Any = None
    console = Console(stderr=True, highlight=False)
    title = f"{settings.method} on {settings.env}, seed {settings.seed}"
    columns = BarColumn(bar_width=None), TextColumn("{task.description}")
    bar = Progress(*columns, console=console, disable=not console.is_terminal, refresh_per_second=2)
    task = bar.add_task("starting", total=settings.epochs)
    first_epoch, started, logged = 0, 0.0, 0.0

    def show(epochs: int, row: Mapping[str, float]) -> None:
        nonlocal first_epoch, started, logged, writer
        now = perf_counter()
        if not row:
            first_epoch, started = epochs, now
            resumed = f", resuming from epoch {epochs}" if epochs else ""
            console.print(f"{title}: {settings.epochs:,} epoch(s){resumed}", soft_wrap=True)
            bar.update(task, completed=epochs)
            if tensorboard:  # only now is the folder ours
                writer = writers.enter_context(closing(_board(tensorboard, epochs)))
            return
        if writer:
            _add_row(writer, row)
        epoch_seconds = (now - started) / (epochs - first_epoch)
        left = timedelta(seconds=round((settings.epochs - epochs) * epoch_seconds))
        status = (
            f"{epochs / settings.epochs:4.0%}  return {row['episode_return']:.2f}  "
            f"cost {row['episode_cost']:.2f}  "
            f"{row['steps'] / epochs / epoch_seconds:,.0f} steps/s  {left} left"
        )
        bar.update(task, completed=epochs, description=status)
        if bar.disable and (now - logged > LOG_SECONDS or epochs == settings.epochs):
            console.print(status, soft_wrap=True)
            logged = now

    with bar, writers:
        yield show


def _board(folder: Path, epochs: int) -> Any:
    """A writer whose events start again from the run's log, so that each step is there once."""
    for events in folder.glob("events.out.tfevents.*"):
        events.unlink()
    writer = load("tensorboard.summary:Writer")(str(folder))
    lines = (folder.parent / PROGRESS).read_text().splitlines() if epochs else []
    for row in csv.DictReader(lines):
        _add_row(writer, {name: float(value) for name, value in row.items()})
    return writer


def _add_row(writer: Any, row: Mapping[str, float]) -> None:
    for name, value in row.items():
        writer.add_scalar(name, value, step=int(row["steps"]))
