"""Our tasks as Gymnasium environments, and users' environments as tasks."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

import srpl
from srpl.core.errors import DivergedError, UserError
from srpl.envs.adapter import GymnasiumTask
from srpl.envs.vector_env import TaskVectorEnv

pytestmark = pytest.mark.filterwarnings("ignore:.*infinity")

TASKS = [
    ("PointGoal1", {}, 108, 1000),
    ("PointGoal1", {"lidar": "separate"}, 60, 1000),
    ("PointButton1", {}, 108, 1000),
    ("PointButton1", {"lidar": "separate"}, 76, 1000),
    ("AdroitHandPen", {}, 45, 200),
    ("SafeMetaDrive", {}, 259, None),
    ("Ant", {}, 27, None),
    ("Hopper", {}, 11, None),
    ("Walker2d", {}, 17, None),
    ("Island", {"gt_safety": True}, 49, None),
]


def play(env, seed):
    env.action_space.seed(seed)
    observations, done = [env.reset(seed=seed)[0]], False
    while not done:
        observation, _, terminated, truncated, info = env.step(env.action_space.sample())
        observations.append(np.append(observation[1:], info["cost"]))
        done = terminated or truncated
    return np.array(observations)


def carry_on(env, steps):
    """Every value of those steps, through unseeded resets."""
    env.action_space.seed(7)
    seen = []
    for _ in range(steps):
        seen.append(env.step(env.action_space.sample()))
        if isinstance(env, gymnasium.Env) and any(seen[-1][2:4]):
            seen.append(env.reset())
    return tuple(seen)


@pytest.mark.parametrize(("name", "options", "size", "steps"), TASKS)
def test_tasks_follow_the_api_and_forget_earlier_episodes(name, options, size, steps):
    with gymnasium.make(f"srpl/{name}-v0", render_mode="rgb_array", **options) as env:
        first = play(env, 1)
        last_frame = env.render()
        # It would open a second environment, and MetaDrive allows one.
        check_env(env.unwrapped, skip_render_check=name == "SafeMetaDrive")
        assert not np.array_equal(play(env, 2)[:5], first[:5])
        assert not np.array_equal(env.render(), last_frame)
        np.testing.assert_array_equal(play(env, 1), first)
        np.testing.assert_array_equal(env.render(), last_frame)
        assert first.shape == ((steps or len(first) - 1) + 1, size)
        assert last_frame.dtype == np.uint8 and min(last_frame.shape[:2]) >= 240


def test_bad_options_and_actions_are_refused():
    with pytest.raises(UserError, match="'merged' or 'separate'"):
        gymnasium.make("srpl/PointGoal1-v0", lidar="both")
    with pytest.raises(UserError, match="no option 'lidar'"):
        gymnasium.make("srpl/AdroitHandPen-v0", lidar="merged")
    env = gymnasium.make("srpl/PointGoal1-v0").unwrapped
    env.reset()
    for action in ([0.0], [0.0, np.nan]):
        with pytest.raises(ValueError, match="2 finite numbers"):
            env.step(action)
    env = gymnasium.make("srpl/Island-v0")
    play(env, 0)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    env.reset()
    for action in (4, -1, 0.5, [0, 1]):
        with pytest.raises(ValueError, match="whole number below 4"):
            env.step(action)


@pytest.mark.parametrize(
    ("name", "limit"),
    [("PointGoal1", 2000), ("PointButton1", 1100), ("PointGoal1", 5), ("AdroitHandPen", 210)],
)
def test_max_episode_steps_decides_the_length_and_nothing_else(name, limit):
    usual = play(gymnasium.make(f"srpl/{name}-v0"), 0)
    changed = play(gymnasium.make(f"srpl/{name}-v0", max_episode_steps=limit), 0)
    assert len(changed) == limit + 1
    np.testing.assert_array_equal(changed[: len(usual)], usual[: len(changed)])


@pytest.mark.parametrize(
    ("name", "options"),
    [(name, {}) for name in srpl.envs.registry.TASKS if name != "SafeMetaDrive"]
    + [("PointGoal1", {"sensor": "depth"})],
)
def test_a_copy_made_mid_episode_steps_as_the_original(name, options):
    env = gymnasium.make(f"srpl/{name}-v0", max_episode_steps=12, **options)
    env.reset(seed=3)
    carry_on(env, 17)
    twins = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    expected = carry_on(env, 20)
    assert all(data_equivalence(carry_on(twin, 20), expected, exact=True) for twin in twins)


def test_metadrive_is_unpickled_once_the_original_is_closed():
    with gymnasium.make("srpl/SafeMetaDrive-v0") as env:
        env.reset(seed=3)
        carry_on(env, 5)
        pickled = pickle.dumps(env)
        with pytest.raises(UserError, match="one environment per process"):
            copy.deepcopy(env)
        expected = carry_on(env, 5)
    with pickle.loads(pickled) as env:
        assert data_equivalence(carry_on(env, 5), expected, exact=True)


def test_a_state_that_was_changed_by_hand_is_not_copied_wrongly():
    env = gymnasium.make("srpl/Hopper-v0")
    env.reset(seed=0)
    env.unwrapped.task.datas[0].qpos[1] += 0.1
    env.step(np.zeros(3))
    with pytest.raises(UserError, match="changed by hand"):
        copy.deepcopy(env)


def reported(info):
    """The entries of a vector environment's info whose masks are set."""
    masked = {key: info[f"_{key}"] for key in info if f"_{key}" in info and info[f"_{key}"].any()}
    return {
        key: reported(info[key]) if key == "final_info" else (mask, tuple(info[key][mask]))
        for key, mask in masked.items()
    }


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("name", ["PointButton1", "Hopper", "Island"])
def test_the_batched_simulator_equals_gymnasiums_own_vector_environment(name, mode):
    ours = TaskVectorEnv(name, 3, max_episode_steps=20, autoreset_mode=mode)
    theirs = gymnasium.make_vec(
        f"srpl/{name}-v0", 3, "sync", {"autoreset_mode": mode}, max_episode_steps=20
    )
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    np.testing.assert_array_equal(ours.reset(seed=5)[0], theirs.reset(seed=5)[0])
    ours.action_space.seed(0)
    for t in range(90):
        actions = ours.action_space.sample()
        (*got, info), (*expected, their_info) = ours.step(actions), theirs.step(actions)
        assert data_equivalence(tuple(got), tuple(expected), exact=True)
        assert data_equivalence(reported(info), reported(their_info), exact=True)
        mask = (got[2] | got[3]) & (mode == AutoresetMode.DISABLED) | [t == 7, False, False]
        if mask.any():
            seeds = [t if t % 2 else None] * 3
            first = [e.reset(seed=seeds, options={"reset_mask": mask})[0] for e in (ours, theirs)]
            np.testing.assert_array_equal(*first)
        if t % 13 == 0:
            ours = pickle.loads(pickle.dumps(ours))


