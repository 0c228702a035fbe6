"""One on-policy update: advantages, then the actor, then the critics."""

from collections.abc import Sequence

import numpy as np

from srpl.agents.batch import Batch, flat, gae
from srpl.agents.on_policy.policy import GaussianPolicy
from srpl.agents.on_policy.trust_region import TINY
from srpl.agents.rollout import Responses
from srpl.agents.rule import Advantages, PolicyUpdate, Samples
from srpl.config.settings import Settings
from srpl.core.arrays import Arrays, gather_arrays
from srpl.core.stopwatch import Stopwatch
from srpl.nets.architecture import PERCEPTRON, Architecture


class Learner:
    """The policy and its critics, with the rule and the optimisers that train them."""

    def __init__(
        self,
        input_size: int,
        action_size: int,
        settings: Settings,
        stopwatch: Stopwatch,
        rule: PolicyUpdate,
        feature_columns: slice = np.s_[:0],
        architecture: Architecture = PERCEPTRON,
    ) -> None:
        assert settings.critic
        self._gamma, self._stopwatch = settings.gamma, stopwatch
        self._critic, self._loop = settings.critic, settings.loop
        self.rule = rule
        rng, sizes = settings.rng("initial weights"), [input_size, *settings.hidden_sizes]
        side_units = settings.s2c.side_units if settings.s2c else 0
        sizes[1] += side_units
        self.policy = GaussianPolicy(architecture.network([*sizes, action_size], rng))
        signals = ("reward", "cost") if self.rule.needs_cost_critic else ("reward",)
        self.critics = {signal: architecture.network([*sizes, 1], rng) for signal in signals}
        if side_units:
            for network in (self.policy.mean, *self.critics.values()):
                network.split_first_layer(feature_columns, side_units)
        rule.attach(self.policy)
        self._fitters = {
            signal: architecture.fitter(
                critic,
                self._critic.learning_rate,
                l2=self._critic.l2,
                max_gradient_norm=self._critic.max_gradient_norm,
            )
            for signal, critic in self.critics.items()
        }

    def estimate(self, batch: Batch) -> tuple[Advantages, dict[str, np.ndarray]]:
        """The advantages for the actor, and each critic's targets."""
        signals = {"reward": batch.rewards, "cost": batch.costs}
        centred, targets = {"cost": np.zeros(batch.costs.size)}, {}
        for signal, critic in self.critics.items():
            raw, targets[signal] = gae(
                batch, signals[signal], critic, self._gamma, self._critic.gae_lambda
            )
            centred[signal] = raw - raw.mean()
        lost_degrees = int(self._loop.advantage_std == "sample")
        reward = centred["reward"] / (centred["reward"].std(ddof=lost_degrees) + TINY)
        return Advantages(reward, centred["cost"]), targets

    def shuffles(self, batch: Batch, rng: np.random.Generator) -> list[np.ndarray]:
        """An order of the flattened batch for each of the critics' passes."""
        return [rng.permutation(batch.rewards.size) for _ in range(self._critic.passes)]

    def update(
        self,
        batch: Batch,
        episode_cost: float,
        shuffles: Sequence[np.ndarray],
        rng: np.random.Generator,
        refreshed: np.ndarray | None = None,
    ) -> dict[str, float]:
        """Learn on `refreshed` rows, if given. Values and likelihoods stay those of the batch."""
        inputs, actions = flat(batch.inputs), flat(batch.actions)
        advantages, targets = self.estimate(batch)
        if refreshed is not None:
            # ρ then starts from some ρ₀ and not from 1, which is the same as advantages of ρ₀·A.
            ratios = self.policy.likelihood_ratios(actions, refreshed, inputs)
            inputs, advantages = refreshed, Advantages(*(ratios * each for each in advantages))
        self._stopwatch.lap("critics")
        samples = Samples(inputs, actions, advantages, episode_cost, shuffles)
        log = self.rule.improve(self.policy, samples, rng)
        shuffles = shuffles[: self.rule.passes_taken]
        log["policy_std"] = np.exp(self.policy.log_std).mean()
        self._stopwatch.lap("actor update")
        wanted = {fitter: targets[signal] for signal, fitter in self._fitters.items()}
        fitter = self._fitters["reward"]
        fit = fitter.fit_jointly if self._loop.critic_clip == "joint" else fitter.fit_passes
        losses = fit(wanted, inputs, shuffles, self._critic.batch_size)
        log |= {f"{signal}_critic_loss": loss for signal, loss in zip(targets, losses, strict=True)}
        self._stopwatch.lap("critics")
        return log

    def responses(self) -> Responses:
        networks = {f"{signal}_critic": critic for signal, critic in self.critics.items()}
        return {
            name: lambda inputs, actions, network=network: network(inputs)  # type: ignore[misc]
            for name, network in {"actor": self.policy.mean, **networks}.items()
        }

    def weights(self) -> Arrays:
        critics = {f"{signal}_critic": critic for signal, critic in self.critics.items()}
        return gather_arrays(policy=self.policy, **critics)

    def arrays(self) -> Arrays:
        fitters = {f"{signal}_adam": fitter.adam for signal, fitter in self._fitters.items()}
        return gather_arrays(rule=self.rule, **fitters)
