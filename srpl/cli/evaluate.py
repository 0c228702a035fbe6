"""The command that plays a saved policy."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from srpl.cli.options import split_pairs
from srpl.core.errors import UserError

app = typer.Typer()


@app.command()
def evaluate(
    folder: Annotated[Path, Argument(metavar="RUN_FOLDER")],
    episodes: Annotated[int, Option(min=2)] = 100,
    sample: Annotated[bool, Option("--sample", help="Sample actions, as in training.")] = False,
    seed: Annotated[
        int | None, Option(min=0, help="The same episodes for any run. Default: the run's own.")
    ] = None,
    changes: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a task's option.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Also save the result as JSON.")
    ] = None,
    picture: Annotated[
        Path | None, Option(metavar="FILE", help="Draw one episode, as .png or .gif.")
    ] = None,
    allow_edited: Annotated[
        bool, Option("--allow-edited", help="Play it under other plugin code than trained it.")
    ] = False,
) -> None:
    """Play a saved policy, by default with its mean action, and test its S2C model."""
    from srpl.core.files import write_json
    from srpl.runs.resolve import canonical_changes
    from srpl.runs.stored import EVALUATION, RECORD, StoredRun
    from srpl.training.backfill import diagnostics_of
    from srpl.training.diagnose import describe as describe_diagnostics
    from srpl.training.evaluate import Trial, describe
    from srpl.training.evaluate import evaluate as evaluate_run

    stored, draw = StoredRun.open(folder), None
    trial = Trial(episodes, sample, seed, canonical_changes(split_pairs(changes)), allow_edited)
    if out:
        out = _writable(out)
        is_standard = not (sample or changes) and out.parent.samefile(stored.folder)
        if out.name == EVALUATION and (out.parent / RECORD).exists() and not is_standard:
            raise UserError(
                f"reports read {out} as that run's mean action on its own task; choose another file"
            )
    if picture:
        from srpl.report.episode import drawer

        draw = drawer(_writable(picture), stored.settings)
    result = evaluate_run(stored, trial, draw)
    print(describe(result))
    if out:
        write_json(out, result)
    if diagnostics := diagnostics_of(stored, store=True):
        print(f"\n{describe_diagnostics(diagnostics)}")


def _writable(path: Path) -> Path:
    from srpl.runs.stored import EVALUATION, FILES, RECORD, SETTINGS, archive_of

    path = path.expanduser()
    if not path.parent.is_dir() or path.is_dir():
        raise UserError(f"cannot write {path}: name a file in a folder that exists")
    in_a_run = any((path.parent / name).exists() for name in (SETTINGS, RECORD))
    if (in_a_run and path.name in FILES - {EVALUATION}) or archive_of(path.parent):
        raise UserError(f"{path} belongs to a stored run; choose another file")
    return path
