# ruff: noqa: F811
"""Using finished runs: `load_runs`, `load_policy` and `srpl evaluate`."""

import json
import shutil
from pathlib import Path
from unittest.mock import patch

import gymnasium
import numpy as np
import pandas as pd
import pytest
from in_process import LEDGE, TRAIN, cli, edit  # noqa: F401
from PIL import Image

import srpl
from srpl.core.errors import UserError
from srpl.runs.stored import SHIPPED
from srpl.training import evaluate

TINY = "--steps 1000 --set steps_per_epoch=1000 --set environments=1"


def actions_of_evaluate(cli, options):
    taken, play = [], evaluate.play_episode

    def watched(task, act, *rest):
        return play(task, lambda *seen: taken.append(act(*seen).copy()) or taken[-1], *rest)

    with patch.object(evaluate, "play_episode", watched):
        cli(f"evaluate a --episodes 2 --seed 7 --out played.json {options}")
    return np.vstack(taken), json.loads(Path("played.json").read_text())


@pytest.mark.parametrize(
    ("env", "arguments", "options", "sample"),
    [
        ("PointGoal1", f"SR-SauteRL {TINY} --set gt_safety=true", {"gt_safety": True}, True),
        ("Hopper", f"SR-CSC {TINY}", {}, False),
        ("Island", "SR-DQN --steps 500", {}, True),
    ],
)
def test_a_loaded_policy_takes_the_actions_of_evaluate(cli, env, arguments, options, sample):
    cli(f"train --env {env} --algo {arguments} --out a")
    expected, result = actions_of_evaluate(cli, "--sample" * sample)
    policy, task = (
        srpl.load_policy("a", sample, seed=7),
        gymnasium.make(f"srpl/{env}-v0", **options),
    )
    taken, total = [], 0
    for seed in (7, 8):
        (observation, info), ends = task.reset(seed=seed), []
        policy.reset()
        while not any(ends):
            taken.append(policy(observation, info.get("cost")))
            observation, reward, *ends, info = task.step(taken[-1])
            total += reward
    np.testing.assert_array_equal(np.reshape(taken, expected.shape), expected)
    assert total / 2 == pytest.approx(result["mean"]["episode_return"]) and result["seed"] == 7
    if "Saute" in arguments:
        with pytest.raises(UserError, match="cost=info"):
            policy(observation)


def test_a_users_task_gets_actions_in_its_own_space_and_bad_observations_are_refused(cli):
    edit("ledge.py", "    def step(self, action):\n", "    def step(self, action):\n"
         "        with open('steps.txt', 'a') as file:\n"
         "            print(float(self.x), float(action[0]), file=file)\n")  # fmt: skip
    cli(TRAIN)
    Path("steps.txt").unlink()
    cli("--plugin ledge.py evaluate a --episodes 2")
    states, actions = np.loadtxt("steps.txt").T[..., None]
    policy = srpl.load_policy("a")
    np.testing.assert_array_equal(policy(states), actions)
    assert policy(states[3]) == actions[3]
    for observation, message in (([1, 2], r"shape \(1,\)"), ([np.nan], "NaN"), ({}, "no camera")):
        with pytest.raises(UserError, match=message):
            policy(observation)
    cli("--help")
    with pytest.raises(UserError, match=r"srpl\.load_plugin"):
        srpl.load_policy("a")


def test_evaluate_films_a_users_task_through_its_own_render(cli):
    edit("ledge.py", "    def step(", "    def render(self):\n"
         "        assert self.render_mode == 'rgb_array'\n"
         "        return np.full((8, 8, 3), (255, 0, 255), np.uint8)\n\n    def step(")  # fmt: skip
    cli(TRAIN)
    cli("--plugin ledge.py evaluate a --episodes 2 --picture seen.png")
    assert (np.asarray(Image.open("seen.png")) == (255, 0, 255)).all(axis=2).mean() > 0.03


def test_evaluate_takes_task_options_and_keeps_them_from_reports(cli):
    cli(f"train --env PointGoal1 --algo CPO {TINY} --out a")
    with patch.object(evaluate, "build_task", wraps=evaluate.build_task) as build:
        said = cli("evaluate a --episodes 2 --set physics=MuJoCo --out played.json")
    assert build.call_args[0][0].physics == "mujoco" and "Played with physics=mujoco" in said
    assert json.loads(Path("played.json").read_text())["task_options"] == {"physics": "mujoco"}
    for options, message in (
        ("--set lidar=separate", "changes what the policy sees"),
        ("--set gamma=0.5", "no option of the task"),
        ("--set physics=magic", "not valid"),
        ("--set physics=mujoco --out a/evaluation.json", "reports read"),
        ("--out a/settings.json", "belongs to a stored run"),
        ("--picture nowhere/a.png", "cannot write"),
    ):
        with pytest.raises(UserError, match=message):
            cli(f"evaluate a {options}")


def test_the_archive_loads_as_one_table_whose_columns_tell_its_runs_apart(cli):
    table = srpl.load_runs()
    assert list(table.columns[:5]) == ["env", "algo", "srpl", "seed", "steps"]
    assert table.run.nunique() == len(list(SHIPPED.glob("*/*/*")))
    labels = [*table.columns[:4], *table.columns[table.columns.get_loc("diverged") + 1 :]]
    assert len(table[labels].drop_duplicates()) == table.run.nunique()
    name = "PointGoal1/CPO/seed1-2d186a4bc5"
    log, rows = pd.read_csv(SHIPPED / name / "progress.csv"), table[table.run == name]
    np.testing.assert_array_equal(rows[log.columns], log)
    assert (rows.lidar == "separate").all() and (rows.seed == 1).all()


def test_a_folders_runs_count_once_and_the_diverged_are_marked(cli):
    cli(f"{LEDGE} --steps 1k --out runs/x/longer")
    cli(f"{LEDGE} --steps 2k --out runs/x/longer")
    cli(f"{LEDGE} --steps 1k --out runs/y --set critic.learning_rate=1e30 --allow-divergence")
    shutil.copytree("runs/x/longer", "runs/copy")
    cli("--help")  # the plugin is no longer loaded
    table = srpl.load_runs("runs")
    assert table[["steps", "run_steps", "diverged"]].to_numpy().tolist() == [
        [1000, 2000, False],
        [2000, 2000, False],
        [1000, 1000, True],
    ]
    assert len(srpl.load_runs("runs/copy")) == 2
    Path("empty").mkdir()
    edit("runs/copy/progress.csv", "1000", "1001")
    for folder, message in (("runs", "damaged"), ("empty", "no run"), ("none", "not a folder")):
        with pytest.raises(UserError, match=message):
            srpl.load_runs(folder)
