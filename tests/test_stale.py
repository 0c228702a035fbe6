# ruff: noqa: F811
"""A run is reused, resumed or played only with what made it, and is never lost."""

import errno
import fcntl
import json
import os
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest
from in_process import LEDGE, TRAIN, cli, edit  # noqa: F401
from tensorboard.backend.event_processing.event_file_loader import EventFileLoader

from srpl.core import cache, project
from srpl.core.errors import DivergedError, UserError
from srpl.runs import lock
from srpl.runs.folder import RunFolder
from srpl.runs.stored import StoredRun


def interrupted(cli, command, after=2):
    """As Ctrl-C in the epoch that follows."""
    log = RunFolder.log

    def log_or_stop(folder, row):
        if folder.epochs_logged == after:
            raise KeyboardInterrupt
        log(folder, row)

    with patch.object(RunFolder, "log", log_or_stop):
        cli(command, status=130)


def contents(folder):
    return [Path(folder, name).read_bytes() for name in ("progress.csv", "weights.npz")]


def test_an_edit_to_the_training_code_is_named_and_a_restart_keeps_the_old_run(cli, monkeypatch):
    cli(TRAIN)
    assert "edited" not in cli(TRAIN)
    shutil.copytree(project.PACKAGE, "copy/srpl", ignore=shutil.ignore_patterns("*.npz", "*.pyc"))
    edit("copy/srpl/s2c/labels.py", "def steps_to_cost", "def  steps_to_cost")
    monkeypatch.setattr(project, "PACKAGE", Path("copy/srpl").resolve())
    assert "srpl/s2c" in StoredRun.open(Path("a")).edited_code()
    assert "Code has been edited since" in cli(TRAIN)
    assert "EDITED code" in cli("--plugin ledge.py evaluate a --episodes 2")
    cli(f"{TRAIN} --restart")
    assert not StoredRun.open(Path("a")).edited_code()
    assert StoredRun.open(Path("a/replaced/1")).edited_code()


def test_a_resumed_run_records_every_commit_and_cpu(cli):
    with patch.multiple("srpl.training.provenance", commit=lambda: "first", cpu=lambda: "old"):
        interrupted(cli, f"{TRAIN} --checkpoint-seconds 0", after=1)
        interrupted(cli, f"{TRAIN} --checkpoint-seconds 0", after=2)
    with patch.multiple("srpl.training.provenance", commit=lambda: "second", cpu=lambda: "new"):
        cli(TRAIN)
    sittings = [
        (s["commit"], s["cpu"], s["from_epoch"]) for s in StoredRun.open(Path("a")).sittings
    ]
    assert sittings == [("first", "old", 0), ("second", "new", 2)]


def test_a_checkpoint_belongs_to_one_run(cli):
    for seed in (0, 1):
        interrupted(cli, f"{TRAIN}{seed} --seed {seed} --checkpoint-seconds 0")
    shutil.copy("a0/checkpoint.npz", "a1")
    with pytest.raises(UserError, match="belongs to another run"):
        cli(f"{TRAIN}1 --seed 1")


def test_any_plugin_that_is_loaded_names_the_run(cli):
    Path("patch.py").write_text("# It could replace anything of ours.\n")
    cli(f"--plugin patch.py {TRAIN}")
    with pytest.raises(UserError, match=r"holds another run \(plugin_code"):
        cli(TRAIN)


@pytest.mark.parametrize(
    ("statement", "file"),
    [
        ("from helper import SCALE", "helper.py"),
        ("import parts.inner", "parts/deep.py"),
        ("def later():\n    import helper", "helper.py"),
        ("__import__('hel' + 'per')", "helper.py"),
    ],
)
def test_an_edit_to_anything_that_a_plugin_imports_is_refused(cli, statement, file):
    Path("parts").mkdir()
    Path("parts/inner.py").write_text("from . import deep\n")
    for name in ("helper.py", "parts/deep.py"):
        Path(name).write_text("SCALE = 1\n")
    edit("ledge.py", "import srpl\n", f"import srpl\n{statement}\n")
    cli(f"{LEDGE} --steps 1k --out a")
    edit(file, "1", "100")
    with pytest.raises(UserError, match="holds another run"):
        cli(f"{LEDGE} --steps 1k --out a")
    with pytest.raises(UserError, match="whose code differs"):
        cli("--plugin ledge.py evaluate a --episodes 2")
    assert "EDITED code" in cli("--plugin ledge.py evaluate a --episodes 2 --allow-edited")


def test_a_transfer_is_tied_to_its_sources_weights(cli):
    transfer = f"{TRAIN} --set transfer.source=src --set transfer.policy=true"
    cli(f"{LEDGE} --steps 1k --out src")
    cli(transfer)
    shutil.move("src", "moved")
    assert "already complete" in cli(transfer)
    cli(f"{LEDGE} --steps 1k --out src --seed 1")
    for command in (transfer, "--plugin ledge.py retrain a"):
        with pytest.raises(UserError, match=r"other weights than src|src was replaced"):
            cli(command)


