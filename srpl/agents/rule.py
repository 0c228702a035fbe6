"""What distinguishes one on-policy algorithm from another."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from srpl.agents.on_policy.policy import GaussianPolicy
from srpl.agents.on_policy.trust_region import TrustRegion
from srpl.config.settings import Settings


class Advantages(NamedTuple):
    """GAE's estimates, one for each sample."""

    reward: np.ndarray  # standardised
    cost: np.ndarray  # centred but not scaled; zero without a cost critic


class Samples(NamedTuple):
    """An epoch's batch, a row for each step."""

    inputs: np.ndarray
    actions: np.ndarray
    advantages: Advantages
    episode_cost: float  # the mean over recent episodes
    shuffles: Sequence[np.ndarray] = ()  # the rows' order in each of the critics' passes


class PolicyUpdate(ABC):
    """Any way of improving the policy from a batch."""

    needs_cost_critic = True
    passes_taken: int | None = None  # set it in `improve` to stop the critics' passes early

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def attach(self, policy: GaussianPolicy) -> None:  # noqa: B027
        """Called once, before `arrays` or `improve`: make any state that is shaped like it."""

    @abstractmethod
    def improve(
        self, policy: GaussianPolicy, samples: Samples, rng: np.random.Generator
    ) -> dict[str, float]:
        """Change the policy that collected the samples, and return the columns to log."""

    def arrays(self) -> dict[str, np.ndarray]:
        """Whatever the rule carries from one epoch to the next."""
        return {}


class UpdateRule(PolicyUpdate):
    """One step within a trust region."""

    def improve(
        self, policy: GaussianPolicy, samples: Samples, rng: np.random.Generator
    ) -> dict[str, float]:
        assert self.settings.trust_region
        region = TrustRegion(policy, samples.inputs, samples.actions, self.settings.trust_region)
        return self.update(region, samples.advantages, samples.episode_cost)

    @abstractmethod
    def update(
        self, region: TrustRegion, advantages: Advantages, episode_cost: float
    ) -> dict[str, float]:
        """Move the policy once, and return the columns to log."""
