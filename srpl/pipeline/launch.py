"""Snakemake's options, checked and completed for this machine before it reads the Snakefile."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from contextlib import chdir
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode

from snakemake import cli
from snakemake.cli import args_to_api, parse_args
from snakemake.exceptions import print_exception

from srpl.core.cache import cache_root
from srpl.core.errors import UserError
from srpl.core.project import PROJECT
from srpl.paper.config import gather, split_words
from srpl.paper.request import Request, target_name
from srpl.pipeline import slurm
from srpl.pipeline.gpus import settle_device, shared_memory_mb
from srpl.pipeline.jobs import hardware_for, training_targets
from srpl.pipeline.machine import usable_cores, usable_memory_mb
from srpl.pipeline.plan import Plan
from srpl.pipeline.progress import progress_of
from srpl.plugins import load_plugin
from srpl.runs.user_code import PLUGINS

# The whole config travels under this one key, so that neither Snakemake nor a shell rereads it.
PACKED = "request"
PLUGIN = "--plugin"  # within it, for a cluster's nodes


def run_workflow(arguments: list[str]) -> bool:
    """`srpl run`: the package's own workflow. Whether every job succeeded."""
    profile = f"--profile={PROJECT / 'workflow/profiles/slurm'}"
    arguments = [profile if each == "--slurm" else each for each in arguments]
    try:
        parser, options = parse_args([f"--snakefile={PROJECT / 'Snakefile'}", *arguments])
    except Exception as error:
        print_exception(error)
        return False
    return _execute(options, parser, arguments)


def adopt_snakemake() -> None:
    """Make a plain `snakemake` do as `srpl run` does. The workflow's default profile calls this.

    No Snakefile could: before reading one, Snakemake refuses a dotted key and drops every --config
    but the last.
    """
    cli.args_to_api = lambda options, parser: _execute(options, parser, sys.argv[1:])


def unpacked(config: Mapping[str, Any]) -> Request:
    """The request behind the Snakefile's `config`."""
    if PACKED not in config:
        return Request(config.items())
    pairs = parse_qsl(config[PACKED] or "", errors="surrogateescape")
    for path in (value for key, value in pairs if key == PLUGIN):
        load_plugin(Path(path))
    return Request(pair for pair in pairs if pair[0] != PLUGIN)


def _execute(options: Namespace, parser: ArgumentParser, arguments: list[str]) -> bool:
    try:
        plan = complete(options, arguments)
    except (UserError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return False
    try:
        succeeded = args_to_api(options, parser)
    except Exception as error:
        print_exception(error)
        return False
    if plan:
        print(plan, file=sys.stderr)
    return succeeded


def complete(options: Namespace, arguments: list[str]) -> Plan | None:
    """What the arguments or a profile set is left as it is. A dry run gets its plan."""
    if options.touch or options.executor == "touch" or options.no_hooks:
        raise UserError("--touch and --no-hooks do not apply: they would skip the checks on runs")
    cache = cache_root()
    if os.environ.get("SRPL_CACHE_DIR"):  # then Snakemake's own cache needs no home folder either
        os.environ.setdefault("XDG_CACHE_HOME", str(cache))
    files, words = _every_config(arguments)
    targets, items = split_words([*options.targets, *words, *(options.config or [])])
    options.targets = [each if "/" in each else target_name(each) for each in targets]
    pairs = gather(files or options.configfile or [], items)
    if options.executor == "slurm":
        slurm.adapt(options)
    folder = options.directory or Path()
    folder.mkdir(parents=True, exist_ok=True)
    with chdir(folder):
        request = Request(pairs)
        plan = _fit_machine(options, request)
    pairs = [*((PLUGIN, str(path)) for path in PLUGINS), *request.config.items()]
    options.config = [f"{PACKED}={urlencode(pairs, errors='surrogateescape')}"]
    options.configfile = []
    return plan


def _every_config(arguments: list[str]) -> tuple[list[Path], list[str]]:
    parser = ArgumentParser(add_help=False)
    parser.add_argument("--configfile", "--configfiles", nargs="+", action="extend", type=Path)
    parser.add_argument("--config", "-C", nargs="*", action="extend")
    given, _ = parser.parse_known_args(arguments)
    return given.configfile or [], given.config or []


def _fit_machine(options: Namespace, request: Request) -> Plan | None:
    runs = request.needed(training_targets(request, options.targets))
    cluster = options.executor not in (None, "local", "dryrun")
    if not cluster:
        settle_device(request, runs.values())
        if options.cores is None and options.jobs is None:
            options.cores = usable_cores()
        options.resources.setdefault("mem_mb", usable_memory_mb())
    cores = (options.jobs if cluster else options.cores or options.jobs) or 1
    hardware = hardware_for(request, cores, cluster)
    if hardware.cards:
        options.resources.setdefault("gpu_mb", shared_memory_mb(hardware.cards))
    if runs and options.dryrun and not (options.forceall or options.forcerun):
        return Plan(progress_of(runs.values(), request.store), hardware)
    return None
