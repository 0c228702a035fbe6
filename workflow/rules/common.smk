import sys

from srpl.core.errors import UserError
from srpl.pipeline.jobs import DONE, Jobs
from srpl.paper.request import TARGET_NAMES, Request
from srpl.plugins import srpl_command
from srpl.runs.stored import EVALUATION, RUNS


def or_exit(function, *arguments):
    """Snakemake would bury an error's one line in a traceback."""
    try:
        return function(*arguments)
    except (UserError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)


def inputs_of(target):
    return lambda wildcards: or_exit(jobs.inputs, target)


jobs = Jobs(or_exit(Request, config.items()), lambda: workflow.dag_settings.targets)
SRPL = srpl_command()
