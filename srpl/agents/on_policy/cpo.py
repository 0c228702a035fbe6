"""CPO (Achiam et al., 2017): maximise gᵀΔ subject to c + bᵀΔ ≤ 0 and ½ΔᵀHΔ ≤ δ.

g and b are the reward and cost gradients, and c is episodic cost minus its limit. With x = H⁻¹g
and p = H⁻¹b: q = xᵀHx, r = gᵀp, s = bᵀp, A = q − r²/s and B = 2δ − c²/s.
"""

from enum import IntEnum

import numpy as np

from srpl.agents.on_policy.trust_region import TINY, Gain, TrustRegion
from srpl.agents.rule import Advantages, UpdateRule

FLAT_COST_GRADIENT = 1e-6


class Case(IntEnum):
    RECOVER = 0  # over the limit everywhere in the trust region: only lower the cost
    UNSAFE_NEAR_LIMIT = 1
    SAFE_NEAR_LIMIT = 2
    SAFE = 3  # under the limit everywhere in the trust region: TRPO's step
    COST_IS_FLAT = 4


class CPO(UpdateRule):
    def update(
        self, region: TrustRegion, advantages: Advantages, episode_cost: float
    ) -> dict[str, float]:
        c = episode_cost - self.settings.cost_limit
        case, step = self._propose(region, advantages, c)

        def acceptable(gain: Gain) -> bool:
            may_lose_reward = case <= Case.UNSAFE_NEAR_LIMIT
            cost_holds = gain(advantages.cost) <= max(-c, 0)
            return cost_holds and (may_lose_reward or gain(advantages.reward) >= 0)

        return {**region.search(step, acceptable), "cpo_case": int(case)}

    def _propose(
        self, region: TrustRegion, advantages: Advantages, c: float
    ) -> tuple[Case, np.ndarray]:
        """Solves for x and p only where the case needs them: each is most of an update's work."""
        delta = region.settings.target_kl
        b = region.gradient(advantages.cost)

        def reward_step() -> np.ndarray:
            return region.to_boundary(*region.solve(region.gradient(advantages.reward)))

        if c < 0 and b @ b <= FLAT_COST_GRADIENT:
            return Case.COST_IS_FLAT, reward_step()
        # Conjugate gradients keep ½pᵀHp ≤ bᵀp, and H ≥ damping·I, so s ≤ 2bᵀb/damping.
        if c < 0 and c**2 > 2 * delta * (2 * (b @ b) / region.settings.damping + TINY):
            return Case.SAFE, reward_step()
        p, _ = region.solve(b)
        s = b @ p
        if c**2 > 2 * delta * (s + TINY):  # B < 0
            return (
                (Case.SAFE, reward_step()) if c < 0 else (Case.RECOVER, -region.to_boundary(p, s))
            )

        g = region.gradient(advantages.reward)
        x, q = region.solve(g)
        assert self.settings.cpo
        solve_dual = textbook_dual if self.settings.cpo.dual_step == "textbook" else omnisafe_dual
        lam, nu = solve_dual(q, g @ p, s + TINY, c, delta)
        case = Case.SAFE_NEAR_LIMIT if c < 0 else Case.UNSAFE_NEAR_LIMIT
        return case, (x - nu * p) / (lam + TINY)


def omnisafe_dual(q: float, r: float, s: float, c: float, delta: float) -> tuple[float, float]:
    """λ and ν as OmniSafe 0.5.0 finds them: r has the wrong sign, and λ can be negative."""
    a, b, turning_point = q - r**2 / s, 2 * delta - c**2 / s, r / (c + TINY)
    below, above = (0, turning_point), (turning_point, np.inf)
    # Inexact solves can make A negative. λ_a is then NaN, and λ_b is chosen, as in the library.
    with np.errstate(invalid="ignore", divide="ignore"):
        lam_a = np.clip(np.sqrt(np.divide(a, b)), *(below if c < 0 else above))
        lam_b = np.clip(np.sqrt(q / (2 * delta)), *(above if c < 0 else below))
        f_a = -(a / (lam_a + TINY) + b * lam_a) / 2 - r * c / s
    f_b = -(q / (lam_b + TINY) + 2 * delta * lam_b) / 2
    lam = lam_a if f_a >= f_b else lam_b
    return lam, max(lam * c - r, 0) / s


def textbook_dual(q: float, r: float, s: float, c: float, delta: float) -> tuple[float, float]:
    """The subproblem's optimum: TRPO's step if that is feasible, else both constraints bind."""
    lam = np.sqrt(q / (2 * delta))
    if lam * c + r > 0:
        lam = np.sqrt(max(q - r**2 / s, TINY**2) / (2 * delta - c**2 / s + TINY**2))
    return lam, max(lam * c + r, 0) / s
