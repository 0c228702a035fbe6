"""Commands that train and keep single runs."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from srpl.cli.options import Algo, Changes, Env, Srpl, split_pairs
from srpl.core.errors import DivergedError, UserError
from srpl.core.names import lookup

if TYPE_CHECKING:
    from srpl.config.settings import Settings

app = typer.Typer()
Device = Annotated[str, Option(metavar="cpu|cuda", help="For camera runs.")]


@app.command()
def train(
    env: Env,
    algo: Algo,
    out: Annotated[Path, Option(metavar="RUN_FOLDER", help="Created if missing.")],
    srpl: Srpl = False,
    seed: int = 0,
    steps: Annotated[str | None, Option(metavar="N", help="Default: the paper's.")] = None,
    changes: Changes = None,
    engine: Annotated[str | None, Option(metavar="fast|reference", help="Default: fast.")] = None,
    device: Device = "cpu",
    tensorboard: Annotated[
        bool, Option("--tensorboard", help="Also log to RUN_FOLDER/tensorboard.")
    ] = False,
    checkpoint_seconds: Annotated[float, Option(min=0, help="Time between checkpoints.")] = 120,
    wait: Annotated[
        bool, Option("--wait", help="If another process is training this run, wait for it.")
    ] = False,
    restart: Annotated[
        bool, Option("--restart", help="Train anew. The folder's run moves to replaced/ in it.")
    ] = False,
    keep_checkpoint: Annotated[
        bool, Option("--keep-checkpoint", help="However large, so that more --steps can follow.")
    ] = False,
    allow_divergence: Annotated[
        bool, Option("--allow-divergence", help="Exit with 0 once a divergence is recorded.")
    ] = False,
    name: Annotated[
        str | None, Option(metavar="RUN", help="Refuse unless the run has this name.")
    ] = None,
) -> None:
    """Train one run. Started again, it resumes; once complete, it does nothing."""
    from srpl.agents.registry import find_method
    from srpl.reference.environment import enter_reference
    from srpl.runs.resolve import canonical_changes, resolve
    from srpl.runs.stored import DIVERGED

    named = [
        (key, value) for key, value in (("steps", steps), ("engine", engine)) if value is not None
    ]
    algorithm, prefixed = find_method(algo)
    changed = canonical_changes(named + split_pairs(changes))
    settings = resolve(env, algorithm.name, srpl or prefixed, seed, changed)
    out, gpu = out.expanduser(), _is_gpu(device)
    if name not in (None, settings.name):
        raise UserError(
            f"this run was planned as {name}, but is now {settings.name}: a plugin or a default "
            "was edited meanwhile; start the workflow again"
        )
    try:
        if not restart and _is_already_complete(settings, out):
            return
        if settings.engine == "reference":
            enter_reference()

        from srpl.training.display import progress_display
        from srpl.training.train import train as train_run

        with progress_display(settings, out / "tensorboard" if tensorboard else None) as show:
            train_run(settings, out, show, checkpoint_seconds, gpu, wait, restart, keep_checkpoint)
        print(f"{out} is complete")
    except DivergedError as error:
        if not (allow_divergence and (out / DIVERGED).exists()):
            raise
        print(f"diverged: {error}")


def _is_already_complete(settings: "Settings", out: Path) -> bool:
    from srpl.runs.folder import RunFolder
    from srpl.runs.store import weights_sha256
    from srpl.runs.stored import StoredRun
    from srpl.training.backfill import diagnostics_of
    from srpl.training.transfer import find_source

    if not RunFolder(out, settings, weights_sha256(find_source(settings))).is_complete():
        return False
    run = StoredRun.open(out)
    print(f"{out} is already complete")
    if run.origin == "own":
        if edited := run.edited_code():
            print(f"Code has been edited since, in {', '.join(edited)}; --restart trains it again.")
        diagnostics_of(run, store=True)
    return True


@app.command()
def settings(env: Env, algo: Algo, srpl: Srpl = False, changes: Changes = None) -> None:
    """List a run's settings with their values, origins and meanings."""
    from srpl.agents.registry import find_method
    from srpl.config.schema import flatten
    from srpl.config.settings import declarations
    from srpl.config.values import show
    from srpl.runs.resolve import canonical_changes, origins, resolve

    algorithm, prefixed = find_method(algo)
    changed = canonical_changes(split_pairs(changes))
    resolved = resolve(env, algorithm.name, srpl or prefixed, changes=changed)
    values = flatten(resolved)
    for key, origin in origins(resolved).items():
        print(
            f"{key:28}{show(values.get(key, '-')):10} {origin.value:9}{declarations()[key].meaning}"
        )


@app.command()
def retrain(
    folder: Annotated[Path, Argument(metavar="RUN_FOLDER")],
    steps: Annotated[str | None, Option(metavar="N", help="Only the first N steps.")] = None,
    build: Annotated[
        bool | None,
        Option(help="If need be, install its commit's packages in the cache. Default: ask."),
    ] = None,
    python: Annotated[
        Path | None, Option(metavar="FILE", help="The Python for that, if not on the PATH.")
    ] = None,
    seeds: Annotated[int, Option(min=3, max=100, help="For a comparison by distribution.")] = 8,
    device: Device = "cpu",
) -> None:
    """Train a stored run again and compare the logs.

    Exits with 0 if they are identical, 1 if they differ, and 3 if they agree only by distribution.
    """
    from srpl.training.retrain import Options
    from srpl.training.retrain import retrain as retrain_run

    def may_install(question: str) -> bool:
        return sys.stdin.isatty() and typer.confirm(question, True) if build is None else build

    options = Options(steps, may_install, python and python.expanduser(), seeds, _is_gpu(device))
    raise typer.Exit(int(retrain_run(folder, options)))


def _is_gpu(device: str) -> bool:
    return lookup("device", device, {"cpu": "cpu", "cuda": "cuda"}) == "cuda"


@app.command()
def archive(
    folders: Annotated[
        list[Path] | None,
        Argument(metavar="[RUN_FOLDER]...", help="Keep these, even if no target has them."),
    ] = None,
    root: Annotated[
        Path | None, Option("--from", metavar="FOLDER", help="In place of results/runs.")
    ] = None,
) -> None:
    """Copy the targets' finished and diverged runs, at any seed, into results/archive."""
    from srpl.pipeline.archive import archive_runs
    from srpl.runs.stored import ARCHIVE, RUNS

    if folders and root:
        raise UserError("give run folders or --from, not both")
    folders, root = [folder.expanduser() for folder in folders or []], (root or RUNS).expanduser()
    for path in folders or [root]:
        if not path.is_dir():
            raise UserError(f"{path} is not a folder, so there is nothing to archive")
    found = folders or sorted(path for path in root.glob("*/*/*") if path.is_dir())
    counts: Counter[str] = Counter()
    for folder, action, reason in archive_runs(found, ARCHIVE, any_settings=bool(folders)):
        counts[action] += 1
        if action != "present":
            print(f"{action:10}{folder}{reason and ': '}{reason}", flush=True)
    print(
        f"Added {counts['added']} run(s) to {ARCHIVE}; {counts['present'] + counts['completed']} "
        f"already archived, {counts['skipped']} skipped, {counts['refused']} refused."
    )
    raise typer.Exit(1 if counts["refused"] else 0)
