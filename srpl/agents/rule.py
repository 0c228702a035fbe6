"""What distinguishes one on-policy algorithm from another."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from srpl.agents.on_policy.trust_region import TrustRegion
from srpl.config.settings import Settings


class Advantages(NamedTuple):
    reward: np.ndarray  # standardised
    cost: np.ndarray  # centred but not scaled; zero without a cost critic


class UpdateRule(ABC):
    needs_cost_critic = True

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def update(
        self, region: TrustRegion, advantages: Advantages, episode_cost: float
    ) -> dict[str, float]:
        """Move the policy once, and return the columns to log."""

    def arrays(self) -> dict[str, np.ndarray]:
        """Whatever the rule carries from one epoch to the next."""
        return {}
