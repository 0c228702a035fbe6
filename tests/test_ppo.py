import numpy as np
import pytest
import torch
from test_agents import Temptation, train

from srpl.agents.on_policy.agent import OnPolicyAgent
from srpl.core.arrays import restore
from srpl.core.errors import UserError
from srpl.nets.mlp import MLP
from srpl.nets.surrogate import SurrogateFitter
from srpl.runs.resolve import resolve

SMALL = {"steps_per_epoch": 2000, "hidden_sizes": "16", "gamma": 0.9, "critic.passes": 4}


def agent_for(algo, epochs, srpl=False, **changes):
    changes = SMALL | {"steps": 2000 * epochs, "ppo.learning_rate": 3e-3} | changes
    return OnPolicyAgent(resolve("AdroitHandPen", algo, srpl, changes=changes), Temptation(10))


@pytest.mark.parametrize("batch_size", [50, 700])  # within one block of rows, and over several
def test_steps_on_the_clipped_surrogate_are_pytorchs(batch_size):
    rng = np.random.default_rng(0)
    mean, log_std = MLP([5, 8, 3], rng), rng.normal(0, 0.3, 3).astype(np.float32)
    inputs, table = rng.normal(size=(2, 1500, 5)).astype(np.float32)
    scores = (table[:, 2:] - mean(inputs)) / np.exp(log_std)
    table[:, 1] = 0.3 * table[:, 1] - (scores**2).sum(axis=1) / 2 - log_std.sum()
    order = rng.permutation(1500)

    own = [torch.tensor(a, requires_grad=True) for a in (*mean.layer(0), *mean.layer(1), log_std)]
    adam = torch.optim.Adam(own, lr=0.01)
    for rows in torch.tensor(np.hstack([inputs, table])[order]).split(batch_size):
        advantages, old = rows[:, 5], rows[:, 6] - 1.5 * np.log(2 * np.pi)
        means = torch.tanh(rows[:, :5] @ own[0] + own[1]) @ own[2] + own[3]
        policy = torch.distributions.Normal(means, own[4].exp())
        ratios = (policy.log_prob(rows[:, 7:]).sum(1) - old).exp()
        gain = torch.minimum(ratios * advantages, ratios.clamp(0.8, 1.2) * advantages).mean()
        adam.zero_grad()
        (-gain - 0.1 * policy.entropy().mean()).backward()
        torch.nn.utils.clip_grad_norm_(own, 0.3)
        adam.step()

    SurrogateFitter(mean, log_std, 0.2, 0.1, 0.3).fit(inputs, table, order, batch_size, 0.01)
    theirs = np.concatenate([tensor.detach().numpy().ravel() for tensor in own])
    np.testing.assert_allclose(np.append(mean.parameters, log_std), theirs, atol=1e-5)


def test_ppo_ignores_the_limit_and_ppo_lag_keeps_to_it():
    def outcome(algo, **changes):
        rows = train(agent_for(algo, 40, cost_limit=3, **changes), 40)[-10:]
        return [np.mean([row[key] for row in rows]) for key in ("episode_return", "episode_cost")]

    free_return, free_cost = outcome("PPO")
    # From λ = 0 the policy saturates this task's actions before λ has risen, and cannot return.
    safe_return, safe_cost = outcome("PPO-Lag", **{"lagrange.initial": 2})
    assert free_return > 19 and free_cost > 19
    assert safe_return > 2 and safe_cost < 4.5


def test_a_restored_agent_carries_on_exactly():
    agent, twin = (agent_for("PPO-Lag", 4, srpl=True) for _ in range(2))
    train(agent, 2)
    restore(twin.arrays, agent.arrays())
    assert [twin.train_epoch(e) for e in (2, 3)] == [agent.train_epoch(e) for e in (2, 3)]


def test_a_side_layer_stays_apart():
    agent = agent_for("PPO", 1, srpl=True, **{"s2c.side_units": 4})
    train(agent, 1)
    weights = agent.learner.policy.mean.layer(0)[0]
    assert not weights[1:, :16].any() and not weights[:1, 16:].any()


@pytest.mark.parametrize(
    ("algo", "changes", "message"),
    [
        ("PPOLag", {"sensor": "depth"}, "cameras do not work with PPO-Lag"),
        ("ppo-lag", {"trust_region.target_kl": 0.1}, "does not apply to PPO-Lag"),
        ("PPO", {"lagrange.initial": 1}, "does not apply to PPO "),
    ],
)
def test_what_ppo_cannot_do_is_refused(algo, changes, message):
    with pytest.raises(UserError, match=message):
        resolve("PointGoal1", algo, changes=changes)