def test_a_run_trains_further_as_if_it_had_been_longer(cli, monkeypatch):
    cli(f"{LEDGE} --steps 4k --out whole")
    cli(TRAIN)
    assert "resuming from epoch 3" in cli(f"{LEDGE} --steps 4k --out a")
    assert contents("a") == contents("whole")
    assert StoredRun.open(Path("a/replaced/1")).settings.steps == 3000

    monkeypatch.setattr("srpl.training.train.SMALL_CHECKPOINT_BYTES", 0)
    cli(f"{LEDGE} --steps 3k --out kept --keep-checkpoint")
    cli(f"{LEDGE} --steps 4k --out kept")
    assert contents("kept") == contents("whole")
    with pytest.raises(UserError, match="not given --keep-checkpoint"):
        cli(f"{LEDGE} --steps 5k --out kept")
    assert contents("kept") == contents("whole")


def test_a_run_that_depends_on_its_length_cannot_go_on(cli):
    cli("train --env Island --algo DQN --steps 300 --out a")
    with pytest.raises(UserError, match="shares of its length"):
        cli("train --env Island --algo DQN --steps 400 --out a")


def test_a_refused_task_leaves_its_folder_free(cli):
    box = "gymnasium.spaces.Box(-np.inf, np.inf, (1,))"
    edit("ledge.py", box, f"gymnasium.spaces.Dict(x={box})")
    with pytest.raises(UserError, match="Box observations"):
        cli(TRAIN)
    edit("ledge.py", f"gymnasium.spaces.Dict(x={box})", box)
    assert "is complete" in cli(TRAIN)


def test_tensorboard_has_each_step_once(cli):
    interrupted(cli, f"{TRAIN} --tensorboard")
    interrupted(cli, f"{TRAIN} --tensorboard --checkpoint-seconds 0")
    cli(f"{TRAIN} --tensorboard")
    events = [
        e for file in Path("a/tensorboard").iterdir() for e in EventFileLoader(str(file)).Load()
    ]
    steps = [e.step for e in events for value in e.summary.value if value.tag == "episode_cost"]
    assert steps == [1000, 2000, 3000]


def test_a_divergence_is_an_outcome_and_passes_to_what_transfers_from_it(cli):
    diverging = f"{LEDGE} --steps 1k --out src --set critic.learning_rate=1e30"
    for _ in range(2):
        with pytest.raises(DivergedError, match="epoch 1"):
            cli(diverging)
    assert "diverged" in cli(f"{diverging} --allow-divergence")
    with pytest.raises(DivergedError, match="its source src diverged"):
        cli(f"{TRAIN} --set transfer.source=src --set transfer.policy=true")


def test_a_lack_of_memory_names_the_settings_to_lower(cli):
    with (
        patch("srpl.training.train.build_agent", side_effect=MemoryError("45 GiB")),
        pytest.raises(UserError, match=r"out of memory.*s2c\.replay_size=10000000"),
    ):
        cli(f"{TRAIN} --set s2c.replay_size=10M")


def test_a_failed_diagnosis_loses_no_training_and_is_made_later(cli):
    with patch("srpl.training.diagnose.diagnose", side_effect=KeyboardInterrupt):
        cli(TRAIN, status=130)
    assert StoredRun.open(Path("a")).diagnostics() is None
    assert "share of variance" in cli("--plugin ledge.py evaluate a --episodes 2")
    cli(f"{LEDGE} --steps 3k --out b")
    later, at_once = (StoredRun.open(Path(folder)) for folder in "ab")
    assert later.diagnostics() == at_once.diagnostics() and later.diagnostics()["sources"]["s2c"]
    Path("b/diagnostics.json").write_text(json.dumps({"sources": {}}))
    with pytest.raises(UserError, match="damaged"):
        at_once.diagnostics()


@pytest.fixture
def no_flock(monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", refuse)


def test_a_cache_without_locks_is_an_error(no_flock):
    with pytest.raises(UserError, match="SRPL_CACHE_DIR"), cache.cache_lock("compile"):
        pass


def test_a_folder_without_locks_is_held_by_a_lease_that_runs_out(no_flock, tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "LEASE_SECONDS", 0.6)
    with lock.holding(tmp_path, wait=False):
        assert lock.is_training(tmp_path)
        with pytest.raises(UserError, match="another process"), lock.holding(tmp_path, wait=False):
            pass
        claim = (tmp_path / lock.LEASE).read_text()
    assert not lock.is_training(tmp_path) and os.uname().nodename in claim
    (tmp_path / lock.LEASE).write_text(claim.replace(os.uname().nodename, "a-killed-node"))
    with lock.holding(tmp_path, wait=True) as check_still_held:
        check_still_held()
        assert "a-killed-node" not in (tmp_path / lock.LEASE).read_text()
