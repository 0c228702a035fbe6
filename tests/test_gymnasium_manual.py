"""docs/gymnasium.md, and Stable-Baselines3's ways of using an environment."""

import re

import gymnasium
import numpy as np
import pytest
from conftest import PROJECT
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env

import srpl
from srpl.config.recipes import VARIANTS

pytestmark = pytest.mark.filterwarnings("ignore:.*infinity")

MANUAL = (PROJECT / "docs/gymnasium.md").read_text()


def test_the_manuals_snippets_print_what_they_say(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    code, names = "\n".join(re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)), {}
    exec(code, names)
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*  # (.*)", code)
    assert names["evaluation"].last_mean_reward > 0
    # The learner's steps, one reset for each of its four copies and each episode, and no more.
    episodes = sum(map(len, names["training"].env_method("get_episode_lengths")))
    assert names["shared"].normaliser.count == 1024 + 4 + episodes


def test_the_manual_covers_every_variant():
    assert [name for name in VARIANTS if f"`{name}`" not in MANUAL] == []


@pytest.mark.parametrize("name", ["Hopper", "PointGoal1", "Island"])
def test_stable_baselines_makes_checks_and_draws_a_task_by_its_name(name):
    envs = PPO("MlpPolicy", f"srpl/{name}-v0", device="cpu").get_env()
    envs.reset()
    assert envs.render().shape[2] == 3
    check_env(srpl.SRPLWrapper(gymnasium.make(f"srpl/{name}-v0")))


def test_stable_baselines_sees_a_time_limit_with_the_last_forecast():
    limit = {"max_episode_steps": 2}
    envs = make_vec_env("srpl/PointGoal1-v0", 2, wrapper_class=srpl.SRPLWrapper, env_kwargs=limit)
    envs.reset()
    *_, dones, infos = [envs.step(np.zeros((2, 2))) for _ in range(2)][-1]
    assert dones.all() and infos[0]["TimeLimit.truncated"]
    assert infos[0]["terminal_observation"][108:].sum() == pytest.approx(1)


def test_stable_baselines_learns_from_a_wrapped_camera():
    task = gymnasium.make("srpl/PointGoal1-v0", sensor="rgb", max_episode_steps=8)
    env = srpl.SRPLWrapper(task, replay_size=16, batch_size=4, update_every=8)
    model = PPO("MultiInputPolicy", env, n_steps=16, batch_size=16, n_epochs=1, device="cpu")
    model.learn(16)
    assert set(model.policy.features_extractor.extractors) == {"image", "sensors", "safety"}
    assert len(env.representation.s2c.replay) == 16
