"""TRPO-PID (Stooke et al., 2020): a Lagrange multiplier steered by a PID controller."""

import numpy as np

from srpl.agents.on_policy.trust_region import TrustRegion
from srpl.agents.rule import Advantages, UpdateRule
from srpl.config.settings import Settings


class TRPOPID(UpdateRule):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        assert settings.pid
        self._pid = settings.pid
        self._proportional = np.zeros(())
        self._integral = np.array(self._pid.initial_integral)
        self._smoothed_costs = np.zeros(self._pid.delay + 1)  # oldest first

    def next_multiplier(self, episode_cost: float) -> float:
        pid, costs = self._pid, self._smoothed_costs
        excess = episode_cost - self.settings.cost_limit
        self._integral[...] = max(0, self._integral + pid.ki * excess)
        self._proportional += (1 - pid.smoothing) * (excess - self._proportional)
        costs[:] = *costs[1:], costs[-1] + (1 - pid.smoothing) * (episode_cost - costs[-1])
        rise = max(0, costs[-1] - costs[0])
        return max(0.0, float(pid.kp * self._proportional + self._integral + pid.kd * rise))

    def update(
        self, region: TrustRegion, advantages: Advantages, episode_cost: float
    ) -> dict[str, float]:
        multiplier = self.next_multiplier(episode_cost)
        combined = (advantages.reward - multiplier * advantages.cost) / (1 + multiplier)
        return {**region.ascend(combined), "multiplier": multiplier}

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            "proportional": self._proportional,
            "integral": self._integral,
            "smoothed_costs": self._smoothed_costs,
        }
