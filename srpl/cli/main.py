"""The entry point: it gathers the commands, and shows an error as one line."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from srpl.cli import checks, evaluate, runs, workflow
from srpl.core.errors import DivergedError, UserError

app = typer.Typer(
    help="Replicate 'Safety Representations for Safer Policy Learning' (ICLR 2025).",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (workflow, runs, evaluate, checks):
    app.add_typer(module.app)


@app.callback()
def load_plugins(
    plugin: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Python that registers tasks or algorithms.")
    ] = None,
) -> None:
    for path in plugin or []:
        from srpl.plugins import load_plugin

        load_plugin(path)


def main() -> None:
    # One run uses one thread: runs are the unit of parallelism.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]  # not every locale has ↑
    try:
        app(prog_name="srpl")
    except (UserError, DivergedError) as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
        )
