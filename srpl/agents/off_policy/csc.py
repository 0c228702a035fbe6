"""Conservative Safety Critics (Bharadhwaj et al., 2021).

No official code is public and the paper does not say how it adapted CSC, so the details are ours.
"""

from collections.abc import Iterator

import numpy as np

from srpl.agents.batch import Batch, flat
from srpl.agents.off_policy.transitions import Transitions
from srpl.agents.on_policy.learner import Learner
from srpl.agents.on_policy.trust_region import Gain, TrustRegion
from srpl.agents.rollout import Behaviour, Responses
from srpl.agents.rule import Advantages, UpdateRule
from srpl.config.settings import Settings
from srpl.core.arrays import Arrays, gather_arrays
from srpl.core.stopwatch import Stopwatch
from srpl.nets.action_values import action_values
from srpl.nets.adam import Adam
from srpl.nets.mlp import MLP


class LagrangianStep(UpdateRule):
    """A natural-gradient step on A_r − λ·A_c/(1 − γ), then dual ascent on λ."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        assert settings.csc
        self._csc = settings.csc
        self._multiplier = np.array(self._csc.initial_multiplier)

    def update(
        self, region: TrustRegion, advantages: Advantages, episode_cost: float
    ) -> dict[str, float]:
        cost = advantages.cost / (1 - self.settings.gamma)
        gradient = region.gradient(advantages.reward - self._multiplier * cost)
        step = self._csc.step_fraction * region.to_boundary(*region.solve(gradient))
        cost_change = 0.0

        def accept(gain: Gain) -> bool:
            nonlocal cost_change
            cost_change = gain(cost)
            return True  # the search backtracks on KL alone

        log = region.search(step, accept)
        excess = episode_cost + cost_change - self.settings.cost_limit
        self._multiplier[...] = max(0, self._multiplier + self._csc.multiplier_rate * excess)
        return {**log, "multiplier": float(self._multiplier)}

    def arrays(self) -> Arrays:
        return {"multiplier": self._multiplier}


class CSC:
    clip_actions = False

    def __init__(self, inputs: int, actions: int, settings: Settings, stopwatch: Stopwatch) -> None:
        assert settings.csc and settings.replay
        self.settings, self._csc, self._lap = settings, settings.csc, stopwatch.lap
        self.learner = Learner(inputs, actions, settings, stopwatch, LagrangianStep(settings))
        self.risk = MLP([inputs + actions, *settings.hidden_sizes, 1], settings.rng("initial risk"))
        self._adam = Adam(self.risk.parameters, settings.replay.learning_rate)
        self._threshold = np.array((1 - settings.gamma) * settings.cost_limit)

    def behaviour(self, rng: np.random.Generator) -> Behaviour:
        """Take the first drawn action whose risk is within ε, or else the least risky."""
        policy = self.learner.policy

        def act(inputs: np.ndarray, noise: np.ndarray) -> np.ndarray:
            draws = rng.standard_normal(
                (len(inputs), self._csc.samples, noise.shape[1]), np.float32
            )
            draws[:, 0] = noise
            actions = policy.mean(inputs)[:, None] + np.exp(policy.log_std) * draws
            risks = np.maximum(action_values(self.risk, inputs, actions), self._threshold)
            return actions[np.arange(len(inputs)), risks.argmin(axis=1)]

        return act

    def update(
        self,
        batch: Batch,
        samples: Iterator[Transitions],
        episode_cost: float,
        rng: np.random.Generator,
    ) -> dict[str, float]:
        log = self.learner.update(batch, episode_cost, self.learner.shuffles(batch, rng), rng)
        log["risk_critic_loss"] = float(
            np.mean([self._fit_risk(sample, rng) for sample in samples])
        )
        inputs, noise = (
            flat(batch.inputs),
            rng.standard_normal(flat(batch.actions).shape, np.float32),
        )
        unfiltered = self.learner.policy.behaviour()(inputs, noise)
        log["estimated_risk"] = action_values(self.risk, inputs, unfiltered[:, None]).mean()
        self._threshold[...] = (1 - self.settings.gamma) * (self.settings.cost_limit - episode_cost)
        self._lap("critics")
        return log

    def _fit_risk(self, sample: Transitions, rng: np.random.Generator) -> float:
        """Descend ½(Q − target)² + α·(E_data Q − E_π Q), which raises Q at the policy's actions.

        Targets bootstrap from V_c. Bootstrapping from Q would add its overestimate again at every
        step, and Q would grow until it told no two actions apart.
        """
        size, alpha = len(sample.inputs), self._csc.conservatism
        later = self.learner.critics["cost"](sample.next_inputs)[:, 0]
        noise = rng.standard_normal(sample.actions.shape, np.float32)
        proposed = self.learner.policy.behaviour()(sample.inputs, noise)
        local = self.risk.linearise(
            np.block([[sample.inputs, sample.actions], [sample.inputs, proposed]])
        )
        errors = local.outputs[:size, 0] - sample.costs - sample.discounts * later
        self._adam.step(
            local.gradient(np.append(errors + alpha, np.full(size, -alpha))[:, None] / size)
        )
        return float(errors @ errors) / size

    def responses(self) -> Responses:
        return self.learner.responses() | {"cost_q": lambda *rows: self.risk(np.hstack(rows))}

    def acting_weights(self) -> Arrays:
        networks = gather_arrays(policy=self.learner.policy, cost_q=self.risk)
        return {"filter.threshold": self._threshold, **networks}

    def weights(self) -> Arrays:
        return self.acting_weights() | self.learner.weights()

    def arrays(self) -> Arrays:
        return gather_arrays(learner=self.learner, adam=self._adam)
