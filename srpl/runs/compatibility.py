"""Settings that are each valid, but not together."""

from collections.abc import Mapping

from srpl.agents.registry import ALGORITHMS
from srpl.config.schema import Declaration, flatten
from srpl.config.settings import Settings
from srpl.core.errors import UserError
from srpl.envs.registry import TASKS
from srpl.s2c.labels import LABELS

MAX_CAMERA_REPLAY_SIZE = 500_000
SIDE_LAYER = "side layer (s2c.side_units, as in s2c.variant=forks)"

FIXED_IN_REFERENCE = (
    "physics",
    "sensor",
    "gt_safety",
    "episode_window",
    "trust_region.search_steps",
    "trust_region.search_decay",
    "cpo.dual_step",
    "cvpo.weights",
    "transfer.source",
)


def check_together(settings: Settings, declared: Mapping[str, Declaration]) -> None:
    """`declared` has the run's settings as they were before the user's changes."""
    task, s2c, transfer = TASKS[settings.env], settings.s2c, settings.transfer
    algorithm = ALGORITHMS[settings.algo]
    epoch, environments = settings.steps_per_epoch, settings.environments
    if task.max_environments and environments > task.max_environments:
        raise UserError(f"{task.name} runs at most {task.max_environments} environment a process")
    if epoch % environments:
        raise UserError(f"environments={environments} does not divide steps_per_epoch={epoch}")
    if epoch // environments < task.episode_steps:
        raise UserError(
            f"steps_per_epoch={epoch} over {environments} environment(s) is too few to finish an "
            f"episode of {task.episode_steps} steps, since every epoch starts new episodes"
        )
    if settings.steps < epoch:
        raise UserError(
            f"steps={settings.steps} is too few: {task.name} finishes its episodes in epochs of "
            f"{epoch} steps, so train for at least that many"
        )
    if settings.csc and settings.gamma == 1:
        raise UserError("CSC needs gamma below 1: it divides by 1 − gamma")
    if settings.saute and settings.cost_limit == 0:
        raise UserError("SauteRL needs cost_limit above 0: it divides each cost by the budget")
    if settings.saute and settings.normalise_costs:
        raise UserError("SauteRL spends its budget on raw costs, so normalise_costs must be false")
    takes_something = transfer.policy or transfer.s2c != "none"
    if takes_something != (transfer.source is not None):
        raise UserError("transfer needs both transfer.source and transfer.policy or transfer.s2c")
    if transfer.s2c != "none" and not s2c:
        raise UserError("transfer.s2c needs --srpl")
    if s2c and s2c.labels not in LABELS:
        raise UserError(f"s2c.labels={s2c.labels} is not valid: choose from {', '.join(LABELS)}")
    if s2c and s2c.side_units and algorithm.family != "on-policy":
        raise UserError(
            f"only on-policy networks take a {SIDE_LAYER}, and {settings.algo} has none"
        )
    if settings.has_camera and algorithm.family != "on-policy":
        raise UserError("cameras work with the on-policy algorithms")
    if settings.has_camera and settings.ppo:
        raise UserError(f"cameras do not work with {settings.algo}; use a trust-region algorithm")
    if settings.has_camera and s2c and s2c.side_units:
        raise UserError(f"cameras do not work with a {SIDE_LAYER}")
    if settings.has_camera and s2c and (s2c.replay == "all" or s2c.activation == "relu"):
        raise UserError("cameras do not work with s2c.replay=all or s2c.activation=relu")
    if settings.has_camera and s2c and s2c.replay_size > MAX_CAMERA_REPLAY_SIZE:
        raise UserError(f"with a camera, s2c.replay_size is at most {MAX_CAMERA_REPLAY_SIZE:,}")
    if settings.engine == "reference":
        _check_reference(settings, declared)


def _check_reference(settings: Settings, declared: Mapping[str, Declaration]) -> None:
    if not ALGORITHMS[settings.algo].reference_name:
        raise UserError(f"the reference engine has no {settings.algo}")
    if settings.task_code:
        raise UserError("the reference engine runs only the paper's tasks")
    if settings.s2c and settings.s2c.side_units:
        raise UserError(f"the reference engine has no {SIDE_LAYER}")
    values = flatten(settings)
    for key in FIXED_IN_REFERENCE:
        if key in declared and values.get(key) != declared[key].default:
            raise UserError(f"the reference engine cannot change {key}")
