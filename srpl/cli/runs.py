"""Commands that train and keep single runs."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from srpl.cli.options import Algo, Changes, Env, Srpl, split_pairs
from srpl.core.names import lookup

app = typer.Typer()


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
    device: Annotated[str, Option(metavar="cpu|cuda", help="For camera runs.")] = "cpu",
    tensorboard: Annotated[
        bool, Option("--tensorboard", help="Also log to RUN_FOLDER/tensorboard.")
    ] = False,
    checkpoint_seconds: Annotated[float, Option(min=0, help="Time between checkpoints.")] = 120,
    wait: Annotated[
        bool, Option("--wait", help="If another process is training this run, wait for it.")
    ] = False,
) -> None:
    """Train one run. Started again, it resumes; once complete, it does nothing."""
    from srpl.agents.registry import find_method
    from srpl.reference.environment import enter_reference
    from srpl.runs.folder import RunFolder
    from srpl.runs.resolve import canonical_changes, resolve

    named = [
        (key, value) for key, value in (("steps", steps), ("engine", engine)) if value is not None
    ]
    algorithm, prefixed = find_method(algo)
    changed = canonical_changes(named + split_pairs(changes))
    settings = resolve(env, algorithm.name, srpl or prefixed, seed, changed)
    out, gpu = out.expanduser(), lookup("device", device, {"cpu": "cpu", "cuda": "cuda"}) == "cuda"
    if RunFolder(out, settings).is_complete():
        print(f"{out} is already complete")
        return
    if settings.engine == "reference":
        enter_reference()

    from srpl.training.display import progress_display
    from srpl.training.train import train as train_run

    with progress_display(settings, out / "tensorboard" if tensorboard else None) as show:
        train_run(settings, out, show, checkpoint_seconds, gpu, wait)
    print(f"{out} is complete")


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
) -> None:
    """Train a stored run again and compare the logs. Exits with 1 if they differ."""
    from srpl.training.retrain import retrain as retrain_run

    identical, message = retrain_run(folder, steps)
    print(message)
    raise typer.Exit(0 if identical else 1)


@app.command()
def archive() -> None:
    """Copy finished full-length runs from results/runs into results/archive."""
    from srpl.pipeline.archive import archive_runs
    from srpl.runs.stored import ARCHIVE, RUNS

    print(f"Added {len(archive_runs(RUNS, ARCHIVE))} run(s) to {ARCHIVE}")
