"""Commands that work on whole targets."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from srpl.core.errors import UserError

if TYPE_CHECKING:
    from srpl.pipeline.plan import Plan

app = typer.Typer()

Targets = Annotated[list[str] | None, Argument(metavar="TARGET...", show_default=False)]
Config = Annotated[
    list[str] | None, Option(metavar="KEY=VALUE...", help="As in Snakemake's --config.")
]
ConfigFiles = Annotated[
    list[Path] | None, Option("--configfile", metavar="FILE", help="The same, in YAML or JSON.")
]
Cores = Annotated[int | None, Option(min=1, help="For the wall time. Default: this machine's.")]


@app.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
def run(arguments: Annotated[list[str], Argument(metavar="TARGET")]) -> None:
    """Build targets in the working folder, on the cores, memory and GPUs that it finds.

    Any of Snakemake's flags may follow, and --slurm submits the runs to a cluster.
    """
    from srpl.pipeline.launch import run_workflow

    raise typer.Exit(0 if run_workflow(arguments) else 1)


@app.command()
def plan(
    targets: Targets = None, config: Config = None, files: ConfigFiles = None, cores: Cores = None
) -> None:
    """Estimate the targets' jobs, time, memory and disk."""
    from srpl.paper.config import gather, split_words

    names, items = split_words([*(targets or []), *(config or [])])
    if not names:
        raise UserError("name a target, as in `srpl plan table1`")
    print(_plan(names, gather(files or [], items), cores))


@app.command()
def status(
    targets: Targets = None, config: Config = None, files: ConfigFiles = None, cores: Cores = None
) -> None:
    """Show running and failed runs, and the time left. By default, of the last workflow here."""
    from srpl.paper.config import gather, split_words
    from srpl.pipeline.progress import last_request, started

    names, items = split_words([*(targets or []), *(config or [])])
    names, earlier, earlier_cores = (names, [], None) if names else last_request()
    rest = _plan(names, gather(files or [], items, earlier), cores or earlier_cores)
    print(*started(rest.runs), *rest.times(), sep="\n")


def _plan(names: list[str], config: list[tuple[str, str]], cores: int | None) -> "Plan":
    from srpl.paper.request import Request
    from srpl.pipeline.gpus import settle_device
    from srpl.pipeline.jobs import hardware_for
    from srpl.pipeline.machine import usable_cores
    from srpl.pipeline.plan import Plan
    from srpl.pipeline.progress import progress_of

    request = Request(config)
    request.check(names)
    runs = request.needed(names).values()
    settle_device(request, runs)
    return Plan(progress_of(runs, request.store), hardware_for(request, cores or usable_cores()))


@app.command()
def report(
    targets: Targets = None,
    config: Config = None,
    files: ConfigFiles = None,
    cores: Annotated[
        int | None, Option(min=1, help="To draw on. Default: this machine's, up to four.")
    ] = None,
    expect: Annotated[str | None, Option(hidden=True)] = None,  # the digest that a workflow saw
) -> None:
    """Write tables and figures from finished runs: by default, every one. It trains nothing."""
    from srpl.paper.config import gather, split_words
    from srpl.paper.request import Request, target_name
    from srpl.pipeline.jobs import REPORT_CORES
    from srpl.pipeline.machine import usable_cores
    from srpl.pipeline.outputs import kept_apart
    from srpl.report.build import build

    names, items = split_words([*(targets or []), *(config or [])])
    names, request = list(map(target_name, names)), Request(gather(files or [], items))
    if not expect:  # a workflow has checked all of its targets together
        request.check(names or ["report"])
    elif expect != request.digest:
        raise UserError(
            "the sweep or a plugin was edited while the workflow ran; give the command again"
        )
    with kept_apart(request):
        for name in names or ["report"]:
            build(request, name, cores or min(usable_cores(), REPORT_CORES))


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
