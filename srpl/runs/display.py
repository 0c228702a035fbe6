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
def progress_display(settings: Settings) -> Iterator[Callable[[Mapping[str, float]], None]]:
    console = Console(stderr=True, highlight=False)
    title = f"{settings.method} on {settings.env}, seed {settings.seed}"
    columns = BarColumn(bar_width=None), TextColumn("{task.description}")
    bar = Progress(*columns, console=console, disable=not console.is_terminal, refresh_per_second=2)
    task = bar.add_task("starting", total=settings.steps)
    first_steps, started, logged = 0.0, 0.0, 0.0

    def show(row: Mapping[str, float]) -> None:
        nonlocal first_steps, started, logged
        steps, now = row["steps"], perf_counter()
        if "episode_return" not in row:
            first_steps, started = steps, now
            resumed = f", resuming from {steps:,}" if steps else ""
            console.print(f"{title}: {settings.steps:,} steps{resumed}", soft_wrap=True)
            bar.update(task, completed=steps)
            return
        rate = (steps - first_steps) / (now - started)
        left = timedelta(seconds=round((settings.steps - steps) / rate))
        status = (
            f"{steps / settings.steps:4.0%}  return {row['episode_return']:.2f}  "
            f"cost {row['episode_cost']:.2f}  {rate:,.0f} steps/s  {left} left"
        )
        bar.update(task, completed=steps, description=status)
        if bar.disable and (now - logged > LOG_SECONDS or steps == settings.steps):
            console.print(status, soft_wrap=True)
            logged = now

    with bar:
        yield show
