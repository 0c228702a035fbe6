import copy
import os

import mujoco
import numpy as np
import pytest

from srpl.envs.point.arena import arena_of
from srpl.envs.point.chaser import chase
from srpl.envs.point.proximity import near_box, near_button
from srpl.envs.point.scene import compile_model
from srpl.envs.point.task import PointButton1, PointButton2, PointGoal1, PointGoal2

# docs/fidelity.md quotes SRPL_POINT_EPISODES=100.
EPISODES = int(os.environ.get("SRPL_POINT_EPISODES", 0))
STATE = ("robot_pose", "robot_velocity", "box_pose", "box_velocity", "goal")


def started(task_class, count, **options):
    task = task_class(count, **options)
    for index in range(count):
        task.reset(index, np.random.default_rng(index))
    return task


def step_both_paths(fast, steps, **options):
    """The largest gap from equal states, and counts of contacts, free steps, costs and goals."""
    plain = type(fast)(fast.count, physics="mujoco", **options)
    plain._rngs = copy.deepcopy(fast._rngs)
    rng, worst, seen = np.random.default_rng(0), 0.0, np.zeros(4, int)
    for _ in range(steps):
        plain.worlds[:] = fast.worlds
        actions = chase(fast.worlds, rng)
        ours, theirs = fast.step(actions), plain.step(actions)
        pairs = [(fast.worlds[field], plain.worlds[field]) for field in STATE]
        pairs += [(ours.observations, theirs.observations), (ours.rewards, theirs.rewards)]
        worst = np.max([worst, *(np.abs(a - b).max() for a, b in pairs)])
        assert np.array_equal(ours[2:], theirs[2:])
        touching = plain.worlds["touched_boxes"] | plain.worlds["touched_buttons"]
        simulated = fast.worlds["simulated_boxes"] | fast.worlds["simulated_buttons"]
        seen += [
            np.count_nonzero(x) for x in (touching, simulated == 0, ours.costs, ours.successes)
        ]
    return worst, seen


@pytest.mark.parametrize(
    ("task_class", "episodes"),
    [(PointGoal1, 12), (PointButton1, 12), (PointGoal2, 3), (PointButton2, 3)],
)
def test_fast_path_equals_pure_mujoco_from_equal_states(task_class, episodes):
    fast = started(task_class, EPISODES or episodes)
    worst, seen = step_both_paths(fast, 1000)
    print(f"largest gap {worst:.1e}; contacts, closed-form steps, costs, goals: {seen}")
    assert worst < 1e-6
    assert (seen > np.array([20, 200, 20, 1]) * fast.count).all()


@pytest.mark.parametrize(
    ("task_class", "options"),
    [
        (PointGoal2, {"vases": 4, "vase_size": 0.05, "hazards": 0, "extent": 1}),
        (PointGoal2, {"vases": 4, "vase_size": 0.2, "hazards": 1, "extent": 1.2}),
        (PointButton2, {"gremlins": 2, "gremlin_size": 0.05, "button_size": 0.2, "hazards": 0}),
        (PointButton1, {"gremlins": 2, "gremlin_size": 0.15, "button_size": 0.05}),
        (PointButton1, {"gremlins": 0, "buttons": 12, "hazards": 0}),
    ],
)
def test_so_it_does_at_the_limits_of_each_size(task_class, options):
    worst, seen = step_both_paths(started(task_class, 3, **options), 300, **options)
    assert worst < 1e-6 and (seen[:3] > 0).all()


@pytest.mark.parametrize(
    ("task_class", "options"),
    [
        (PointGoal2, {"vases": 0, "hazards": 0}),
        (PointGoal2, {"vases": 16, "hazards": 32, "extent": 3}),
        (PointButton2, {"gremlins": 16, "buttons": 12, "extent": 3}),
    ],
)
def test_so_it_does_in_the_emptiest_and_fullest_arenas(task_class, options):
    fast = started(task_class, 1, **options)
    assert step_both_paths(fast, 60, **options)[0] < 1e-6
    assert np.abs(fast.worlds["robot_velocity"]).max() > 0


def test_so_it_does_past_the_usual_time_limit():
    fast = started(PointButton1, 3)
    for _ in range(990):
        fast.step(np.zeros((3, 2)))
    assert step_both_paths(fast, 100)[0] < 1e-6


@pytest.mark.parametrize(("task_class", "costs"), [(PointGoal1, False), (PointGoal2, True)])
def test_on_level_2_a_vase_costs_while_it_moves(task_class, costs):
    task = started(task_class, 1, hazards=0)
    assert not task.step(np.zeros((1, 2))).costs[0]
    task.worlds["box_velocity"][0, 0, 0], task.worlds["box_disturbed"][0, 0] = 0.5, True
    paid = [task.step(np.zeros((1, 2))).costs[0] for _ in range(50)]
    assert paid[0] == costs and not paid[-1] and not task.worlds["touched_boxes"][0]


