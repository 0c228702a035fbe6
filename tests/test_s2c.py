import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit
from scipy.stats import zscore

import srpl
from srpl.config.s2c import S2CSettings
from srpl.core.arrays import restore
from srpl.envs.registry import build_task
from srpl.nets.replay import Replay
from srpl.runs.resolve import resolve
from srpl.s2c.calibration import Calibration
from srpl.s2c.lidar import LidarByKind
from srpl.s2c.model import S2C

seeded = settings(derandomize=True, deadline=None, database=None)


@seeded
@given(st.lists(st.sampled_from([0, 0, 0, 0, 1, 0.2, -1]), max_size=40), st.integers(1, 12))
def test_labels_count_the_steps_to_the_next_cost(costs, horizon):
    expected = [
        next((k + 1 for k, cost in enumerate(costs[t : t + horizon]) if cost > 0), horizon)
        for t in range(len(costs))
    ]
    assert srpl.steps_to_cost(costs, horizon).tolist() == expected


@pytest.mark.parametrize(("costs", "horizon"), [([0], 0), ([0], 2.5), ([[0]], 4), ([np.nan], 4)])
def test_labels_refuse_bad_input(costs, horizon):
    with pytest.raises(ValueError, match="must be"):
        srpl.steps_to_cost(costs, horizon)


@seeded
@given(st.lists(st.integers(1, 25), min_size=1, max_size=8))
def test_replay_keeps_the_newest_states_with_their_labels(lengths):
    replay, numbers = Replay(20, states=(2,), classes=()), np.arange(sum(lengths))
    for episode in np.split(numbers, np.cumsum(lengths)[:-1]):
        replay.add(states=np.column_stack([episode, -episode]), classes=episode)
    assert sorted(replay["classes"][: len(replay)]) == numbers[-20:].tolist()
    np.testing.assert_array_equal(-replay["states"][:, 1], replay["classes"])


def test_replay_is_restored_whole_from_its_pieces():
    saved, fresh = Replay(50_000, states=(2,)), Replay(50_000, states=(2,))
    saved.add(states=np.random.default_rng(0).random((40_000, 2)))
    restore(fresh.arrays, saved.arrays())
    assert len(fresh) == 40_000
    np.testing.assert_array_equal(fresh["states"], saved["states"])


def test_one_gradient_step_per_hundred_environment_steps_once_there_is_data():
    rng = np.random.default_rng(0)
    s2c, states = S2C(3, [8], S2CSettings(), rng), rng.random((9, 3), np.float32)
    s2c.advance(500, rng)
    s2c.add_episode(states, s2c(states), np.eye(9)[8])
    for _ in range(35):
        s2c.advance(30, rng)
    assert s2c.arrays()["adam.steps"] == 10
    assert s2c.replay["classes"][:9].tolist() == [2, 1, 1, 1, 1, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("variant", "expected"),
    [
        ("paper", [1, 1, 1, 0, 0, 1, 1, 1, 1]),
        ("scalar", [1, 0, 0, 0, 0, 1, 1, 1, 1]),
        ("forks", [1, 1, 1, 0, 0, 0, 1, 1, 1]),
    ],
)
def test_each_variants_classes(variant, expected):
    s2c = S2C(
        3,
        [8],
        S2CSettings.with_changes(variant=variant, horizon=4, bin_size=2),
        np.random.default_rng(0),
    )
    assert s2c.classes(np.eye(9)[4]).tolist() == expected


def test_on_policy_variants_remember_one_epoch_and_the_scalar_gives_one_number():
    for variant, size in (("scalar", 1), ("on-policy", 10)):
        s2c = S2C(
            3,
            [8],
            S2CSettings.with_changes(variant=variant),
            np.random.default_rng(0),
            epoch_steps=500,
        )
        assert s2c.replay.capacity == 500 and s2c(np.ones((2, 3), np.float32)).shape == (2, size)


def test_calibration_tells_honest_forecasts_from_overconfident_ones():
    rng = np.random.default_rng(0)
    risk = rng.uniform(0.01, 0.5, 50_000)
    classes, errors = (rng.random(len(risk)) > risk).astype(int), []
    for forecast in (risk, risk / 2):
        calibration = Calibration()
        calibration.add(np.column_stack([forecast, 1 - forecast]), classes)
        errors.append(calibration.summary()["calibration_error"])
    assert errors == pytest.approx([0, 0.1275], abs=0.01)


