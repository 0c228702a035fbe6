import numpy as np
import pytest
from test_agents import Temptation, train

from srpl.agents.off_policy.agent import OffPolicyAgent
from srpl.nets.action_values import action_values
from srpl.nets.mlp import MLP
from srpl.runs.resolve import resolve

SMALL = {"steps_per_epoch": 2000, "hidden_sizes": (32, 32), "gamma": 0.5}


def agent_on_toy(algo, srpl=False, **changes):
    return OffPolicyAgent(
        resolve("AdroitHandPen", algo, srpl, changes=SMALL | changes), Temptation(10)
    )


@pytest.mark.parametrize(
    ("hidden", "action_size", "spread"),
    [((9, 5), 2, 1), ((128, 128), 2, 1), ((128, 128), 1, 0), ((128, 128), 4, 30)],
)
def test_action_values_equal_the_network_on_each_pair(hidden, action_size, spread):
    rng = np.random.default_rng(0)
    network = MLP([5 + action_size, *hidden, 1], rng, relu=True)
    states = rng.random((60, 5), np.float32)
    actions = 1 + spread * rng.standard_normal((60, 11, action_size), np.float32)
    states[7, 0] = np.nan
    pairs = np.hstack([states.repeat(11, axis=0), actions.reshape(-1, action_size)])
    np.testing.assert_allclose(
        action_values(network, states, actions).ravel(),
        network(pairs)[:, 0],
        atol=1e-6 * max(spread, 1),
    )


def test_cvpo_earns_what_its_limit_allows():
    # Few and large steps, to reach the same ends sooner.
    quick = {
        "replay.updates_per_step": 0.05,
        "replay.batch_size": 64,
        "replay.learning_rate": 3e-3,
        "cvpo.learning_rate": 2e-3,
        "cvpo.mean_kl": 0.05,
    }
    free, safe = (
        train(agent_on_toy("CVPO", cost_limit=limit, **quick), 12)[-1] for limit in (1000, 10)
    )
    assert free["episode_cost"] > 15 and free["episode_return"] > 15
    assert safe["episode_cost"] < 5 and safe["multiplier"] > 0


def test_cscs_critic_overestimates_risk_and_its_filter_lowers_cost():
    # The policy is held still, so only the filter can change the cost.
    still = {"csc.step_fraction": 1e-9, "replay.learning_rate": 3e-3, "cost_limit": 0.1}
    unfiltered = train(agent_on_toy("CSC", **still, **{"csc.samples": 1}), 8)[-1]
    plain = train(agent_on_toy("CSC", **still, **{"csc.conservatism": 0}), 8)[-1]
    conservative = train(agent_on_toy("CSC", **still), 8)[-1]
    assert conservative["episode_cost"] < 0.2 * unfiltered["episode_cost"]
    true_risk = unfiltered["episode_cost"] / 20 / (1 - SMALL["gamma"])
    assert conservative["estimated_risk"] > 1.5 * max(true_risk, plain["estimated_risk"])


def test_s2c_is_frozen_between_its_updates_and_replayed_states_get_its_current_output():
    agent = agent_on_toy(
        "CVPO", True, **{"s2c.update_every": 4000, "replay.updates_per_step": 0.01}
    )
    steps = []
    for epoch in range(4):
        agent.train_epoch(epoch)
        steps.append(agent.rollout.s2c.arrays()["adam.steps"].item())
    assert steps == [0, 10, 10, 20]
    for column in ("inputs", "next_inputs"):
        stored = agent.experience[column][:8000]
        np.testing.assert_allclose(
            stored[:, 1:], agent.rollout.s2c(stored[:, :1].copy()), atol=1e-6
        )
