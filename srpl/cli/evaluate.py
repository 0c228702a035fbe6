"""The command that plays a saved policy."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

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
) -> None:
    """Play a saved policy, by default with its mean action, and test its S2C model."""
    from srpl.core.files import write_text
    from srpl.runs.stored import StoredRun
    from srpl.training.evaluate import describe
    from srpl.training.evaluate import evaluate as evaluate_run

    stored, draw = StoredRun.open(folder), None
    if picture:
        from srpl.report.episode import drawer

        draw = drawer(picture, stored.settings)
    result = evaluate_run(stored, episodes, sample, draw)
    print(describe(result))
    if out:
        write_text(out, json.dumps(result, indent=2) + "\n")
