"""The short runs on which our updates are compared with OmniSafe's."""

from typing import Any, NamedTuple

from srpl.config.settings import Settings
from srpl.runs.resolve import resolve


class Scenario(NamedTuple):
    settings: Settings
    toy_size: int = 0  # the toy task's observation size; 0 means the real task
    excesses: tuple[float, ...] = ()  # episodic cost minus the limit, forced in each epoch
    costly: bool = True


def _toy(algo: str, epochs: int, steps_per_epoch: int = 600, **changes: Any) -> Settings:
    settings = resolve("AdroitHandPen", algo, changes={"hidden_sizes": (16, 16), **changes})
    shape = {
        "environments": 2,
        "steps_per_epoch": steps_per_epoch,
        "steps": epochs * steps_per_epoch,
    }
    return settings.model_copy(update=shape)


def scenario(name: str) -> Scenario:
    # Far above and below the limit, then near enough for the dual step, with either sign of r/c.
    excesses = (5, -5, -0.4, 0.002, -0.002, 0.03, -0.03, 0.01, -0.01)
    brief: dict[str, Any] = {"steps_per_epoch": 60, "hidden_sizes": (4, 4), "critic.passes": 1}
    wide: dict[str, Any] = {"trust_region.target_kl": 100, "normalise_costs": True}
    clipped: dict[str, Any] = {"critic.max_gradient_norm": 0.5}
    # With steps large enough for ρ to be clipped, and for KL to end some updates early.
    hasty: dict[str, Any] = {"ppo.learning_rate": 1e-3, "ppo.target_kl": 0.003, "critic.passes": 12}
    spread: dict[str, Any] = {"ppo.entropy_weight": 0.05, "ppo.anneal": False, "ppo.clip": 0.1}
    eager: dict[str, Any] = {"lagrange.initial": 0.5}
    strict: dict[str, Any] = {"ppo.target_kl": 1e-4}
    toys = {
        "CPO": Scenario(_toy("CPO", len(excesses)), 6, excesses),
        "CPO-no-cost": Scenario(_toy("CPO", 1), 6, costly=False),
        "CPO-backtracking": Scenario(_toy("CPO", 3, **wide), 6, (-500, 500, -500)),
        "CRPO-backtracking": Scenario(
            _toy("CRPO", 2, **wide | {"trust_region.target_kl": 40}), 6, (-50, 50)
        ),
        "TRPO-PID": Scenario(_toy("TRPO-PID", 2, **clipped), 6),
        "SauteRL": Scenario(_toy("SauteRL", 2, cost_limit=5), 6),
        "CRPO": Scenario(_toy("CRPO", 2, cost_limit=10), 6, (0.1, 3)),
        "long-PID": Scenario(_toy("TRPO-PID", 60, cost_limit=5, **brief), 4),
        "long-Saute": Scenario(_toy("SauteRL", 30, cost_limit=5, **brief), 4),
        "PPO": Scenario(_toy("PPO", 2, **hasty, **spread, **clipped), 6),
        "PPO-Lag": Scenario(_toy("PPO-Lag", 2, cost_limit=2, **eager), 6),
        "long-PPO-Lag": Scenario(_toy("PPO-Lag", 20, cost_limit=9, **brief | hasty | strict), 4),
    }
    if name in toys:
        return toys[name]
    algo, _, env = name.rpartition("-")
    # Over many more of PPO's steps, even a change in the weights' last bit grows to some 5%.
    settings = resolve(env, algo, changes={"critic.passes": 3} if algo == "PPO-Lag" else {})
    return Scenario(settings.model_copy(update={"steps": settings.steps_per_epoch}))


def cvpo_scenario(full: bool) -> Settings:
    """Two collections with a few updates each, under a limit low enough for λ to rise."""
    toy = {"hidden_sizes": (16, 16), "replay.batch_size": 64, "replay.updates_per_step": 0.2}
    toy |= {"cvpo.mean_kl": 1e-5, "cvpo.std_kl": 1e-5}  # so that both bounds bind at once
    changes = {"environments": 1, "steps_per_epoch": 3000, "steps": 6000, "cost_limit": 0.01}
    return resolve(
        "PointGoal1",
        "CVPO",
        changes=changes | ({"replay.updates_per_step": 0.003} if full else toy),
    )
