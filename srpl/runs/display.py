"""Showing a run's progress: a bar on a terminal, and an occasional line in a log."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from time import perf_counter

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from srpl.runs.settings import Settings

LOG_SECONDS = 30


@contextmanager
def progress_display(settings: Settings) -> Iterator[Callable[[int, Mapping[str, float]], None]]:
    console = Console(stderr=True, highlight=False)
    title = f"{settings.method} on {settings.env}, seed {settings.seed}"
    columns = BarColumn(bar_width=None), TextColumn("{task.description}")
    bar = Progress(*columns, console=console, disable=not console.is_terminal, refresh_per_second=2)
    task = bar.add_task("starting", total=settings.epochs)
    first_epoch, started, logged = 0, 0.0, 0.0

    def show(epochs: int, row: Mapping[str, float]) -> None:
        nonlocal first_epoch, started, logged
        now = perf_counter()
        if not row:
            first_epoch, started = epochs, now
            resumed = f", resuming from epoch {epochs}" if epochs else ""
            console.print(f"{title}: {settings.epochs:,} epoch(s){resumed}", soft_wrap=True)
            bar.update(task, completed=epochs)
            return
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

    with bar:
        yield show
