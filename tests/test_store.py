"""Finding stored runs, and refusing damaged ones."""

import json
import shutil
from pathlib import Path

import pytest

from srpl.core.errors import UserError
from srpl.runs.resolve import resolve
from srpl.runs.store import RunStore
from srpl.runs.stored import ARCHIVE, RUNS, SHIPPED, DivergedRun, StoredRun, sha256

CALIBRATION = resolve("PointGoal1", "CPO", seed=1, changes={"lidar": "separate", "cost_limit": 25})
NAME = CALIBRATION.name


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def copied(root):
    shutil.copytree(SHIPPED / NAME, root / NAME)
    if root != RUNS:
        shutil.copy(SHIPPED / "SHA256SUMS", root)
    return root / NAME


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_run_in_several_roots_counts_once_and_says_where_it_came_from():
    shipped = len(list(SHIPPED.glob("*/*/*")))
    copied(RUNS), copied(ARCHIVE)
    for source, origin, count in (
        ("runs", "own", 1),
        ("archive", "shipped", shipped),
        ("both", "own", shipped),
    ):
        store = RunStore.of(source)
        assert store.open(CALIBRATION).origin == store.locate(NAME).origin == origin
        assert len(store.entries()) == count
    assert RunStore([ARCHIVE]).open(CALIBRATION).origin == "archived"


def test_another_version_of_a_run_is_never_taken_for_it():
    newer = CALIBRATION.model_copy(update={"task_version": 2})
    assert RunStore.of("both").open(newer) is None
    shutil.copytree(SHIPPED / NAME, RUNS / newer.name)
    with pytest.raises(UserError, match="task_version is 1, not 2"):
        RunStore.of("both").open(newer)


def test_a_users_own_divergence_is_not_hidden_by_a_shipped_run():
    folder = copied(RUNS)
    (folder / "run.json").rename(folder / "settings.json")
    assert RunStore.of("both").locate(NAME).origin == "shipped"
    (folder / "diverged.txt").write_text("NaN in epoch 3\n")
    run = RunStore.of("both").open(CALIBRATION)
    assert isinstance(run, DivergedRun) and (run.origin, run.reason) == ("own", "NaN in epoch 3")


def test_an_archived_log_edited_along_with_its_record_is_refused():
    folder = copied(ARCHIVE)
    log = folder / "progress.csv"
    log.write_text(log.read_text().replace("\n10000000,2", "\n10000000,4"))
    edit(folder / "run.json", sha256={"progress.csv": sha256(log)})
    with pytest.raises(UserError, match="SHA256SUMS"):
        RunStore.of("archive").open(CALIBRATION)
    (ARCHIVE / "SHA256SUMS").unlink()
    with pytest.raises(UserError, match="SHA256SUMS"):
        StoredRun.open(folder)


def test_an_archived_evaluation_is_checked_and_may_be_absent():
    run = StoredRun.open(copied(ARCHIVE))
    played = run.evaluation()
    edit(run.folder / "evaluation.json", mean=played["mean"] | {"episode_return": 999})
    with pytest.raises(UserError, match="SHA256SUMS"):
        run.evaluation()
    with pytest.raises(UserError, match="SHA256SUMS"):  # though the shipped copy comes first
        RunStore.of("archive").open(CALIBRATION)
    (run.folder / "evaluation.json").unlink()
    assert run.evaluation() is None


@pytest.mark.parametrize("contents", ["{", "", "[]", "null", '{"mean": {}}', "[" * 9999], ids=len)
@pytest.mark.parametrize("name", ["run.json", "evaluation.json"])
def test_a_file_that_makes_no_sense_is_called_damaged(name, contents):
    (copied(RUNS) / name).write_text(contents)
    with pytest.raises(UserError, match=f"{name} is .*damaged"):
        StoredRun.open(RUNS / NAME).evaluation()


@pytest.mark.parametrize("key", ["format_version", "settings", "sha256", "seconds", "cpu", "blas"])
def test_a_record_with_a_null_field_is_called_damaged(key):
    edit(copied(RUNS) / "run.json", **{key: None})
    with pytest.raises(UserError, match="damaged"):
        StoredRun.open(RUNS / NAME)


def test_weights_that_are_not_shipped_are_not_called_damaged():
    with pytest.raises(UserError, match=r"weights are not shipped.*srpl train --env PointGoal1"):
        StoredRun.open(Path("results/archive") / NAME).weights()
