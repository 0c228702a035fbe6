import json
import shutil

import pandas as pd
import pytest
from conftest import PROJECT, run_srpl

from srpl.core.errors import UserError
from srpl.paper.request import Request
from srpl.paper.targets import TARGETS
from srpl.pipeline.archive import archive_runs
from srpl.runs.resolve import resolve
from srpl.runs.stored import StoredRun, sha256
from srpl.training.train import train

ARCHIVE = PROJECT / "results/archive"


def test_every_shipped_run_opens_matches_its_checksum_and_belongs_to_a_target():
    listed = dict(line.split()[::-1] for line in (ARCHIVE / "SHA256SUMS").read_text().splitlines())
    assert listed == {
        str(path.relative_to(ARCHIVE)): sha256(path) for path in ARCHIVE.glob("*/*/*/*")
    }
    planned = {run.name: run for target in TARGETS.values() for run in Request().runs(target)}
    for folder in ARCHIVE.glob("*/*/*"):
        assert StoredRun.open(folder).settings == planned[str(folder.relative_to(ARCHIVE))]


def test_the_shipped_outputs_are_what_the_shipped_logs_give(snakemake):
    shutil.copytree(ARCHIVE, snakemake.folder / "results/archive")
    result = snakemake("--cores=1", "all", "--config", "source=archive")
    assert result.returncode == 0 and not (snakemake.folder / "results/runs").exists()
    rebuilt, shipped = (root / "paper_figures/archive" for root in (snakemake.folder, PROJECT))
    assert {path.name for path in rebuilt.iterdir()} == {path.name for path in shipped.iterdir()}
    for path in shipped.glob("*.csv"):
        pd.testing.assert_frame_equal(
            pd.read_csv(rebuilt / path.name), pd.read_csv(path), rtol=1e-5
        )
    own = run_srpl("report", "calibration", cwd=snakemake.folder)
    assert "PARTIAL: 0 of 10 runs" in own.stdout


def test_archiving_copies_once_and_refuses_uncommitted_code(tmp_path):
    runs, name = tmp_path / "runs", resolve("Island", "DQN").name
    shutil.copytree(ARCHIVE / name, runs / name)
    assert archive_runs(runs, tmp_path / "a") == [name] and archive_runs(runs, tmp_path / "a") == []
    assert StoredRun.open(tmp_path / "a" / name).weights()["probe.visits"].any()
    record = json.loads((runs / name / "run.json").read_text())
    (runs / name / "run.json").write_text(json.dumps(record | {"commit": "abc-dirty"}))
    with pytest.raises(UserError, match="uncommitted"):
        archive_runs(runs, tmp_path / "b")
    assert not (tmp_path / "b").exists()


def test_retraining_confirms_a_run_and_exposes_an_edited_one(tmp_path):
    train(
        resolve(
            "Hopper", "CPO", changes={"steps": 3000, "steps_per_epoch": 1000, "environments": 1}
        ),
        tmp_path,
    )
    same = run_srpl("retrain", tmp_path, "--steps=2k")
    assert same.returncode == 0 and "Identical: all 2 rows" in same.stdout
    log, record = tmp_path / "progress.csv", json.loads((tmp_path / "run.json").read_text())
    log.write_text(log.read_text().replace("\n3000,", "\n3000,9"))
    record["sha256"]["progress.csv"] = sha256(log)
    (tmp_path / "run.json").write_text(json.dumps(record))
    edited = run_srpl("retrain", tmp_path)
    assert edited.returncode == 1 and "Different" in edited.stdout
    for cpu, is_exact_at_its_commit in ((record["cpu"], True), ("another", False)):
        (tmp_path / "run.json").write_text(json.dumps(record | {"cpu": cpu, "commit": "abc123"}))
        advice = run_srpl("retrain", tmp_path).stdout
        assert ("git checkout abc123" in advice) == is_exact_at_its_commit
        assert ("another CPU type" in advice) != is_exact_at_its_commit