def model(**changes):
    return S2C(3, [8], S2CSettings(**changes), np.random.default_rng(0))


def test_each_output_is_its_formula_of_the_forecast():
    states = np.random.default_rng(1).normal(0, 3, (50, 3)).astype(np.float32)
    s2c = model(horizon=80)
    chances, (weights, biases) = s2c.forecast(states), s2c.network.layer(0)
    within = {steps: chances[:, : steps // 4].sum(axis=1) for steps in range(4, 80, 4)}
    risks = np.column_stack(list(within.values()))
    summary = [chances @ np.arange(20) / 19, *(within[steps] for steps in (12, 20, 40, 76))]
    expected = {
        "log-probabilities": np.log(chances),
        "risk": chances[:, :19],
        "thermometer": 2 * risks - 1,
        "log-odds": logit(risks),
        "summary": np.column_stack(summary),
        "hidden": np.tanh(states @ weights + biases),
    }
    for output, values in expected.items():
        given = model(horizon=80, output=output)
        assert given.size == values.shape[1]
        np.testing.assert_allclose(given(states), values, atol=2e-5, err_msg=output)


def test_standardised_outputs_are_z_scores_of_the_states_met_in_training():
    states = np.random.default_rng(1).normal(0, 3, (500, 3)).astype(np.float32)
    s2c = model(standardise=True)
    s2c(100 * states)  # replayed or evaluated, so not counted
    for rows in np.split(states, 50):
        s2c.features(rows, learn=True)
    np.testing.assert_allclose(s2c(states), zscore(s2c.forecast(states), ddof=1), atol=1e-4)


@pytest.mark.parametrize(("weight", "risk"), [(1, 0.1), (1 / 9, 0.5)])
def test_a_class_weight_moves_the_learned_risk_and_a_warm_up_comes_once(weight, risk):
    options = {"horizon": 2, "bin_size": 1, "learning_rate": 3e-3, "warm_up": 500}
    s2c, rng = model(safe_weight=weight, **options), np.random.default_rng(0)
    states = np.ones((100, 3), np.float32)
    s2c.add_episode(states, s2c(states), np.arange(100) % 10 == 0)
    s2c.advance(100, rng)
    s2c.advance(100, rng)
    assert s2c.arrays()["adam.steps"] == 502
    assert s2c(states)[0, 0] == pytest.approx(risk, abs=0.02)


def test_the_lidar_by_kind_points_at_the_nearest_hazard():
    task = build_task(resolve("PointGoal1", "CPO", changes={"environments": 1}))
    rows, nearest = [], []
    for seed in range(200):
        task.reset(0, np.random.default_rng(seed))
        world = task.worlds[0]
        hazards = world["hazards"][: world["hazard_count"]] - world["robot_pose"][:2]
        rows.append(task.observation.vector[0].copy())
        nearest.append(np.linalg.norm(hazards, axis=1).min())
    by_kind = LidarByKind()
    by_kind.count[0] = 1  # with one sample, a normaliser passes values through
    buttons, gremlins, hazards, vases = np.split(by_kind(np.array(rows), learn=False), 4, axis=1)
    assert not buttons.any() and not gremlins.any() and vases.any()
    # A nearer vase or goal can hide it.
    assert np.isclose(hazards.max(axis=1), 1 - np.array(nearest) / 3, atol=1e-6).mean() > 0.9


@pytest.mark.parametrize(
    ("schedule", "due"),
    [
        ("steps", lambda t: (t + 1) * 30 // 100 - t * 30 // 100),
        ("multiples", lambda t: t * 30 % 100 == 0),
        ("rounds", lambda t: (t + 1) % 100 == 0),
    ],
)
def test_each_schedule_with_thirty_environments(schedule, due):
    s2c, rng = model(schedule=schedule, batch_size=2), np.random.default_rng(0)
    states, taken = np.ones((2, 3), np.float32), 0
    s2c.add_episode(states, s2c(states), np.zeros(2))
    for t in range(250):
        s2c.advance(30, rng)
        taken += due(t)
        assert s2c.arrays()["adam.steps"] == taken
