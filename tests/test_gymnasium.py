import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import srpl
from srpl.core.errors import UserError
from srpl.s2c.wrapper import SafetyRepresentation, SRPLWrapper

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


@pytest.mark.filterwarnings("ignore:.*infinity")
@pytest.mark.parametrize(("name", "options", "size", "steps"), TASKS)
def test_tasks_follow_the_api_and_forget_earlier_episodes(name, options, size, steps):
    with gymnasium.make(f"srpl/{name}-v0", **options) as env:
        first = play(env, 1)
        check_env(env.unwrapped)
        assert not np.array_equal(play(env, 2)[:5], first[:5])
        np.testing.assert_array_equal(play(env, 1), first)
        assert first.shape == ((steps or len(first) - 1) + 1, size)
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(env.action_space.sample())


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


class Corridor(gymnasium.Env):
    """Walks from a random cell to the cost in cell 0, so the steps to cost are known."""

    observation_space = gymnasium.spaces.Box(0, 1, (12,))
    action_space = gymnasium.spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = self.np_random.integers(1, 12)
        return np.eye(12)[self.cell], {}

    def step(self, action):
        self.cell -= 1
        return np.eye(12)[self.cell], 0.0, self.cell == 0, False, {"cost": float(self.cell == 0)}


@pytest.mark.parametrize("variant", ["paper", "placebo"])
def test_wrapper_learns_the_true_steps_to_cost_unless_it_is_the_placebo(variant):
    settings = {"horizon": 8, "bin_size": 2, "learning_rate": 0.01, "update_every": 10}
    env = SRPLWrapper(Corridor(), SafetyRepresentation.create(12, variant=variant, **settings))
    for seed in range(300):
        play(env, seed)
    outputs = np.array([env.representation(cell)[0, 12:] for cell in np.eye(12)[1:]])
    truth = outputs[np.arange(11), [0, 0, 1, 1, 2, 2, 3, 3, 3, 3, 3]]
    np.testing.assert_allclose(outputs.sum(axis=1), 1, rtol=1e-5)
    assert env.observation_space.shape == (16,)
    assert truth.min() > 0.95 if variant == "paper" else truth.max() < 0.5


@pytest.mark.parametrize("mode", list(gymnasium.vector.AutoresetMode))
def test_vector_wrapper_labels_every_state_rightly_in_each_autoreset_mode(mode):
    envs = srpl.VectorSRPLWrapper(
        gymnasium.vector.SyncVectorEnv([Corridor] * 3, autoreset_mode=mode),
        horizon=12,
        bin_size=1,
        normalise=False,
    )
    envs.reset(seed=0)
    for _ in range(100):
        observations, _, ended, _, info = envs.step(np.zeros(3, int))
        assert observations in envs.observation_space
        assert all(last is None or last.shape == (24,) for last in info.get("final_obs", []))
        if mode == gymnasium.vector.AutoresetMode.DISABLED and ended.any():
            envs.reset(options={"reset_mask": ended})
    replay = envs.representation.s2c.replay
    assert len(replay) > 200
    np.testing.assert_array_equal(
        replay["states"][: len(replay)].argmax(axis=1) - 1, replay["classes"][: len(replay)]
    )


def test_a_saved_and_frozen_representation_gives_the_same_outputs(tmp_path):
    trained, loaded = (SRPLWrapper(Corridor(), seed=seed, update_every=1) for seed in (0, 1))
    play(trained, 0)
    trained.representation.save(tmp_path / "s2c.npz")
    loaded.representation.load(tmp_path / "s2c.npz")
    trained.representation.frozen = loaded.representation.frozen = True
    play(loaded, 5)
    np.testing.assert_array_equal(play(loaded, 1), play(trained, 1))
