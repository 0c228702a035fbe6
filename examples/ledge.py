"""A plugin with a task and an algorithm of its own."""

import gymnasium
import numpy as np

import srpl
from srpl.agents.rule import UpdateRule


class Ledge(gymnasium.Env):
    """Standing further out pays more, but past the edge at 1 every step costs."""

    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (1,))
    action_space = gymnasium.spaces.Box(-0.1, 0.1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.np_random.uniform(0, 0.5)
        return np.array([self.x]), {}

    def step(self, action):
        self.x += np.clip(action[0], -0.1, 0.1)
        return np.array([self.x]), min(self.x, 1.5), False, False, {"cost": float(self.x > 1)}


class FixedPenalty(UpdateRule):
    """TRPO on reward minus cost, whenever the limit is exceeded."""

    def update(self, region, advantages, episode_cost):
        penalty = float(episode_cost > self.settings.cost_limit)
        return region.ascend(advantages.reward - penalty * advantages.cost)


srpl.register_task(
    "Ledge", Ledge, episode_steps=50, cost_limit=2, settings={"steps_per_epoch": 1000}
)
srpl.register_algorithm("FixedPenalty", FixedPenalty)
