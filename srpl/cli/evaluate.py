"""The command that plays a saved policy."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from srpl.core.errors import UserError

app = typer.Typer()


@app.command()
def evaluate(
    folder: Annotated[Path, Argument(metavar="RUN_FOLDER")],
    episodes: Annotated[int, Option(min=2)] = 100,
    sample: Annotated[bool, Option("--sample", help="Sample actions, as in training.")] = False,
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
    from srpl.runs.stored import RECORD, StoredRun, archive_of
    from srpl.training.backfill import diagnostics_of
    from srpl.training.diagnose import describe as describe_diagnostics
    from srpl.training.evaluate import describe
    from srpl.training.evaluate import evaluate as evaluate_run

    stored, draw = StoredRun.open(folder), None
    if out:
        out = out.expanduser()
        if not out.parent.is_dir() or out.is_dir():
            raise UserError(f"cannot write {out}: name a file in a folder that exists")
        if archive_of(out.parent) or (
            out.parent.samefile(stored.folder) and out.name in (RECORD, *stored.record["sha256"])
        ):
            raise UserError(f"{out} belongs to a stored run; choose another file")
    if picture:
        from srpl.report.episode import drawer

        draw = drawer(picture, stored.settings)
    result = evaluate_run(stored, episodes, sample, draw, allow_edited)
    print(describe(result))
    if out:
        write_json(out, result)
    if diagnostics := diagnostics_of(stored, store=True):
        print(f"\n{describe_diagnostics(diagnostics)}")