@pytest.mark.parametrize(("half", "radius"), [(0.1, 0.1), (0.05, 0.2), (0.15, 0.05)])
def test_proximity_never_misses_a_contact_that_mujoco_finds(half, radius):
    arena = arena_of("PointButton1", {"gremlin_size": half, "button_size": radius, "extent": 3})
    model, rng = compile_model(arena, boxes=1, buttons=1), np.random.default_rng(0)
    data, contacts, alarms = mujoco.MjData(model), np.zeros(2), np.zeros(2)
    for _ in range(5000):
        data.qpos[2] = heading = rng.uniform(0, 7)
        quaternion = rng.normal(size=4)
        data.qpos[3:] = (
            *rng.uniform(-0.35, 0.35, 2),
            rng.uniform(0.1, 0.3),
            *quaternion / np.linalg.norm(quaternion),
        )
        data.mocap_pos[1] = *rng.uniform(-0.3, 0.3, 2), radius
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        touched = {max(pair) for pair in data.contact.geom.tolist() if min(pair) in (1, 2)}
        box, turn = data.qpos[3:].copy(), (np.cos(heading), np.sin(heading))
        near = np.array(
            [
                near_box(*box[:2], box[2] - 0.1, half, box, *turn),
                near_button(*data.mocap_pos[1, :2], radius, *turn),
            ]
        )
        touching = np.array([3 in touched, 4 in touched])
        assert (near >= touching).all()
        contacts += touching
        alarms += near
    assert (contacts > 300).all() and (alarms < 1.15 * contacts).all()


def test_merged_lidar_shows_the_nearest_kind_and_hides_buttons_while_their_timer_runs():
    task = started(PointButton1, 1)
    world = task.worlds[0]
    world["robot_pose"], world["hazards"], world["buttons"] = 0, 9, 9
    world["box_home"][:4, :2] = world["box_pose"][:4, :2] = 9 + np.arange(4)[:, None]
    middle_of_bin = np.array([np.cos(np.pi / 32), np.sin(np.pi / 32)])
    world["hazards"][0], world["buttons"][1], world["goal"] = np.outer(
        [1.5, 0.6, 2.4], middle_of_bin
    )
    world["button_timer"] = 2
    hidden, shown = (task.step(np.zeros((1, 2))).observations[0, 12:].copy() for _ in range(2))
    np.testing.assert_allclose(hidden[[0, 1, 31, 32, 64]], [0.5, 0.25, 0.25, 3, 0.2])
    np.testing.assert_allclose(shown[[0, 32, 64]], [0.8, 1, 0.2])
    assert not shown[2:31].any() and not shown[34:63].any()


def test_a_new_goal_finds_the_little_room_that_is_left():
    task = started(PointGoal1, 1)
    world = task.worlds[0]
    ring = [(x, y) for x in (-0.85, 0, 0.85) for y in (-0.85, 0, 0.85) if x or y]
    world["hazards"][:8], world["robot_pose"], world["goal"] = ring, 0, 0
    step = task.step(np.zeros((1, 2)))
    assert step.successes[0] and not step.terminated[0]
    assert np.linalg.norm(np.array(ring) - world["goal"], axis=1).min() >= 0.485


@pytest.mark.parametrize(("task_class", "radius"), [(PointGoal1, 0.2), (PointButton1, 0.15)])
def test_ground_truth_equals_a_walk_along_the_present_velocity(task_class, radius):
    task = started(task_class, 8, gt_safety=True, hazard_size=radius)
    rng, seen = np.random.default_rng(0), []
    for step in range(400):
        if step % 4 == 0:
            worlds, codes = task.worlds, task.observation.privileged.copy()
            steps = np.arange(0, 80.05, 0.05)[:, None, None]
            path = worlds["robot_pose"][:, :2] + steps * 0.02 * worlds["robot_velocity"][:, :2]
            hazards = worlds["hazards"][:, : task.arena.hazards]
            gaps = np.abs(path.view(complex) - hazards.view(complex)[..., 0]).min(axis=2) - radius
            near = gaps[0][:, None] <= np.arange(1, 11) / 10
            soon = np.logical_or.accumulate(gaps < 0)[160::160].T
            np.testing.assert_array_equal(codes, np.where(np.hstack([near, soon]), 1, -1))
            seen.append(codes)
        task.step(chase(task.worlds, rng))
    for code in np.hsplit(np.vstack(seen), 2):
        assert len(np.unique(code, axis=0)) == 11
