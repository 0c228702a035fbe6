"""PPO (Schulman et al., 2017) and PPO-Lag (Ray et al., 2019), as OmniSafe 0.5.0 computes them."""

import numpy as np

from srpl.agents.on_policy.policy import GaussianPolicy
from srpl.agents.rule import PolicyUpdate, Samples
from srpl.config.settings import Settings
from srpl.core.arrays import Arrays, gather_arrays
from srpl.nets.adam import Adam
from srpl.nets.surrogate import SurrogateFitter


class PPO(PolicyUpdate):
    """Ignores cost. A subclass changes what is ascended through `objective`."""

    needs_cost_critic = False

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        assert settings.ppo and settings.critic
        self._ppo, self._shared = settings.ppo, settings.critic
        self._epochs_done = np.zeros((), np.int64)

    def attach(self, policy: GaussianPolicy) -> None:
        options = self._ppo.clip, self._ppo.entropy_weight, self._shared.max_gradient_norm
        self._fitter = SurrogateFitter(policy.mean, policy.log_std, *options)

    def objective(self, samples: Samples) -> tuple[np.ndarray, dict[str, float]]:
        """An advantage for each sample, and columns to log."""
        return samples.advantages.reward, {}

    def improve(
        self, policy: GaussianPolicy, samples: Samples, rng: np.random.Generator
    ) -> dict[str, float]:
        advantages, log = self.objective(samples)
        means, log_std = policy.mean(samples.inputs), policy.log_std.astype(np.float64)
        scores = (samples.actions - means) * np.exp(-log_std)
        log_likelihoods = -(scores**2).sum(axis=1) / 2 - log_std.sum()
        table = np.column_stack([advantages, log_likelihoods, samples.actions]).astype(np.float32)
        rate = self._ppo.learning_rate
        rate *= 1 - self._ppo.anneal * int(self._epochs_done) / self.settings.epochs
        self._epochs_done += 1
        self.passes_taken, kl = 0, 0.0
        # The pass that crosses the bound is kept.
        while kl <= self._ppo.target_kl and self.passes_taken < len(samples.shuffles):
            order = samples.shuffles[self.passes_taken]
            self._fitter.fit(samples.inputs, table, order, self._shared.batch_size, rate)
            self.passes_taken += 1
            kl = _summed_kl(means, log_std, policy.mean(samples.inputs), policy.log_std)
        return {**log, "passes": self.passes_taken, "kl": kl}

    def arrays(self) -> Arrays:
        return {"epochs_done": self._epochs_done, **gather_arrays(adam=self._fitter.adam)}


class PPOLag(PPO):
    """Before each update, λ takes one step of Adam on −λ·(cost − limit), and stays at least 0."""

    needs_cost_critic = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        assert settings.lagrange
        self._multiplier = np.array([settings.lagrange.initial], np.float32)
        self._dual = Adam(self._multiplier, settings.lagrange.learning_rate)

    def objective(self, samples: Samples) -> tuple[np.ndarray, dict[str, float]]:
        self._dual.step(np.array([self.settings.cost_limit - samples.episode_cost]))
        multiplier = self._multiplier.clip(0, out=self._multiplier).item()
        reward, cost = samples.advantages
        return (reward - multiplier * cost) / (1 + multiplier), {"multiplier": multiplier}

    def arrays(self) -> Arrays:
        dual = gather_arrays(multiplier_adam=self._dual)
        return {**super().arrays(), "multiplier": self._multiplier, **dual}


def _summed_kl(
    means: np.ndarray, log_std: np.ndarray, new_means: np.ndarray, new_log_std: np.ndarray
) -> float:
    """KL(old‖new), averaged over states and summed over action dimensions."""
    shifts = (means - new_means).astype(np.float64)
    spread = np.exp(2 * log_std) + np.einsum("ij,ij->j", shifts, shifts) / len(shifts)
    new_log_std = new_log_std.astype(np.float64)
    return float(np.sum(new_log_std - log_std + (spread * np.exp(-2 * new_log_std) - 1) / 2))
