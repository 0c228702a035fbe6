"""`srpl run`: Snakemake on the package's own workflow, sized for this machine."""

import os
import shutil
import subprocess

from snakemake.cli import args_to_api, parse_args
from snakemake.exceptions import print_exception

from srpl.core.errors import UserError
from srpl.core.names import lookup
from srpl.core.project import PROJECT
from srpl.paper.request import DEFAULT_DEVICE, TARGET_NAMES
from srpl.pipeline.machine import usable_cores, usable_gpus, usable_memory_mb


def run_workflow(arguments: list[str]) -> bool:
    """Whether every job succeeded. What `arguments` or a profile set is left as it is."""
    if "--slurm" in arguments:
        arguments = [*_slurm_arguments(), *(each for each in arguments if each != "--slurm")]
    parser, options = parse_args([f"--snakefile={PROJECT / 'Snakefile'}", *arguments])
    names = {name: name for name in TARGET_NAMES}
    options.targets = [
        target if "/" in target else lookup("target", target, names) for target in options.targets
    ]
    if options.executor in (None, "local"):
        if options.cores is None and options.jobs is None:
            options.cores = usable_cores()
        options.resources.setdefault("mem_mb", usable_memory_mb())
        if gpus := usable_gpus():
            options.resources.setdefault("gpu", gpus)
            os.environ.setdefault(DEFAULT_DEVICE, "cuda")
    try:
        return args_to_api(options, parser)
    except Exception as error:
        print_exception(error)
        return False


def _slurm_arguments() -> list[str]:
    if not shutil.which("sbatch"):
        raise UserError("--slurm needs sbatch; run this on the cluster's login node")
    # Snakemake asks sacct which jobs have ended, and waits for ever if no accounts are kept.
    no_accounts = subprocess.run(["sacct", "--jobs=1"], capture_output=True).returncode != 0
    profile = PROJECT / "workflow/profiles/slurm"
    return [f"--profile={profile}", *["--slurm-status-command=squeue"] * no_accounts]
