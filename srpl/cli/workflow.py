"""Commands that work on a whole target."""

from typing import Annotated

import typer
from typer import Argument

from srpl.cli.options import Config, Cores, split_pairs

app = typer.Typer()


@app.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
def run(arguments: Annotated[list[str], Argument(metavar="TARGET")]) -> None:
    """Build targets in the working folder, on the cores, memory and GPUs that it finds.

    Any of Snakemake's flags may follow, and --slurm submits the runs to a cluster.
    """
    from srpl.pipeline.launch import run_workflow

    raise typer.Exit(0 if run_workflow(arguments) else 1)


@app.command()
def plan(target: str, config: Config = None, cores: Cores = None) -> None:
    """Estimate a target's jobs, time, memory and disk."""
    from srpl.paper.request import Request
    from srpl.pipeline import plan as planning
    from srpl.pipeline.machine import usable_cores

    runs = planning.progress_of(Request(split_pairs(config)), [target])
    print(planning.plan(runs, cores or usable_cores()))


@app.command()
def status(
    target: Annotated[str | None, Argument(help="Default: the workflow's last request.")] = None,
    config: Config = None,
    cores: Cores = None,
) -> None:
    """Show running and failed runs, and the time left."""
    from srpl.paper.request import Request
    from srpl.pipeline import plan as planning
    from srpl.pipeline.machine import usable_cores

    asked = ([target], {}, usable_cores()) if target else planning.last_request()
    names, earlier_config, earlier_cores = asked
    runs = planning.progress_of(Request([*earlier_config.items(), *split_pairs(config)]), names)
    print(planning.status(runs, cores or earlier_cores))


@app.command()
def report(target: Annotated[str, Argument()] = "report", config: Config = None) -> None:
    """Write a target's tables and figures from finished runs. It trains nothing."""
    from srpl.paper.request import Request
    from srpl.report.build import build

    build(Request(split_pairs(config)), target)


@app.command()
def install_metadrive() -> None:
    """Add MetaDrive to this environment, from its pinned hash. SafeMetaDrive needs it."""
    from srpl.envs.metadrive_setup import install_metadrive as install

    install()
    print("MetaDrive is installed")


@app.command()
def audit() -> None:
    """Check the paper's own arithmetic, from its published values."""
    from srpl.report.audit import audit as findings

    print(*findings(), sep="\n\n")
