"""The recipes and S2C settings that a run's loop, engine, task and sensor can carry out."""

from collections.abc import Iterable

from srpl.agents.registry import ALGORITHMS
from srpl.config.loop import LoopSettings
from srpl.config.s2c import LOOP_KEYS
from srpl.config.schema import declared_in, flatten
from srpl.config.settings import Settings, declarations
from srpl.config.values import show
from srpl.core.errors import UserError
from srpl.envs.registry import TASKS
from srpl.s2c.features import FEATURES
from srpl.s2c.labels import LABELS

MAX_CAMERA_REPLAY_SIZE = 500_000

# The settings that each family of algorithms keeps at their plain values.
_BEYOND_FAMILY = {
    "off-policy": ("recipe", "features", "s2c.side_units", "s2c.refresh", "s2c.by_kind"),
    "value-based": ("recipe", "features", *LOOP_KEYS, "s2c.schedule", "s2c.standardise"),
}
_BEYOND_REFERENCE = (
    "recipe",
    "features",
    *declared_in(LoopSettings, "loop."),
    *LOOP_KEYS,
    "s2c.schedule",
)
_BEYOND_CAMERAS = ("recipe", "loop.critic_clip", "s2c.side_units", "s2c.states")


def check_supported(settings: Settings) -> None:
    s2c, family = settings.s2c, ALGORITHMS[settings.algo].family
    if s2c and s2c.labels not in LABELS:
        raise UserError(f"s2c.labels={s2c.labels} is not valid: choose from {', '.join(LABELS)}")
    if s2c and not LABELS[s2c.labels].binned:
        LABELS[s2c.labels].count(s2c)  # refuses a number of classes that S2C cannot have
        _refuse(settings, ["s2c.far_states"], f"does not apply to s2c.labels={s2c.labels}")
    if settings.features not in ("none", *FEATURES):
        advice = f"choose from none, {', '.join(FEATURES)}" if FEATURES else "load its plugin"
        raise UserError(f"features={settings.features} is not valid: {advice}")
    _refuse(
        settings,
        _BEYOND_FAMILY.get(family, ()),
        f"is for the on-policy algorithms, and {settings.algo} is {family}",
    )
    if settings.ppo:
        _refuse(
            settings, ("recipe", "s2c.refresh"), f"needs a trust region, unlike {settings.algo}"
        )
    if settings.engine == "reference":
        _refuse(settings, _BEYOND_REFERENCE, "needs engine=fast")
    if settings.has_camera:
        if family != "on-policy":
            raise UserError("cameras work with the on-policy algorithms")
        if settings.ppo:
            raise UserError(
                f"cameras do not work with {settings.algo}; use a trust-region algorithm"
            )
        _refuse(settings, _BEYOND_CAMERAS, "does not work with cameras")
        if s2c and (unsuited := s2c.unsuited_to_images()):
            raise UserError(f"s2c.{unsuited[0]} does not work with cameras")
        if s2c and s2c.replay_size > MAX_CAMERA_REPLAY_SIZE:
            raise UserError(f"with a camera, s2c.replay_size is at most {MAX_CAMERA_REPLAY_SIZE:,}")
    if settings.lidar != "merged" or settings.has_camera:
        _refuse(settings, ["s2c.by_kind"], "needs a Point task's merged lidar")
    if not settings.loop.epoch_resets:
        _check_whole_episodes(settings)


def _refuse(settings: Settings, keys: Iterable[str], reason: str) -> None:
    values, declared = flatten(settings), declarations()
    for key in keys:
        if key in values and values[key] != declared[key].default:
            variant = values["s2c.variant"] if key.startswith("s2c.") else "paper"
            under = "" if variant == "paper" else f" (under s2c.variant={variant})"
            raise UserError(f"{key}={show(values[key])}{under} {reason}")


def _check_whole_episodes(settings: Settings) -> None:
    """A checkpoint holds no simulator state, so no episode can go on into the next epoch."""
    task, steps = TASKS[settings.env], settings.steps_per_epoch // settings.environments
    needs = "loop.epoch_resets=false, as in recipe=authors, needs epochs that end with the episodes"
    if not task.fixed_length:
        raise UserError(
            f"{needs}, but {task.name}'s episodes vary in length; set loop.epoch_resets=true"
        )
    if steps % task.episode_steps:
        raise UserError(
            f"{needs}: make steps_per_epoch a multiple of "
            f"{task.episode_steps * settings.environments}, or set loop.epoch_resets=true"
        )