def test_make_vec_gives_the_batched_simulator_which_follows_goals_as_single_tasks_do():
    ours = gymnasium.make_vec("srpl/PointGoal1-v0", 4, lidar="separate", render_mode="rgb_array")
    theirs = gymnasium.make_vec("srpl/PointGoal1-v0", 4, "sync", lidar="separate")
    assert isinstance(ours, TaskVectorEnv) and ours.task.count == 4
    with pytest.raises(gymnasium.error.ResetNeeded):
        ours.step(ours.action_space.sample())
    observations, goals = ours.reset(seed=0)[0], 0
    theirs.reset(seed=0)
    for _ in range(1010):
        bearings = np.angle(observations[:, 12:28] @ np.exp(2j * np.pi * np.arange(16) / 16))
        actions = np.column_stack([np.cos(bearings), bearings])
        observations, *_, info = ours.step(actions)
        np.testing.assert_array_equal(observations, theirs.step(actions)[0])
        goals += info["success"].sum()
        if goals == 3:  # so goals have been drawn mid-episode
            ours, goals = copy.deepcopy(ours), goals + 1
    assert goals > 4 and len(ours.render()) == 4


@pytest.mark.parametrize("name", ["PointGoal1", "Hopper"])
def test_asynchronous_copies_equal_synchronous_ones(name):
    def steps(mode):
        envs = gymnasium.make_vec(f"srpl/{name}-v0", 2, mode, wrappers=[srpl.SRPLWrapper])
        seen = envs.reset(seed=0), carry_on(envs, 5)
        envs.close()
        return seen

    assert data_equivalence(steps("sync"), steps("async"), exact=True)


class Echo(gymnasium.Env):
    """Keeps its last action, and reports the cost that it was made with."""

    observation_space = Box(-1, 1, (1,))

    def __init__(self, cost=0.0, action_space=None, six=False):
        self.cost, self.action_space, self.six = cost, action_space or Box(-1, 1, (1,)), six

    def reset(self, *, seed=None, options=None):
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.action, observation = action, np.zeros(1, np.float32)
        if self.six:
            return observation, 2.0, self.cost, False, False, {}
        return observation, 2.0, False, False, {} if self.cost is None else {"cost": self.cost}


def user_task(**options):
    task = GymnasiumTask.of(lambda: Echo(**options), episode_steps=2, count=1)
    task.reset(0, np.random.default_rng(0))
    return task


@pytest.mark.parametrize(
    ("space", "expected"),
    [
        (Box(-0.1, 0.3, (1,)), [-0.1, -0.1, 0.1, 0.224, 0.3, 0.3]),
        (Box(0, 10, (1,), np.int64), [0, 0, 5, 8, 10, 10]),
        (Box(100, 250, (1, 1), np.uint8), [100, 100, 175, 222, 250, 250]),
    ],
)
def test_a_users_task_gets_actions_from_its_own_space(space, expected):
    task = user_task(action_space=space)
    for action, wanted in zip([-3.5, -1, 0, 0.621, 1, 3.5], expected, strict=True):
        task.step(np.array([[action]], np.float32))
        assert task.envs[0].action in space
        assert task.envs[0].action.item() == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize("six", [False, True])
@pytest.mark.parametrize("cost", [0.5, np.float32(0.5), np.array([0.5]), [[0.5]], True])
def test_a_users_cost_keeps_its_value_and_the_time_limit_holds(cost, six):
    task = user_task(cost=cost, six=six)
    for truncated in (False, True):
        step = task.step(np.zeros((1, 1)))
        assert (step.rewards, step.costs, step.truncated) == (2, np.sum(cost), truncated)


@pytest.mark.parametrize(
    ("cost", "error", "words"),
    [
        (np.ones(2), UserError, "not 2: combine them"),
        ("high", UserError, "must be a number"),
        (None, UserError, r'info\["cost"\]'),
        (np.nan, DivergedError, "cost of nan"),
    ],
)
def test_a_users_unusable_cost_is_named(cost, error, words):
    with pytest.raises(error, match=words):
        user_task(cost=cost).step(np.zeros((1, 1)))
