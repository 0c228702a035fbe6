"""SauteRL (Sootla et al., 2022): TRPO on a task that shows and enforces the remaining budget."""

import numpy as np

from srpl.agents.on_policy.trust_region import TrustRegion
from srpl.agents.rule import Advantages, UpdateRule
from srpl.config.settings import SauteSettings


class Saute(UpdateRule):
    needs_cost_critic = False

    def update(
        self, region: TrustRegion, advantages: Advantages, episode_cost: float
    ) -> dict[str, float]:
        return region.ascend(advantages.reward)


class SafetyBudget:
    """z starts at 1 and becomes (z − cost/D)/γ, where D = d·(1 − γᵀ)/((1 − γ)·T)."""

    def __init__(self, count: int, cost_limit: float, settings: SauteSettings) -> None:
        self._settings = settings
        gamma, horizon = settings.gamma, settings.horizon
        self._scale = cost_limit * (1 - gamma**horizon) / ((1 - gamma) * horizon)
        self.remaining = np.ones(count)

    def spend(self, costs: np.ndarray, rewards: np.ndarray) -> np.ndarray:
        """Charge a step's costs, and return the rewards to train on."""
        self.remaining = (self.remaining - costs / self._scale) / self._settings.gamma
        return np.where(self.remaining > 0, rewards, self._settings.unsafe_reward)
