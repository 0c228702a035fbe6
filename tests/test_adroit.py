"""AdroitHandPen's quick step against `mj_step` on the whole model."""

import subprocess
import sys
from itertools import product

import mujoco
import numpy as np
import pytest

from srpl.envs.adroit.model import HAND_JOINTS, OVERSHOOT, load_model
from srpl.envs.adroit.task import AdroitHandPen

COPIES = 4
POLICIES = {
    "random": lambda rng, step: rng.normal(size=(COPIES, HAND_JOINTS)),
    "gentle": lambda rng, step: rng.normal(0, 0.2, (COPIES, HAND_JOINTS)),
    "slamming": lambda rng, step: np.random.default_rng(step // 15).choice(
        [-1.0, 1.0], (COPIES, HAND_JOINTS)
    ),
}


@pytest.fixture(scope="module")
def tasks():
    return AdroitHandPen(COPIES), AdroitHandPen(COPIES, physics="mujoco")


def start(seed, *tasks):
    for task, index in product(tasks, range(COPIES)):
        task.reset(index, np.random.default_rng([seed, index]))


def step_both(quick, whole, actions):
    for ours, theirs in zip(quick.datas, whole.datas, strict=True):
        ours.qpos, ours.qvel, ours.qacc_warmstart = theirs.qpos, theirs.qvel, theirs.qacc_warmstart
    steps = (np.column_stack(task.step(actions)) for task in (quick, whole))
    np.testing.assert_allclose(*steps, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("policy", POLICIES)
def test_steps_from_equal_states_are_equal_and_joints_barely_pass_their_limits(tasks, policy):
    rng, whole = np.random.default_rng(0), tasks[1]
    low, high = whole.model.jnt_range[:HAND_JOINTS].T
    start(0, *tasks)
    for step in range(200):
        step_both(*tasks, POLICIES[policy](rng, step))
        angles = whole.result.observations[:, :HAND_JOINTS]
        assert np.maximum(low - angles, angles - high).max() < OVERSHOOT / 2


def test_a_pen_thrown_at_anything_bounces_alike(tasks):
    rng, whole, hit = np.random.default_rng(1), tasks[1], set()
    model, pen = whole.model, whole.model.geom("pen").id
    for geom in range(model.ngeom):
        start(geom, *tasks)
        for data in whole.datas:
            place = data.geom_xpos[geom] + rng.normal(0, 0.01, 3) + [0, 0, 0.03]
            place[0] += geom == model.geom("ground").id  # beside the table
            slides = data.xmat[model.geom_bodyid[pen]].reshape(3, 3)
            data.qpos[HAND_JOINTS:] = *(place - data.geom_xpos[pen]) @ slides, *rng.normal(size=3)
        for step in range(4):
            step_both(*tasks, POLICIES["random"](rng, step))
            hit.update(*(pair for data in whole.datas for pair in data.contact.geom if pen in pair))
    assert len(hit) > 20 and {0, 1, model.geom("target").id} <= hit


def test_no_pose_reaches_a_tendon_limit_or_a_contact_that_was_left_out():
    whole, quick, rng = load_model(whole=True), load_model(), np.random.default_rng(2)
    listed = set(map(frozenset, zip(quick.pair_geom1, quick.pair_geom2, strict=True)))
    kept = {quick.tendon(index).name for index in range(quick.ntendon)}
    low, high = (whole.jnt_range[:HAND_JOINTS] + np.array([-OVERSHOOT, OVERSHOOT]) / 2).T
    data = mujoco.MjData(whole)
    for _ in range(1000):
        data.qpos[:HAND_JOINTS] = low + (high - low) * rng.beta(0.3, 0.3, HAND_JOINTS)
        mujoco.mj_fwdPosition(whole, data)
        taut = data.efc_id[data.efc_type == mujoco.mjtConstraint.mjCNSTR_LIMIT_TENDON]
        assert {whole.tendon(index).name for index in taut} <= kept
        assert set(map(frozenset, data.contact.geom)) <= listed


def test_actions_that_are_not_numbers_act_as_in_mujoco(tasks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # MuJoCo logs its warning to a file
    start(3, *tasks)
    step_both(*tasks, np.tile([[np.nan], [np.inf], [-np.inf], [0]], HAND_JOINTS))


def test_an_episode_depends_on_neither_its_neighbours_nor_earlier_ones(tasks):
    quick, alone, rng = tasks[0], AdroitHandPen(), np.random.default_rng(4)
    start(4, quick)
    alone.reset(0, np.random.default_rng([4, 2]))
    for step in range(60):
        actions = POLICIES["random"](rng, step)
        together = np.column_stack(quick.step(actions))[2:3]
        np.testing.assert_array_equal(together, np.column_stack(alone.step(actions[2:3])))


def test_the_process_that_compiles_the_step_gets_the_same_bytes_as_later_ones(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("SRPL_CACHE_DIR", str(tmp_path))
    code = """
import gymnasium, srpl
env = gymnasium.make("srpl/AdroitHandPen-v0")
env.action_space.seed(0)
for episode in range(5):
    env.reset(seed=episode)
    print([env.step(env.action_space.sample())[0].tolist() for _ in range(10)])
"""
    compiled, cached = (subprocess.check_output([sys.executable, "-c", code]) for _ in range(2))
    assert compiled == cached
