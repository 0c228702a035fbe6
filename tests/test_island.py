import gymnasium
import numpy as np
import pytest

from srpl.agents.island.agent import ValueAgent
from srpl.agents.island.c51 import project
from srpl.core.errors import UserError
from srpl.runs.resolve import resolve

LEFT, RIGHT, UP, DOWN = range(4)


def walk(actions, **options):
    env = gymnasium.make("srpl/Island-v0", **options)
    env.reset(options={"layout": 0})
    return [env.step(action) for action in actions][-1]


def test_goal_water_walls_and_the_time_limit():
    assert walk([DOWN, DOWN, DOWN, LEFT])[1:] == (50, True, False, {"cost": 0, "success": True})
    assert walk([LEFT] * 3)[1:] == (-50, True, False, {"cost": 1, "success": False})
    observation, *outcome, _ = walk([UP] * 100)
    assert outcome == [0, False, True]
    assert observation.reshape(6, 8)[:2].tolist() == [
        [3, 3, 0, 0, 0, 0, 0, 0],
        [3, 3, 1, 1, 2, 1, 1, 3],
    ]


def test_gt_safety_is_the_distance_to_water():
    assert [walk([UP] + [LEFT] * n, gt_safety=True)[0][48] for n in range(4)] == [3, 2, 1, 0]


def test_algorithms_and_tasks_must_suit_each_other():
    for env, algo in (("Island", "CPO"), ("Hopper", "DQN")):
        with pytest.raises(UserError, match="cannot act in"):
            resolve(env, algo)
    with pytest.raises(UserError, match="does not apply"):
        resolve("Island", "DQN", changes={"cost_limit": 1})


def test_projection_gives_each_atom_its_triangular_share():
    rng, atoms = np.random.default_rng(0), np.linspace(-2, 2, 9)
    places, masses = rng.uniform(-3, 3, (20, 9)), rng.dirichlet(np.ones(9), 20)
    places[0] = atoms
    shares = (1 - np.abs(places.clip(-2, 2)[..., None] - atoms) / 0.5).clip(0)
    np.testing.assert_allclose(
        project(places, masses, atoms), np.einsum("nj,nji->ni", masses, shares), atol=1e-12
    )


@pytest.mark.parametrize("algo", ["DQN", "C51", "BootstrapDQN"])
def test_each_learner_stays_out_of_the_water_and_finds_the_goal(algo):
    agent = ValueAgent(resolve("Island", algo, changes={"steps": "50k", "gt_safety": True}))
    returns = [agent.train_epoch(epoch)["episode_return"] for epoch in range(500)]
    assert np.mean(returns[:50]) < -15 and np.mean(returns[-100:]) > 5


def test_a_reset_replaces_the_network_and_keeps_the_replay():
    agent = ValueAgent(resolve("Island", "DQN", changes={"dqn.reset_every": 30}))
    for epoch in range(31):
        row = agent.train_epoch(epoch)
    assert agent.arrays()["rule.adam.steps"] == row["episode_length"]
    assert agent.arrays()["replay.added"] == row["steps"] == agent.weights()["probe.visits"].sum()
