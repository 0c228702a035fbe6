import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from srpl.core.errors import UserError
from srpl.paper.request import TARGET_NAMES
from srpl.pipeline.jobs import DEFAULT_TARGET, DONE, DONE_ON_GPU, EVALUATED, Jobs
from srpl.pipeline.launch import unpacked
from srpl.plugins import srpl_command
from srpl.runs.stored import DIVERGED, EVALUATION, RUNS

# Snakemake cannot build environment.yml itself, since it would move it away from the files that
# it names. So under --sdm conda, jobs run in the environment that was made from it.
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
CONDA = "srpl-repro" if IN_CONDA else "../../environment.yml"


def or_exit(function, *arguments):
    """Snakemake would bury an error's one line in a traceback."""
    try:
        return function(*arguments)
    except (UserError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)


def srpl(*arguments):
    """Rules call this from a function, or Snakemake would take a path's braces for wildcards."""
    python, *rest = srpl_command()
    return ["python" if IN_CONDA else python, *rest, *arguments]


def inputs_of(target):
    return lambda wildcards: or_exit(jobs.inputs, target)


def report_command(target):
    return lambda wildcards: srpl("report", *jobs.report_arguments(target))


def forced_runs():
    """Those that --forceall, --forcerun or --force names.

    A job's own reason will not do: Snakemake also forces a job whose end it did not see.
    """
    typed, dag = workflow.dag_settings, workflow.dag
    words = [*typed.forcerun, *(typed.targets if typed.forcetargets else ())]
    files = {Path(word).resolve() for word in words}
    return [
        job.wildcards.run
        for job in dag.needrun_jobs()
        if job.name.startswith("train_")
        and (job.rule in dag.forcerules or Path(job.output[0]).resolve() in files)
    ]


jobs = Jobs(or_exit(unpacked, config), lambda: workflow.dag_settings.targets)
