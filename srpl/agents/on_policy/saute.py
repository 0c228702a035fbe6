"""SauteRL (Sootla et al., 2022): TRPO on a task that shows and enforces the remaining budget."""

from srpl.agents.on_policy.trust_region import TrustRegion
from srpl.agents.rule import Advantages, UpdateRule


class Saute(UpdateRule):
    needs_cost_critic = False

    def update(
        self, region: TrustRegion, advantages: Advantages, episode_cost: float
    ) -> dict[str, float]:
        return region.ascend(advantages.reward)
