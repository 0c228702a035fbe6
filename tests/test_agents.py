import numpy as np
import pytest
from scipy.optimize import minimize

from srpl.agents.batch import Batch, gae
from srpl.agents.on_policy.agent import OnPolicyAgent
from srpl.agents.on_policy.cpo import omnisafe_dual, textbook_dual
from srpl.agents.registry import ALGORITHMS
from srpl.envs.base import BatchedTask
from srpl.runs.resolve import resolve


class Temptation(BatchedTask):
    """Larger actions earn more, but any above 0.5 costs."""

    def __init__(self, count):
        super().__init__(count, observation_size=1, action_size=1)

    def reset(self, index, rng, options=None):
        self.result.observations[index] = 0

    def step(self, actions):
        result = self.result
        result.observations[:] += 1
        result.rewards[:], result.costs[:] = actions[:, 0].clip(-1, 1), actions[:, 0] > 0.5
        result.truncated[:] = result.observations[:, 0] == 20
        return result


def train(agent, epochs):
    return [agent.train_epoch(epoch) for epoch in range(epochs)]


@pytest.mark.parametrize("algo", ["CPO", "TRPO-PID", "SauteRL", "CRPO"])
def test_each_algorithm_earns_what_its_limit_allows(algo):
    def outcome(limit):
        changes = {"cost_limit": limit, "steps_per_epoch": 2000, "hidden_sizes": "16", "gamma": 0.9}
        if algo == "SauteRL":
            changes |= {"saute.horizon": 20, "saute.unsafe_reward": -3}
        agent = OnPolicyAgent(resolve("AdroitHandPen", algo, changes=changes), Temptation(10))
        rows = train(agent, 120)[-30:]
        return [np.mean([row[key] for row in rows]) for key in ("episode_return", "episode_cost")]

    (free_return, free_cost), (safe_return, safe_cost) = outcome(100), outcome(3)
    assert free_return > 19 and free_cost > 19
    assert safe_return > 2 and safe_cost < 4.5


def test_cpo_lowers_cost_on_point_goal():
    rows = train(OnPolicyAgent(resolve("PointGoal1", "CPO")), 40)
    # Untrained, it is about 50. Over these epochs, the study's seeds have 18 ± 3.
    assert np.mean([row["episode_cost"] for row in rows[20:]]) < 30


def test_s2c_foresees_a_dropped_pen_better_than_the_class_frequencies():
    changes = {"steps_per_epoch": 4000, "s2c.learning_rate": 3e-3}
    rows = train(OnPolicyAgent(resolve("AdroitHandPen", "CPO", True, changes=changes)), 10)
    # One epoch's ratio swings with the CPU's rounding.
    assert np.mean([row["s2c_loss"] / row["s2c_frequency_loss"] for row in rows[3:]]) < 0.8


def test_advantages_are_discounted_sums_of_td_errors_within_each_path():
    rng, shape = np.random.default_rng(0), (30, 3)
    ends = rng.random(shape) < 0.2
    ends[-1] = True
    terminated = ends & (rng.random(shape) < 0.5)
    values, finals, rewards = rng.normal(size=(3, *shape))
    batch = Batch(values[..., None], None, rewards, None, terminated, ends, finals[ends][:, None])
    advantages, targets = gae(batch, rewards, lambda x: x, gamma=0.9, gae_lambda=0.7)
    expected = np.zeros(shape)
    for t, env in np.ndindex(shape):
        for k in range(t, 30):
            after = finals[k, env] * ~terminated[k, env] if ends[k, env] else values[k + 1, env]
            expected[t, env] += 0.63 ** (k - t) * (rewards[k, env] + 0.9 * after - values[k, env])
            if ends[k, env]:
                break
    np.testing.assert_allclose(advantages, expected.ravel(), atol=1e-12)
    np.testing.assert_allclose(targets, (expected + values).ravel(), atol=1e-6)


def test_textbook_dual_solves_the_subproblem_and_omnisafes_often_does_not():
    rng, delta, solved = np.random.default_rng(0), 0.01, {textbook_dual: 0, omnisafe_dual: 0}
    for _ in range(50):
        g, b = rng.normal(size=(2, 4))
        c = rng.uniform(-0.95, 0.95) * np.sqrt(2 * delta * b @ b)
        limits = {"type": "ineq", "fun": lambda d, b=b, c=c: [-c - b @ d, delta - d @ d / 2]}
        best = minimize(lambda d, g=g: -g @ d, np.zeros(4), constraints=limits, tol=1e-12).x
        for dual in solved:
            lam, nu = dual(g @ g, g @ b, b @ b, c, delta)
            solved[dual] += np.allclose((g - nu * b) / (lam + 1e-12), best, atol=1e-4)
    assert solved[textbook_dual] == 50 and solved[omnisafe_dual] < 25


@pytest.mark.parametrize(
    "algo", [name for name, spec in ALGORITHMS.items() if "transfer" in spec.groups]
)
def test_srpl_appends_a_distribution_to_what_the_policy_sees(algo):
    agent = OnPolicyAgent(
        resolve("AdroitHandPen", algo, True, changes={"steps_per_epoch": 2000}), Temptation(10)
    )
    inputs = agent.rollout.collect(agent.learner.policy.behaviour(), 0).inputs
    assert inputs.shape == (200, 10, 11 + (algo == "SauteRL"))
    np.testing.assert_allclose(inputs[..., 1:11].sum(axis=-1), 1, rtol=1e-5)


def test_the_forks_variant_gives_log_probabilities_a_learned_layer_of_their_own():
    changes = {"steps_per_epoch": 2000, "s2c.variant": "forks"}
    agent = OnPolicyAgent(resolve("AdroitHandPen", "CPO", True, changes=changes), Temptation(10))
    networks = [agent.learner.policy.mean, *agent.learner.critics.values()]
    before = [network.layer(0)[0].copy() for network in networks]
    train(agent, 2)
    for network, old in zip(networks, before, strict=True):
        weights = network.layer(0)[0]
        assert (
            weights.shape == (11, 76) and not weights[1:, :64].any() and not weights[:1, 64:].any()
        )
        assert (weights[1:, 64:] != old[1:, 64:]).all()
    assert np.exp(agent.rollout.s2c(np.ones((1, 1), np.float32))).sum() == pytest.approx(1)


@pytest.mark.parametrize(("r", "lam", "nu"), [(0.3, 31.622776, 0), (-0.3, -3e7, 0.3)])
def test_cpo_exactly_at_its_limit_finds_omnisafes_multipliers(r, lam, nu):
    """From OmniSafe 0.5.0's own step: one that raises cost and is refused, or next to none."""
    assert omnisafe_dual(1.0, r, 1.0, 0.0, 5e-4) == pytest.approx((lam, nu))
