"""Settings that apply to a kind of run, but that another setting can leave with nothing to do."""

from srpl.config.s2c import LEARNING_KEYS
from srpl.config.settings import Settings

_NORMALISING = "loop.normaliser", "loop.final_observation", "loop.extra_resets"
_CONSTRAINING = "loop.cost_signal", "loop.first_cost_signal", "loop.critic_clip"


def overruled(settings: Settings) -> dict[str, str]:
    """Each such key in this run, with the cause."""
    causes = {}
    if settings.has_camera:
        causes["lidar"] = f"sensor={settings.sensor}"
    if not settings.normalise_observations:
        causes |= dict.fromkeys(_NORMALISING, "normalise_observations=false")
    if settings.saute or (settings.ppo and not settings.lagrange):
        causes |= dict.fromkeys(_CONSTRAINING, f"{settings.algo}, which has no cost critic")
    if s2c := settings.s2c:
        if s2c.replay != "fifo":
            causes["s2c.replay_size"] = f"s2c.replay={s2c.replay}"
        if s2c.far_states != "last":
            causes["s2c.safe_weight"] = f"s2c.far_states={s2c.far_states}"
        if not s2c.learn:
            causes |= dict.fromkeys(LEARNING_KEYS, "s2c.learn=false")
    if settings.transfer.s2c == "frozen":
        causes |= dict.fromkeys((*LEARNING_KEYS, "s2c.learn"), "transfer.s2c=frozen")
    return causes
