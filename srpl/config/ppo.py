"""The settings of PPO and PPO-Lag. Their actor shares the critics' passes, batches and clipping."""

from srpl.config.schema import LIBRARY, Group, setting
from srpl.config.values import Flag


class PPOSettings(Group):
    clip: float = setting(0.2, LIBRARY, "ε: no gain from a likelihood ratio beyond 1 ± ε", gt=0)
    learning_rate: float = setting(3e-4, LIBRARY, "Adam's rate for the policy", gt=0)
    anneal: Flag = setting(True, LIBRARY, "That rate falls linearly to 0 over the run's steps")
    target_kl: float = setting(
        0.02, LIBRARY, "The passes stop once KL, summed over action dimensions, exceeds it", gt=0
    )
    entropy_weight: float = setting(0, LIBRARY, "Weight of the entropy per action dimension", ge=0)


class LagrangeSettings(Group):
    initial: float = setting(0.001, LIBRARY, "The multiplier λ at the start", ge=0)
    learning_rate: float = setting(0.035, LIBRARY, "Adam's rate for λ, one step an epoch", ge=0)
