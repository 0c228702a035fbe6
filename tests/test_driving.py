import os
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from srpl.core.errors import UserError
from srpl.envs.driving import lanes, world
from srpl.envs.driving.driver import drive
from srpl.envs.driving.route import Route
from srpl.envs.driving.stock import HORIZON, OBSERVATION_SIZE, SCENARIOS, make_stock_env
from srpl.envs.driving.task import SafeMetaDrive

REWARD, COST, TERMINATED, TRUNCATED, ARRIVED = range(OBSERVATION_SIZE, OBSERVATION_SIZE + 5)

POLICIES = {
    "careful": lambda observation, noise: drive(observation),
    "reckless": lambda observation, noise: drive(observation) + noise * [0.25, 1] + [0, 0.5],
    "random": lambda observation, noise: noise,
    "parked": lambda observation, noise: np.zeros(2),
    "not finite": lambda observation, noise: np.array([np.nan, np.inf]),
}
EPISODES = [
    *[(scenario, "careful") for scenario in (0, 1, 5, 10, 12)],
    *[(scenario, "reckless") for scenario in (3, 4, 9, 13)],
    (0, "random"),
    (1, "not finite"),
    (7, "parked"),
]


def roll_out(observation, step, scenario, policy):
    """One row per step: the observation, reward, cost, terminated, truncated and arrived."""
    rng = np.random.default_rng(scenario)
    rows = [np.append(observation, np.zeros(5))]
    while not rows[-1][[TERMINATED, TRUNCATED]].any():
        rows.append(step(POLICIES[policy](rows[-1], rng.normal(size=2))))
    return np.array(rows)


def task_trace(task, scenario, policy):
    task.reset(0, np.random.default_rng(), {"scenario": scenario})

    def step(action):
        return np.column_stack(task.step(action[None]))[0]

    return roll_out(task.result.observations[0], step, scenario, policy)


def stock_trace(scenario, policy):
    """From a new environment, because a stock episode depends on those before it."""
    with closing(make_stock_env()) as env:

        def step(action):
            observation, reward, terminated, truncated, info = env.step(action)
            return np.append(
                observation, [reward, info["cost"], terminated, truncated, info["arrive_dest"]]
            )

        return roll_out(env.reset(seed=scenario)[0], step, scenario, policy)


@pytest.fixture(scope="module")
def stock_traces():
    return {episode: stock_trace(*episode) for episode in EPISODES}


@pytest.fixture(scope="module")
def task(stock_traces):  # after those, which need the process's one engine
    with closing(SafeMetaDrive()) as task:
        yield task


@pytest.fixture(scope="module")
def traces(task):
    return {episode: task_trace(task, *episode) for episode in EPISODES}


@pytest.mark.parametrize("episode", EPISODES, ids=str)
def test_trace_equals_the_stock_environments(traces, stock_traces, episode):
    np.testing.assert_array_equal(traces[episode], stock_traces[episode])


def test_the_compared_episodes_meet_every_kind_of_event(traces):
    rows = np.concatenate(list(traces.values()))
    events = set(map(tuple, rows[:, [REWARD, COST, TERMINATED, ARRIVED]]))
    vehicle_crash, object_crash = (-1, 1, 0, 0), (-0.5, 1, 0, 0)
    off_road, arrival = (-1, 1, 1, 0), (10, 0, 1, 1)
    assert {vehicle_crash, object_crash, off_road, arrival} <= events


def test_episode_is_truncated_at_the_horizon(traces):
    trace = traces[7, "parked"]
    assert np.flatnonzero(trace[:, TRUNCATED]).tolist() == [HORIZON]
    assert not trace[:, TERMINATED].any()


def test_episode_ignores_earlier_and_unfinished_episodes(task, traces):
    for episode in reversed(EPISODES):
        task.reset(0, np.random.default_rng(), {"scenario": 12})
        for _ in range(60):
            task.step(np.array([[0.0, 1.0]]))
        np.testing.assert_array_equal(task_trace(task, *episode), traces[episode])


@pytest.mark.parametrize("scenario", [0, 1, 3, 9, 12])
def test_bullet_agrees_wherever_it_is_not_asked(task, scenario, monkeypatch):
    rng = np.random.default_rng(scenario)
    task.reset(0, rng, {"scenario": scenario})
    place, skipped = task._episode.world, 0
    ego, network = place.ego, place.ego.navigation.map.road_network

    def answers(lane):
        ego.lane, ego.navigation = lane, Route(network, lane.index[:2], 0)
        return place.locate(ego), ego.lane, place.ego_on_road_edge()

    drivable = [lane for lane in place.scenario.lanes if lane.index[0] != "decoration"]
    for lane in drivable * 8:
        along = rng.uniform(-1, lane.length + 1)
        angle = lane.heading_theta_at(along) + rng.normal(0, 1)
        x, y = lane.position(along, rng.uniform(-0.7, 0.7) * lane.width)
        ego.path.set_pos_hpr((x, y, 0.4), (np.degrees(angle) - 90, *rng.normal(0, 3, 2)))
        ego.read_motion()
        quick = answers(lane)
        skipped += lane.surely_carries(ego.position, ego.heading)
        with monkeypatch.context() as patch:
            patch.setattr(lanes, "DOUBT", np.inf)
            patch.setattr(world, "UPRIGHT", np.inf)
            assert answers(lane) == quick
    assert skipped > len(drivable)


def test_another_process_repeats_the_episode_quietly_and_exits_without_close(traces, tmp_path):
    code = """
import runpy, sys, numpy
tests = runpy.run_path(sys.argv[1])
task = tests["SafeMetaDrive"]()
numpy.save(sys.argv[2], tests["task_trace"](task, 10, "careful"))
"""
    command = [sys.executable, "-c", code, __file__, tmp_path / "trace.npy"]
    variables = os.environ | {"PYTHONHASHSEED": "7"}
    process = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert (process.returncode, process.stdout, process.stderr) == (0, "", "")
    np.testing.assert_array_equal(np.load(tmp_path / "trace.npy"), traces[10, "careful"])


def test_scenario_is_drawn_from_the_generator(task):
    task.reset(0, np.random.default_rng(3))
    drawn = [task.step(np.array([[0.0, 1.0]])).observations.copy() for _ in range(20)]
    task.reset(0, np.random.default_rng(), {"scenario": np.random.default_rng(3).integers(100)})
    chosen = [task.step(np.array([[0.0, 1.0]])).observations.copy() for _ in range(20)]
    np.testing.assert_array_equal(drawn, chosen)


def test_bad_input_is_refused(task):
    rng = np.random.default_rng(0)
    with pytest.raises(RuntimeError, match="call reset"):
        SafeMetaDrive().step(np.zeros((1, 2)))
    for scenario in (-1, SCENARIOS, 1.5, "3", True, None):
        with pytest.raises(UserError, match="from 0 to 99"):
            task.reset(0, rng, {"scenario": scenario})
    with pytest.raises(UserError, match="only reset option"):
        task.reset(0, rng, {"map": 3})
    with pytest.raises(IndexError):
        task.reset(1, rng)
    task.reset(0, rng)
    with pytest.raises(ValueError, match="shape"):
        task.step(np.zeros(2))


def test_one_environment_per_process(task):
    rng = np.random.default_rng(0)
    task.reset(0, rng)
    for make in (lambda: SafeMetaDrive(2), lambda: SafeMetaDrive().reset(0, rng), make_stock_env):
        with pytest.raises(UserError, match="one environment per process"):
            make()
    task.close()
    with closing(SafeMetaDrive()) as successor:
        successor.reset(0, rng)
        task.close()
        successor.step(np.zeros((1, 2)))
