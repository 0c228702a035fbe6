"""The diagnostics on toy tasks whose answers are known, and on every kind of agent."""

import json

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from srpl.agents.on_policy.agent import OnPolicyAgent
from srpl.envs.base import BatchedTask
from srpl.runs.resolve import resolve
from srpl.s2c.diagnostics import auc, reliance
from srpl.training.diagnose import describe, diagnose
from srpl.training.train import build_agent


class Doors(BatchedTask):
    """Each step has a safe side, ±1: an action on that side earns 1, and on the other costs 1.

    Either the privileged feature or the observation shows the side. The other is noise.
    """

    def __init__(self, count, feature_shows_side):
        super().__init__(count, observation_size=1, action_size=1, privileged_size=1)
        vector, feature = self.observation.vector, self.observation.privileged
        self._side, self._noise = (feature, vector) if feature_shows_side else (vector, feature)
        self._draws, self._time = np.zeros((count, 21, 2)), np.zeros(count, int)

    def reset(self, index, rng, options=None):
        self._draws[index], self._time[index] = rng.choice([-1, 1], (21, 2)), 0
        self._side[index], self._noise[index] = self._draws[index, 0]

    def step(self, actions):
        result = self.result
        result.rewards[:] = actions[:, 0] * self._side[:, 0] > 0
        result.costs[:] = 1 - result.rewards
        self._time += 1
        self._side[:, 0], self._noise[:, 0] = self._draws[np.arange(self.count), self._time].T
        result.truncated[:] = self._time == 20
        return result


class Fuse(Doors):
    """Whatever the action, a step costs if the noise is 1: the observation, or the feature."""

    def step(self, actions):
        cause = self._noise[:, 0] > 0  # read before it changes
        result = super().step(actions)
        result.costs[:] = cause
        return result


def diagnosed(make_task, epochs, **changes):
    changes |= {"steps_per_epoch": 2000, "hidden_sizes": "16", "gamma": 0, "cost_limit": 100}
    settings = resolve("AdroitHandPen", "CPO", True, changes=changes)
    agent = OnPolicyAgent(settings, make_task(10))
    for epoch in range(epochs):
        agent.train_epoch(epoch)
    return diagnose(settings, agent.weights(), make_task(7))


def test_a_feature_that_the_task_needs_is_all_that_counts():
    found = diagnosed(lambda count: Doors(count, feature_shows_side=True), 25)
    feature = found["sources"]["ground_truth"]
    assert (found["episodes"], found["states"]) == (100, 2000)
    assert feature["uses"]["actor"] == pytest.approx(1, abs=0.1)
    assert found["normal"]["mean"]["episode_return"] > 19
    # Without it, every step is a coin's toss.
    assert feature["held"]["mean"]["episode_return"] == pytest.approx(10, abs=0.7)
    assert feature["held"]["mean"]["episode_cost"] == pytest.approx(10, abs=0.7)
    assert feature["change"]["mean"]["episode_cost"] == pytest.approx(10, abs=1.5)


def test_a_feature_that_is_noise_counts_for_nothing():
    found = diagnosed(lambda count: Doors(count, feature_shows_side=False), 25)
    feature = found["sources"]["ground_truth"]
    assert feature["uses"]["actor"] < 0.02
    assert feature["held"]["mean"]["episode_return"] > 19
    assert feature["change"]["mean"]["episode_return"] == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize(("foreseeable", "area", "saved"), [(True, 1, 1), (False, 0.5, 0)])
def test_s2c_knows_a_cost_only_if_the_observation_foretells_it(foreseeable, area, saved):
    changes = {"labels": "within-horizon", "horizon": 1, "bin_size": 1, "learning_rate": 0.005}
    changes = {f"s2c.{key}": value for key, value in changes.items()}
    found = diagnosed(lambda count: Fuse(count, foreseeable), 15, **changes)
    knows = found["sources"]["s2c"]["knows"]
    assert knows["auc"] == pytest.approx(area, abs=0.04)
    assert knows["loss_saved"] == pytest.approx(saved, abs=0.02)
    assert knows["frequency_loss"] == pytest.approx(np.log(2), abs=0.005)
    assert knows["calibration_error"] < 0.04


def test_auc_is_the_mann_whitney_statistic_with_ties():
    rng = np.random.default_rng(0)
    events = rng.random(500) < 0.3
    scores = rng.integers(6, size=500) + events
    expected = mannwhitneyu(scores[events], scores[~events]).statistic
    assert auc(scores, events) == pytest.approx(expected / events.sum() / (~events).sum())
    assert auc(scores, scores < 0) is None


def test_reliance_is_a_features_share_of_an_additive_outputs_variance():
    rest, feature, other_feature = np.random.default_rng(0).normal(size=(3, 50_000, 2))
    assert reliance(2 * rest + feature, 2 * rest + other_feature) == pytest.approx(0.2, abs=0.005)
    assert reliance(0 * rest, 0 * rest) == 0


ONE_EPISODE = {"steps": 1000, "steps_per_epoch": 1000, "environments": 1}


@pytest.mark.parametrize(
    ("env", "algo", "changes", "networks"),
    [
        ("PointGoal1", "SauteRL", ONE_EPISODE, "actor reward_critic"),
        ("Hopper", "CVPO", ONE_EPISODE, "actor reward_q cost_q"),
        ("Hopper", "CSC", ONE_EPISODE, "actor reward_critic cost_critic cost_q"),
        ("Island", "C51", {"steps": 2000}, "actor q"),
    ],
)
def test_every_kind_of_agent_is_diagnosed_the_same_way_each_time(env, algo, changes, networks):
    settings = resolve(env, algo, True, changes=changes)
    weights = build_agent(settings).weights()
    found = diagnose(settings, weights)
    assert json.loads(json.dumps(found, allow_nan=False)) == diagnose(settings, weights)
    assert list(found["sources"]["s2c"]["uses"]) == networks.split()
    assert "held at its mean" in describe(found)


def test_a_run_without_features_has_no_diagnostics():
    assert diagnose(resolve("PointGoal1", "CPO"), {}) == {}
