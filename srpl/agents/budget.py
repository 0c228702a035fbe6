"""SauteRL's safety budget, which the policy sees and which replaces the reward once spent."""

import numpy as np

from srpl.config.algorithms import SauteSettings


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
