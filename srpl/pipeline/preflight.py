"""What this machine lacks for a request, found before any job starts."""

from collections.abc import Collection
from importlib.util import find_spec

from srpl.config.settings import Settings
from srpl.core.errors import UserError
from srpl.envs.metadrive_setup import require_metadrive
from srpl.envs.registry import TASKS
from srpl.paper.request import Request
from srpl.pipeline.gpus import check_cards
from srpl.reference.environment import reference_command


def check_machine(request: Request, runs: Collection[Settings], cluster: bool) -> None:
    """`runs` are those still to train. A cluster's GPUs are checked by the jobs that get them."""
    if any(run.engine == "reference" for run in runs):
        reference_command()
    if any(run.engine == "fast" and TASKS[run.env].family == "driving" for run in runs):
        require_metadrive()
    if runs and request.tensorboard and not find_spec("tensorboard"):
        raise UserError("tensorboard=true needs the package of that name: pip install tensorboard")
    cameras = [run for run in runs if run.has_camera]
    if cameras and request.device == "cuda" and not cluster:
        check_cards(cameras)
