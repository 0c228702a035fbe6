"""Training a stored run again, as exactly as this machine can, and comparing the two logs."""

import os
import platform
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError
from rich.console import Console
from rich.progress import Progress

from srpl.config.values import Count
from srpl.core.errors import UserError
from srpl.core.project import commit
from srpl.plugins import srpl_command
from srpl.runs.store import RunStore
from srpl.runs.stored import PROGRESS, StoredRun
from srpl.runs.user_code import PLUGINS
from srpl.training.agreement import LEVEL, predicted_ranges
from srpl.training.arithmetic import adopt, cpu, libc
from srpl.training.provenance import installed_versions
from srpl.training.rebuild import Rebuild
from srpl.training.rerun import Rerun


class Verdict(IntEnum):
    """The command's exit status. 2 is a usage error."""

    IDENTICAL, DIFFERENT, CONSISTENT = 0, 1, 3


class Options(NamedTuple):
    """`may_install` is asked, with a question, before an earlier lock is downloaded."""

    steps: str | None = None
    may_install: Callable[[str], bool] = lambda question: False
    python: Path | None = None
    seeds: int = 8
    gpu: bool = False


def retrain(folder: Path, options: Options) -> Verdict:
    """With the code here, then at the run's own commit, and failing both by distribution."""
    run = StoredRun.open(folder)
    stored = run.verified(PROGRESS).read_text().splitlines()[: _epochs(run, options.steps) + 1]
    if RunStore.of("both").source_was_replaced(run):
        raise UserError(f"cannot retrain {folder}: {run.settings.transfer.source} was replaced")
    first = run.sittings[0]
    environment, lacking = adopt(first)
    train = ["train", f"--device={'cuda' if options.gpu else 'cpu'}"]
    rebuild, rerun = (
        Rebuild(first, run.settings),
        Rerun(run, [*srpl_command(), *train], environment),
    )
    machine, code = list(_machine_differences(run, lacking)), list(_code_differences(run))
    if first["cpu"] != cpu() and not lacking:
        print(f"This {cpu()} CPU computes as the run's {first['cpu']} did.")

    if not (other := run.other_code()) and _is_identical(rerun, stored, "the code here"):
        return Verdict.IDENTICAL
    # The run's commit is of no help on a CPU that cannot round as it did.
    if other or (code and not lacking):
        if not (obstacle := _obstacle(rebuild, options)):
            python, source = rebuild.prepare(options.python)
            plugins = (f"--plugin={path}" for path in PLUGINS)
            command = [str(python), "-P", "-m", "srpl", *plugins, *train]
            rerun, code = Rerun(run, command, environment | {"PYTHONPATH": str(source)}, True), []
            if _is_identical(rerun, stored, f"commit {rebuild.commit[:7]} and its lock"):
                return Verdict.IDENTICAL
        elif other:
            raise UserError(f"cannot retrain {folder}: {other}; and {obstacle}")
        else:
            code.append(obstacle)
    if not machine and not code:
        print("Different, although the code, packages and arithmetic are the run's own.")
        return Verdict.DIFFERENT
    print("The same bytes are out of reach here:", *machine, *code, sep="\n  ")
    return _compare_by_distribution(rerun, stored, options.seeds)


def _epochs(run: StoredRun, steps: str | None) -> int:
    settings = run.settings
    try:
        wanted = settings.steps if steps is None else TypeAdapter(Count).validate_python(steps)
    except ValidationError:
        raise UserError(f"--steps takes a whole number, such as 200k, not {steps!r}") from None
    if not settings.steps_per_epoch <= wanted <= settings.steps:
        raise UserError(
            f"{run.folder} has from {settings.steps_per_epoch:,} to {settings.steps:,} steps to "
            f"compare with, not {wanted:,}"
        )
    return wanted // settings.steps_per_epoch


