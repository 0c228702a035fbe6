"""The `srpl` command. Each subcommand imports what it needs, so that --help is quick."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from srpl.core.errors import DivergedError, UserError
from srpl.core.names import lookup

app = typer.Typer(
    help="Replicate 'Safety Representations for Safer Policy Learning' (ICLR 2025).",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Env = Annotated[str, Option(metavar="TASK", help="For example PointGoal1.")]
Algo = Annotated[str, Option(metavar="NAME", help="For example CPO. SR-CPO means CPO --srpl.")]
Srpl = Annotated[bool, Option("--srpl", help="Append the S2C model's output to observations.")]
Changes = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting; `srpl settings` lists them."),
]
Config = Annotated[
    list[str] | None, Option(metavar="KEY=VALUE", help="As in Snakemake's --config; repeatable.")
]
Cores = Annotated[int | None, Option(min=1, help="For the wall time. Default: this machine's.")]


@app.callback()
def load_plugins(
    plugin: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Python that registers tasks or algorithms.")
    ] = None,
) -> None:
    for path in plugin or []:
        from srpl.plugins import load_plugin

        load_plugin(path)


def split_pairs(pairs: list[str] | None) -> list[tuple[str, str]]:
    for pair in pairs or []:
        if "=" not in pair:
            raise UserError(f"expected KEY=VALUE, not {pair!r}")
    return [(key.strip(), value.strip()) for key, value in (p.split("=", 1) for p in pairs or [])]


@app.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
def run(arguments: Annotated[list[str], Argument(metavar="TARGET")]) -> None:
    """Build targets in the working folder, on the cores, memory and GPUs that it finds.

    Any of Snakemake's flags may follow, and --slurm submits the runs to a cluster.
    """
    from srpl.pipeline.launch import run_workflow

    raise typer.Exit(0 if run_workflow(arguments) else 1)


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


@app.command()
def report(target: Annotated[str, Argument()] = "report", config: Config = None) -> None:
    """Write a target's tables and figures from finished runs. It trains nothing."""
    from srpl.paper.request import Request
    from srpl.report.build import build

    build(Request(split_pairs(config)), target)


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
def audit() -> None:
    """Check the paper's own arithmetic, from its published values."""
    from srpl.report.audit import audit as findings

    print(*findings(), sep="\n\n")


@app.command()
def archive() -> None:
    """Copy finished full-length runs from results/runs into results/archive."""
    from srpl.pipeline.archive import archive_runs
    from srpl.runs.stored import ARCHIVE, RUNS

    print(f"Added {len(archive_runs(RUNS, ARCHIVE))} run(s) to {ARCHIVE}")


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
