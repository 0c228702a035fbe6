"""Where Snakemake's SLURM plugin would fail or wait for ever on what SLURM really answers."""

import shutil
import subprocess
from argparse import Namespace
from typing import Any

import snakemake_executor_plugin_slurm as plugin
from snakemake_executor_plugin_slurm.job_status_query import query_job_status

from srpl.core.errors import UserError


def adapt(options: Namespace) -> None:
    if not (options.dryrun or shutil.which("sbatch")):
        raise UserError("SLURM's sbatch is missing; run this on the cluster's login node")
    if not _keeps_accounts():
        options.slurm_status_command = "squeue"
        # The plugin would still ask the accounting tools. sbatch itself checks a named account.
        plugin.is_query_tool_available = lambda tool: tool == "squeue"
        plugin.get_account = lambda logger: None
        plugin.validate_account = lambda account, logger: account
    plugin.query_job_status = _plain_states


def _keeps_accounts() -> bool:
    if not shutil.which("sacct"):
        return False
    return subprocess.run(["sacct", "--jobs=1"], capture_output=True).returncode == 0


async def _plain_states(*arguments: Any) -> tuple[dict[str, str] | None, float | None]:
    """sacct says `CANCELLED by 1000`, and the plugin knows only the first word."""
    states, seconds = await query_job_status(*arguments)
    return states and {job: state.partition(" ")[0] for job, state in states.items()}, seconds
