"""Commands that check our engine's results and speed."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from srpl.cli.options import Changes, split_pairs
from srpl.core.errors import UserError

app = typer.Typer()


@app.command()
def parity(
    names: Annotated[list[str] | None, Argument(help="Only checks whose names hold these.")] = None,
    live: Annotated[
        bool, Option("--live", help="Record larger samples from the reference.")
    ] = False,
    renew: Annotated[bool, Option("--record", help="Record the shipped fixtures again.")] = False,
) -> None:
    """Compare our engine with OmniSafe and the stock simulators."""
    from srpl.parity.run import check_all, renew_fixture, select
    from srpl.reference.environment import reference_command

    recordings = select(names)
    if live or renew:
        reference_command()
    elif not any(recording.small for recording in recordings):
        raise UserError("those checks have no shipped fixture: add --live")
    for recording in recordings:
        if renew and recording.small:
            renew_fixture(recording)
    failures = 0
    print(f"{'Check':72}{'Gap':>10}{'Limit':>10}")
    for name, findings in check_all(recordings, live):
        print(name)
        for finding in findings:
            failures += not finding.passed
            verdict = "ok" if finding.passed else "FAILED"
            judged = "" if finding.limit is None else f"{finding.limit:10.3g}  {verdict}"
            print(f"  {finding.quantity:70}{finding.gap:10.2g}{judged}", flush=True)
    if failures:
        raise UserError(f"{failures} parity check(s) failed")


@app.command()
def bench(
    target: Annotated[str, Argument(help="Time each kind of run that it has.")] = "table1",
    envs: Annotated[str | None, Option(metavar="A,B", help="Only these tasks.")] = None,
    algos: Annotated[str | None, Option(metavar="A,B", help="Only these algorithms.")] = None,
    changes: Changes = None,
    seconds: Annotated[float, Option(min=0.01, help="Least time for each timing.")] = 3,
    reference: Annotated[bool, Option(help="Time the reference too, which takes longest.")] = True,
    core: Annotated[int | None, Option(help="The core to pin to. Default: the last.")] = None,
) -> None:
    """Time whole training on one core, beside the reference engine and the bare simulator."""
    from srpl.bench.run import Bench
    from srpl.bench.summary import summary
    from srpl.paper.request import Request

    chosen = [(key, value) for key, value in (("envs", envs), ("algos", algos)) if value]
    request = Request(chosen + split_pairs(changes))
    print(summary(list(Bench(request, target, seconds, reference, core).rows())))


@app.command(hidden=True)
def measure(request: str) -> None:
    """Make one of `srpl bench`'s measurements."""
    from srpl.bench.measure import measure as measure_here

    print(json.dumps(measure_here(**json.loads(request))))


@app.command(hidden=True)
def record(name: str, folder: Path, full: bool = False) -> None:
    """Make one parity recording. `srpl parity` runs this in the reference environment."""
    from srpl.parity.run import record as record_here

    record_here(name, folder, full)
