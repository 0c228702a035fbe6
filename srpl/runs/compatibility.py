"""Settings that are each valid, but not together."""

from collections.abc import Mapping

from srpl.agents.registry import ALGORITHMS
from srpl.agents.support import check_supported
from srpl.config.schema import Declaration, flatten
from srpl.config.settings import Settings
from srpl.core.errors import UserError
from srpl.envs.point.arena import arena_of
from srpl.envs.registry import TASKS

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
    epoch, environments = settings.steps_per_epoch, settings.environments
    if task.max_environments and environments > task.max_environments:
        raise UserError(f"{task.name} runs at most {task.max_environments} environment a process")
    if settings.arena:
        arena_of(task.name, settings.arena)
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
    check_supported(settings)
    if settings.engine == "reference":
        _check_reference(settings, declared)


def _check_reference(settings: Settings, declared: Mapping[str, Declaration]) -> None:
    if not ALGORITHMS[settings.algo].reference_name:
        raise UserError(f"the reference engine has no {settings.algo}")
    if settings.task_code:
        raise UserError("the reference engine runs only the paper's tasks")
    values = flatten(settings)
    for key in FIXED_IN_REFERENCE:
        if key in declared and values.get(key) != declared[key].default:
            raise UserError(f"the reference engine cannot change {key}")
