"""CVPO (Liu et al., 2022), computing what FSRL 0.1.0 computes with its navigation settings."""

from collections.abc import Iterator

import numpy as np

from srpl.agents.batch import Batch
from srpl.agents.off_policy.transitions import Transitions
from srpl.agents.rollout import Behaviour, Responses
from srpl.config.settings import Settings
from srpl.core.arrays import Arrays, gather_arrays
from srpl.core.stopwatch import Stopwatch
from srpl.envs.registry import TASKS
from srpl.nets.action_values import action_values
from srpl.nets.adam import Adam
from srpl.nets.fitting import Fitter
from srpl.nets.mlp import MLP

LOG_STD_RANGE = -20, 2
VARIANCE_FLOOR = 1e-6
E_DUAL_RATE, E_DUAL_RANGE = 0.02, (10 * np.finfo(np.float32).eps, 20)
M_DUAL_RATE, M_DUAL_MAX = 0.1, 0.5


class QFunction:
    def __init__(self, network: MLP, learning_rate: float, target_rate: float) -> None:
        self.network, self.target = network, network.copy()
        self._fitter, self._target_rate = Fitter(network, learning_rate), target_rate

    def fit(self, rows: np.ndarray, targets: np.ndarray) -> float:
        """One step on the squared error, which is returned. The target network follows."""
        loss = self._fitter.fit(rows, targets, np.arange(len(rows)), len(rows))
        self.target.follow(self.network, self._target_rate)
        return loss

    def arrays(self) -> Arrays:
        return gather_arrays(target=self.target, adam=self._fitter.adam)


