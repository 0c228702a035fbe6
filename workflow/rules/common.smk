import sys

from srpl.errors import UserError
from srpl.paper.jobs import DONE, Jobs
from srpl.paper.study import Study
from srpl.paper.targets import TARGETS
from srpl.runs.stored import EVALUATION, RUNS

# Snakemake's own Python, so that no environment needs activating.
SRPL = [sys.executable, "-m", "srpl"]


def or_exit(function, *arguments):
    """Snakemake would bury a UserError's one line in a traceback."""
    try:
        return function(*arguments)
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)


def inputs_of(target):
    return lambda wildcards: or_exit(jobs.inputs, target)


jobs = Jobs(or_exit(Study, config.items()))
