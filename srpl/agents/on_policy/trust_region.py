"""Natural gradients and the line search, with OmniSafe 0.5.0's constants."""

import math
from collections.abc import Callable

import numpy as np

from srpl.agents.on_policy.policy import GaussianPolicy
from srpl.config.algorithms import TrustRegionSettings

TINY = 1e-8  # added to scalar denominators
CG_TINY = 1e-6  # added to conjugate gradients' denominators, where it matters for small gradients
CG_TOLERANCE = 1e-10

# Given an advantage A, how much a trial policy raises the surrogate mean(ρA).
Gain = Callable[[np.ndarray], float]


class TrustRegion:
    """The neighbourhood of the policy that collected a batch. ρ is π(a|s) / π_old(a|s)."""

    def __init__(
        self,
        policy: GaussianPolicy,
        inputs: np.ndarray,
        actions: np.ndarray,
        settings: TrustRegionSettings,
    ) -> None:
        self.settings = settings
        self._policy, self._inputs = policy, inputs
        self._start = policy.parameters
        self._local = policy.mean.linearise(inputs)
        self._log_std = policy.log_std.astype(np.float64)
        self._std = np.exp(self._log_std)
        self._precision = self._local.to_device(self._std**-2)
        self._scores = (actions - self._local.outputs) / self._std  # z = (a − μ) / σ

    def gradient(self, advantages: np.ndarray) -> np.ndarray:
        """∇ mean(ρA), from ∂logπ/∂μ = z/σ and ∂logπ/∂logσ = z² − 1."""
        weights = advantages / len(advantages)
        by_mean = self._local.gradient(weights[:, None] * self._scores / self._std)
        return np.concatenate([weights @ (self._scores**2 - 1), by_mean])

    def curvature(self, vector: np.ndarray) -> np.ndarray:
        """H·v, for H the damped Hessian of KL averaged over states and action dimensions."""
        return self._local.to_host(self._curvature(self._local.to_device(vector)))

    def solve(self, gradient: np.ndarray) -> tuple[np.ndarray, float]:
        """x ≈ H⁻¹g by conjugate gradients, and xᵀHx. It runs where the network does."""
        direction = self._local.to_device(gradient)
        solution, residual = 0 * direction, 1 * direction
        # A factor and not a branch, so that a GPU never has to stop and report.
        squared, unsolved = residual @ residual, True
        for _ in range(self.settings.cg_iterations):
            product = self._curvature(direction)
            length = unsolved * squared / (direction @ product + CG_TINY)
            solution += length * direction
            residual -= length * product
            previous, squared = squared, residual @ residual
            unsolved = squared**0.5 >= CG_TOLERANCE
            direction = residual + squared / (previous + CG_TINY) * direction
        solution, residual = self._local.to_host(solution), self._local.to_host(residual)
        return solution, solution @ (gradient - residual)  # the residual is g − Hx

    def _curvature(self, vector: np.ndarray) -> np.ndarray:
        dimensions, product = len(self._std), self.settings.damping * vector
        by_mean = self._local.gauss_newton(vector[dimensions:], self._precision)
        product[:dimensions] += 2 * vector[:dimensions] / dimensions
        product[dimensions:] += by_mean / self._scores.size
        return product

    def to_boundary(self, direction: np.ndarray, quadratic: float) -> np.ndarray:
        """√(2δ/q)·x: the multiple of x whose KL is δ to second order, given q = xᵀHx."""
        return np.sqrt(2 * self.settings.target_kl / (quadratic + TINY)) * direction

    def search(self, step: np.ndarray, acceptable: Callable[[Gain], bool]) -> dict[str, float]:
        """Shrink the step until it is acceptable and within the KL bound, and take it, or none."""
        if not np.isfinite(step).all():
            return {"accepted_step": 0, "kl": math.nan}
        for attempt in range(self.settings.search_steps):
            self._policy.parameters = self._start + self.settings.search_decay**attempt * step
            gain, kl = self._compare()
            if kl <= self.settings.target_kl and acceptable(gain):
                return {"accepted_step": attempt + 1, "kl": kl}
        self._policy.parameters = self._start
        return {"accepted_step": 0, "kl": 0.0}

    def ascend(self, advantages: np.ndarray) -> dict[str, float]:
        """TRPO's update."""
        step = self.to_boundary(*self.solve(self.gradient(advantages)))
        return self.search(step, lambda gain: 0 <= gain(advantages) < math.inf)

    def _compare(self) -> tuple[Gain, float]:
        """The surrogate gain and KL(old‖new) of the policy as it now stands."""
        log_widening = self._policy.log_std - self._log_std
        shift = (self._policy.mean(self._inputs) - self._local.outputs) / self._std
        precision = np.exp(-2 * log_widening)
        kl = np.mean(log_widening + (precision * (1 + (shift**2).mean(axis=0)) - 1) / 2)
        old_energy = self._scores**2 @ np.ones_like(precision)
        log_ratio = (old_energy - (self._scores - shift) ** 2 @ precision) / 2 - log_widening.sum()
        ratio_change = np.expm1(log_ratio)
        return lambda advantages: ratio_change @ advantages / len(advantages), float(kl)