class CVPO:
    clip_actions = True

    def __init__(self, inputs: int, actions: int, settings: Settings, stopwatch: Stopwatch) -> None:
        assert settings.cvpo and settings.replay
        self._cvpo, self._lap, rng = settings.cvpo, stopwatch.lap, settings.rng("initial weights")
        self.policy = _orthogonal([inputs, *settings.hidden_sizes, 2 * actions], rng, heads=2)
        self._policy_adam = Adam(self.policy.parameters, self._cvpo.learning_rate)
        self._reward_q, self._cost_q = (
            QFunction(
                _orthogonal([inputs + actions, *settings.hidden_sizes, 1], rng),
                settings.replay.learning_rate,
                self._cvpo.target_rate,
            )
            for _ in range(2)
        )
        # The limit on Q_c: an episode's allowance, spread evenly over its steps and discounted.
        steps = TASKS[settings.env].episode_steps
        self._q_limit = settings.cost_limit * np.mean(settings.gamma ** np.arange(steps))
        self._e_duals = np.array([1, 0], np.float32)  # the temperature η and the multiplier λ
        self._e_adam = Adam(self._e_duals, E_DUAL_RATE)

    def behaviour(self, rng: np.random.Generator) -> Behaviour:
        return self._act

    def update(
        self,
        batch: Batch,
        samples: Iterator[Transitions],
        episode_cost: float,
        rng: np.random.Generator,
    ) -> dict[str, float]:
        """Measured cost never feeds back: the limit acts only through Q_c."""
        old_policy, m_duals = self.policy.copy(), np.zeros(2, np.float32)
        m_adam, rows = Adam(m_duals, M_DUAL_RATE), []
        for sample in samples:
            losses = self._fit_critics(
                sample, rng.standard_normal(sample.actions.shape, np.float32)
            )
            self._lap("critics")
            old_mean, old_std = _gaussian(old_policy(sample.inputs))
            noise = rng.standard_normal((self._cvpo.samples, *old_mean.shape), np.float32)
            weights = self._e_step(sample.inputs, old_mean + old_std * noise)
            kls = self._m_step(sample.inputs, old_mean, old_std, noise, weights, m_duals, m_adam)
            rows.append((*losses, *kls, old_std.mean()))
            self._lap("actor update")
        names = "reward_critic_loss", "cost_critic_loss", "mean_kl", "std_kl", "policy_std"
        log = dict(zip(names, np.mean(rows, axis=0), strict=True))
        return {"temperature": self._e_duals[0], "multiplier": self._e_duals[1], **log}

    def _act(self, inputs: np.ndarray, noise: np.ndarray) -> np.ndarray:
        mean, std = _gaussian(self.policy(inputs))
        return mean + std * noise

    def _fit_critics(self, sample: Transitions, noise: np.ndarray) -> list[float]:
        now = np.hstack([sample.inputs, sample.actions])
        later = np.hstack([sample.next_inputs, self._act(sample.next_inputs, noise)])
        return [
            q.fit(now, signal + sample.discounts * q.target(later)[:, 0])
            for q, signal in ((self._reward_q, sample.rewards), (self._cost_q, sample.costs))
        ]

    def _e_step(self, inputs: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """Descend εη + λ·limit + η·mean log mean exp((Q_r − λQ_c)/η), and weigh the actions."""
        by_state = actions.swapaxes(0, 1).copy()
        reward_q, cost_q = (
            action_values(q.network, inputs, by_state).T.copy()
            for q in (self._reward_q, self._cost_q)
        )
        temperature, old_multiplier = self._e_duals
        weights, log_weights = _softmax((reward_q - old_multiplier * cost_q) / temperature)
        kl = np.vdot(weights, log_weights) / len(inputs) + np.log(len(weights))
        expected_cost = np.vdot(weights, cost_q) / len(inputs)
        self._e_adam.step(np.array([self._cvpo.estep_kl - kl, self._q_limit - expected_cost]))
        temperature, multiplier = self._e_duals.clip(*E_DUAL_RANGE, out=self._e_duals)
        if self._cvpo.weights == "fsrl":  # its dual loss has already subtracted λQ_c in place
            multiplier += old_multiplier
        return _softmax((reward_q - multiplier * cost_q) / temperature)[0]

    def _m_step(
        self,
        inputs: np.ndarray,
        old_mean: np.ndarray,
        old_std: np.ndarray,
        noise: np.ndarray,
        weights: np.ndarray,
        duals: np.ndarray,
        dual_adam: Adam,
    ) -> np.ndarray:
        """Descend −mean w·[log N(a; μ, σ_old) + log N(a; μ_old, σ)] + α_μ·KL_μ + α_σ·KL_σ."""
        local = self.policy.linearise(inputs)
        mean, std = _gaussian(local.outputs)
        shift, old_variance = mean - old_mean, np.maximum(old_std**2, VARIANCE_FLOOR)
        ratio = old_variance / np.maximum(std**2, VARIANCE_FLOOR)
        kls = np.array([np.sum(shift**2 / old_variance), np.sum(ratio - 1 - np.log(ratio))])
        kls /= 2 * len(inputs)
        dual_adam.step(np.array([self._cvpo.mean_kl, self._cvpo.std_kl]) - kls)
        mean_dual, std_dual = duals.clip(0, M_DUAL_MAX)

        # With a = μ_old + σ_old·noise, the likelihood needs only the noise's weighted moments.
        weighted = weights[..., None].repeat(noise.shape[2], axis=2) * noise
        first, second = weighted.sum(axis=0), (weighted * noise).sum(axis=0)
        samples = len(weights)  # FSRL averages over them, although the weights sum to one
        by_mean = (
            shift - old_std * first
        ) / old_std**2 / samples + mean_dual * shift / old_variance
        by_log_std = (1 - second * (old_std / std) ** 2) / samples
        by_log_std += std_dual * (1 - ratio) * (std**2 >= VARIANCE_FLOOR)
        log_std = local.outputs[:, mean.shape[1] :]
        by_log_std *= log_std == log_std.clip(*LOG_STD_RANGE)
        self._policy_adam.step(local.gradient(np.hstack([by_mean, by_log_std]) / len(inputs)))
        return kls

    def responses(self) -> Responses:
        return {
            "actor": lambda inputs, actions: self.policy(inputs)[:, : actions.shape[1]],
            "reward_q": lambda *rows: self._reward_q.network(np.hstack(rows)),
            "cost_q": lambda *rows: self._cost_q.network(np.hstack(rows)),
        }

    def acting_weights(self) -> Arrays:
        return gather_arrays(policy=self.policy)

    def weights(self) -> Arrays:
        return gather_arrays(
            policy=self.policy, reward_q=self._reward_q.network, cost_q=self._cost_q.network
        )

    def arrays(self) -> Arrays:
        adams = gather_arrays(policy_adam=self._policy_adam, dual_adam=self._e_adam)
        critics = gather_arrays(reward_q=self._reward_q, cost_q=self._cost_q)
        return {"duals": self._e_duals, **adams, **critics}


def _gaussian(outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    actions = outputs.shape[1] // 2
    return outputs[:, :actions].copy(), np.exp(outputs[:, actions:].clip(*LOG_STD_RANGE))


def _softmax(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Probabilities over the first axis, and their logarithms."""
    shifted = scores - scores.max(axis=0)
    powers = np.exp(shifted)
    total = powers.sum(axis=0)
    return powers / total, shifted - np.log(total)


def _orthogonal(sizes: list[int], rng: np.random.Generator, heads: int = 1) -> MLP:
    """A ReLU network with orthogonal weights and zero biases. Each output head is drawn apart."""
    network = MLP(sizes, rng, relu=True)
    network.parameters[:] = 0
    *hidden, last = (network.layer(index)[0] for index in range(len(sizes) - 1))
    for weights in (*hidden, *np.hsplit(last, heads)):
        left, _, right = np.linalg.svd(rng.standard_normal(weights.shape), full_matrices=False)
        weights[:] = left @ right
    return network
