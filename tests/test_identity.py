"""What names and seeds a run. format1_runs.txt was written by the code of commit 9ee37dd."""

from dataclasses import replace

import pytest
from conftest import PROJECT

from srpl.config.schema import ADDED_GROUPS, OURS, Group, flatten, setting
from srpl.envs.registry import TASKS
from srpl.runs.resolve import changes_from_paper, from_flat, resolve
from srpl.runs.stored import StoredRun

PINNED = dict(map(str.split, (PROJECT / "tests/format1_runs.txt").read_text().splitlines()))


def name_and_draw(settings):
    return settings.name, str(settings.rng("task", 3).integers(2**63))


def test_every_format_1_run_keeps_its_name_and_random_streams():
    assert len(PINNED) == 180
    for name, draw in PINNED.items():
        stored = StoredRun.open(PROJECT / "results/archive" / name).settings
        cell = stored.env, stored.algo, stored.srpl, stored.seed
        assert name_and_draw(stored) == (name, draw)
        assert resolve(*cell, changes_from_paper(stored)) == stored


class Wind(Group):
    speed: float = setting(0, OURS, "A setting from a later release")


def test_a_new_setting_counts_only_once_it_leaves_its_fixed_value(monkeypatch):
    before = name_and_draw(resolve("PointGoal1", "CPO"))
    monkeypatch.setitem(ADDED_GROUPS, "wind", Wind)
    monkeypatch.setitem(TASKS, "PointGoal1", replace(TASKS["PointGoal1"], settings={"wind": Wind}))
    assert resolve("PointGoal1", "CPO").wind.speed == 0
    assert name_and_draw(resolve("PointGoal1", "CPO")) == before
    windy = name_and_draw(resolve("PointGoal1", "CPO", changes={"wind.speed": 2}))
    assert windy[0] != before[0] and windy[1] != before[1]


def test_a_tasks_version_renames_its_own_runs_and_reseeds_none(monkeypatch):
    goal, button = (name_and_draw(resolve(env, "CPO")) for env in ("PointGoal1", "PointButton1"))
    monkeypatch.setitem(TASKS, "PointGoal1", replace(TASKS["PointGoal1"], version=2))
    name, draw = name_and_draw(resolve("PointGoal1", "CPO"))
    assert name != goal[0] and draw == goal[1]
    assert name_and_draw(resolve("PointButton1", "CPO")) == button


@pytest.mark.parametrize("key", ["dropped", "s2c.dropped", "plugin.weight"])
def test_a_stored_key_that_nothing_declares_is_kept(key):
    stored = flatten(resolve("PointGoal1", "CPO", True)) | {key: 3}
    assert flatten(from_flat(stored)) == stored
