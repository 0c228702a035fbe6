"""Commands that check our engine's results and speed."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from srpl.cli.options import Changes, split_pairs
from srpl.core.errors import UserError
from srpl.core.names import fold, lookup

if TYPE_CHECKING:
    from srpl.parity.checks.finding import Finding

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
    _judge(check_all(recordings, live))


def _judge(checks: Iterable[tuple[str, Iterable["Finding"]]]) -> None:
    failures = 0
    print(f"{'Check':72}{'Gap':>10}{'Limit':>10}")
    for name, findings in checks:
        print(name)
        for finding in findings:
            failures += not finding.passed
            verdict = "ok" if finding.passed else "FAILED"
            judged = "" if finding.limit is None else f"{finding.limit:10.3g}  {verdict}"
            print(f"  {finding.quantity:70}{finding.gap:10.2g}{judged}", flush=True)
    if failures:
        raise UserError(f"{failures} check(s) failed")


@app.command()
def bench(
    target: Annotated[
        str | None,
        Argument(help="Time each kind of run that it has, or `gymnasium`. Default: table1."),
    ] = None,
    envs: Annotated[str | None, Option(metavar="A,B", help="Only these tasks.")] = None,
    algos: Annotated[str | None, Option(metavar="A,B", help="Only these algorithms.")] = None,
    changes: Changes = None,
    seconds: Annotated[float, Option(min=0.01, help="Least time for each timing.")] = 3,
    reference: Annotated[bool, Option(help="Time the reference too, which takes longest.")] = True,
    core: Annotated[int | None, Option(help="The core to pin to. Default: the last.")] = None,
    device: Annotated[
        str, Option(metavar="cpu|cuda", help="cuda: check and time Table 2's cameras on a GPU.")
    ] = "cpu",
) -> None:
    """Time whole training on one core, beside the reference engine and the bare simulator."""
    if lookup("device", device, {"cpu": "cpu", "cuda": "cuda"}) == "cuda":
        if target not in (None, "table2") or envs or algos or core is not None:
            raise UserError("--device cuda times table2's camera runs, and takes only --set")
        _bench_gpu(split_pairs(changes))
        return
    if fold(target or "") == "gymnasium":
        if envs or algos or changes or core is not None:
            raise UserError("gymnasium times make_vec and the wrapper, and takes only --seconds")
        from srpl.bench.gymnasium_rates import gymnasium_rates, gymnasium_summary

        print(gymnasium_summary(gymnasium_rates(seconds)))
        return
    from srpl.bench.run import Bench
    from srpl.bench.summary import summary
    from srpl.paper.request import Request

    chosen = [(key, value) for key, value in (("envs", envs), ("algos", algos)) if value]
    request = Request(chosen + split_pairs(changes))
    print(summary(list(Bench(request, target or "table1", seconds, reference, core).rows())))


def _bench_gpu(changes: list[tuple[str, str]]) -> None:
    from srpl.bench.gpu_checks import agreement, repeatability
    from srpl.bench.gpu_rates import camera_runs, room_for, shared_rate
    from srpl.training.device import memory_needed_mb, usable_cards

    runs, card = camera_runs(changes), usable_cards()[0]
    _judge([("The same as a CPU", agreement()), ("Repeatable", repeatability())])
    print(f"\nSteps per second on one {card.name}, with a core for each run, and its memory in MB")
    line = "{:8}{:8}{:>8}{:>6}{:>8}{:>16}{:>10}".format
    print(line("Method", "Sensor", "Alone", "Runs", "In all", "PyTorch held", "Allowed"))
    for run in runs:
        alone, count = shared_rate(run, card, 1), room_for(run, card)
        shared = shared_rate(run, card, count) if count > 1 else alone
        numbers = alone.steps_per_second, count, *shared, memory_needed_mb(run)
        print(line(run.method, run.sensor, *(f"{n:,.0f}" for n in numbers)), flush=True)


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