def _machine_differences(run: StoredRun, lacking: list[str]) -> Iterator[str]:
    first, *later = run.sittings
    if lacking:
        yield f"it was trained on {first['cpu']}, and this CPU lacks {', '.join(lacking)}"
    elif "arithmetic" not in first and first["cpu"] != cpu():
        yield f"it records only the name of its CPU, {first['cpu']}"
    if (then := first.get("arithmetic", {}).get("libc", libc())) != libc():
        yield f"its C library was {then}, and this one is {libc()}"
    if first.get("gpu"):
        yield f"it was trained on a GPU, {first['gpu']}; another card or driver rounds differently"
    for sitting in later:
        yield f"it resumed in epoch {sitting.get('from_epoch')} with other code or on another CPU"


def _code_differences(run: StoredRun) -> Iterator[str]:
    first, installed = run.sittings[0], installed_versions()
    then = first["commit"] or "unknown"
    if then != commit() or (then.endswith("-dirty") and run.edited_code()):
        yield f"its commit is {then[:7]}{'-dirty' * then.endswith('-dirty')}"
    if run.settings.engine == "fast":  # the reference environment has its own
        versions = {"python": first.get("python"), **first["packages"]}
        now = {"python": platform.python_version(), **installed}
        if changed := [f"{name} {was}" for name, was in versions.items() if now.get(name) != was]:
            yield f"it had {', '.join(changed)}"


def _obstacle(rebuild: Rebuild, options: Options) -> str:
    if rebuild.obstacle:
        return f"its commit cannot be built: {rebuild.obstacle}"
    question = f"Install the packages of commit {rebuild.commit[:7]} in the cache (about 2 GB)?"
    if rebuild.downloads and not options.may_install(question):
        return "add --build to install that commit's packages in the cache, and train with those"
    return ""


def _is_identical(rerun: Rerun, stored: list[str], means: str) -> bool:
    with _bar() as bar:
        task = bar.add_task(f"Training with {means}", total=len(stored))

        def is_enough(lines: list[str]) -> bool:
            bar.update(task, completed=len(lines))
            return len(lines) >= len(stored) or lines != stored[: len(lines)]

        lines = rerun.log(rerun.run.settings.seed, is_enough)
    if lines[: len(stored)] == stored:
        steps = (len(stored) - 1) * rerun.run.settings.steps_per_epoch
        print(f"Identical: all {len(stored) - 1} rows of the first {steps:,} steps, with {means}.")
        return True
    lines.append("(it diverged)")
    row = next(number for number, line in enumerate(stored) if lines[number] != line)
    print(f"With {means}, the logs part at row {row}. Stored, then new:")
    print(*stored[:1] * bool(row), stored[row], lines[row], sep="\n", flush=True)
    return False


def _compare_by_distribution(rerun: Rerun, stored: list[str], count: int) -> Verdict:
    print(f"So this compares by distribution, with {count} new seeds.", flush=True)
    with _bar() as bar, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:

        def train(seed: int) -> list[str]:
            task = bar.add_task(f"Seed {seed}", total=len(stored))

            def is_enough(lines: list[str]) -> bool:
                bar.update(task, completed=len(lines))
                return len(lines) >= len(stored)

            return rerun.log(seed, is_enough)[: len(stored)]

        first_seed = rerun.run.settings.seed + 1
        logs = list(pool.map(train, range(first_seed, first_seed + count)))
    whole = [log for log in logs if len(log) == len(stored) and "nan" not in log[-1]]
    if len(whole) < count:
        print(f"{count - len(whole)} of them diverged.")
    if len(whole) < 3:
        return Verdict.DIFFERENT
    ranges = predicted_ranges(stored, whole)
    for each in ranges:
        print(
            f"  {each.quantity:12} stored {each.stored:,.2f}; a further seed lies from "
            f"{each.low:,.2f} to {each.high:,.2f} with a chance of {LEVEL:.0%}"
        )
    if all(each.holds for each in ranges):
        print("Consistent: the stored log could be one of these seeds. That is no proof of it.")
        return Verdict.CONSISTENT
    print("Different: the stored log lies outside the range of these seeds.")
    return Verdict.DIFFERENT


def _bar() -> Progress:
    console = Console(stderr=True)
    return Progress(console=console, disable=not console.is_terminal, transient=True)
