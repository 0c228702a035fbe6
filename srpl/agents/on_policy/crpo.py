"""CRPO (Xu et al., 2021): a TRPO step on reward, or against cost while the limit is exceeded."""

from srpl.agents.on_policy.trust_region import TrustRegion
from srpl.agents.rule import Advantages, UpdateRule


class CRPO(UpdateRule):
    def update(
        self, region: TrustRegion, advantages: Advantages, episode_cost: float
    ) -> dict[str, float]:
        assert self.settings.crpo
        limit = self.settings.cost_limit
        unsafe = episode_cost > limit + self.settings.crpo.tolerance * limit
        step = region.ascend(-advantages.cost if unsafe else advantages.reward)
        return {**step, "cost_update": int(unsafe)}
