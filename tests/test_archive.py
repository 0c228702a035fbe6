# ruff: noqa: F811
import json
import shutil

import numpy as np
import pandas as pd
from conftest import PROJECT, run_srpl
from in_process import cli  # noqa: F401

from srpl.paper.request import Request
from srpl.paper.targets import TARGETS
from srpl.pipeline.archive import FIRST_EXPLORATION_SEED, archive_runs
from srpl.runs.folder import RunFolder
from srpl.runs.resolve import resolve
from srpl.runs.store import RunStore
from srpl.runs.stored import SHIPPED, sha256

ARCHIVE = PROJECT / "results/archive"


def test_every_shipped_run_opens_matches_its_checksum_and_belongs_to_a_target():
    listed = dict(line.split()[::-1] for line in (ARCHIVE / "SHA256SUMS").read_text().splitlines())
    assert listed == {
        str(path.relative_to(ARCHIVE)): sha256(path) for path in ARCHIVE.glob("*/*/*/*")
    }
    planned = {run.name: run for target in TARGETS.values() for run in Request().runs(target)}
    for entry in RunStore([ARCHIVE]).entries():
        settings = entry.open().settings
        assert settings.name == entry.name
        assert settings.seed >= FIRST_EXPLORATION_SEED or settings == planned[entry.name]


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
    assert "PARTIAL: 0 of 15 runs" in own.stdout


def own_run(root, settings, commit="a" * 40):
    """A run that takes no time: only its folder matters here."""
    folder = RunFolder(root / "results/runs" / settings.name, settings)
    with folder.claimed():
        folder.resume(dict, {"commit": commit, "cpu": "any", "blas": [], "packages": {}})
        folder.log({"steps": 1, "episode_return": settings.seed})
        folder.finish({"w": np.ones(1)}, {"seconds": 1}, {"episodes": 2} if settings.srpl else None)
    return folder


def test_archiving_adds_to_the_shipped_runs_and_gives_a_reason_for_each_that_it_leaves(
    cli, tmp_path
):
    wanted = [
        resolve("Island", "DQN", seed=77),
        resolve("PointGoal1", "CPO", True, 77),
        resolve("PointGoal1", "CRPO", seed=77, changes={"crpo.tolerance": 0}),
        resolve("PointButton1", "SauteRL", seed=77, changes={"saute.unsafe_reward": -0.2}),
        resolve("PointGoal1", "CPO", True, 999, {"s2c.horizon": 20, "steps": "2M"}),
    ]
    for settings in wanted:
        own_run(tmp_path, settings)
    diverged = resolve("PointGoal1", "CPO", seed=78)
    with (folder := RunFolder(tmp_path / "results/runs" / diverged.name, diverged)).claimed():
        folder.resume(dict, {"commit": "a" * 40, "cpu": "any", "blas": [], "packages": {}})
        folder.note_divergence("NaN in epoch 3")
    unwanted = own_run(tmp_path, resolve("Hopper", "CPO", changes={"gamma": 0.5})).path
    dirty = own_run(tmp_path, resolve("PointGoal1", "CPO", seed=79), "abc-dirty").path
    (tmp_path / "results/runs/Ant/CPO/seed0-0").mkdir(parents=True)

    first = cli("archive", status=1)
    assert "Added 6 run(s)" in first
    assert f"{unwanted.name}: no target has these settings" in first
    assert f"{dirty.name}: it was trained from uncommitted code" in first
    assert "seed0-0: it has not ended" in first
    store = RunStore([SHIPPED, tmp_path / "results/archive"])
    assert len(store.entries()) == len(list(SHIPPED.glob("*/*/*"))) + 6
    assert store.open(diverged).reason == "NaN in epoch 3"
    assert store.open(wanted[0]).weights()["w"] == 1 and not store.open(wanted[1]).has_weights
    assert store.open(wanted[1]).diagnostics() == {"episodes": 2}

    assert "Added 0 run(s) to results/archive; 6 already" in cli("archive", status=1)
    assert "Added 1 run(s)" in cli(f"archive {unwanted.relative_to(tmp_path)}")


def test_an_archived_run_is_never_replaced_but_gains_later_measurements(tmp_path):
    settings, archive = resolve("PointGoal1", "CPO", seed=77), tmp_path / "results/archive"
    folder = own_run(tmp_path, settings).path

    def archived():
        return next(archive_runs([folder], archive, any_settings=False))[1:]

    assert archived() == ("added", "")
    played = {"mean": {"episode_return": 1, "episode_cost": 2}}
    (folder / "evaluation.json").write_text(json.dumps(played))
    assert archived() == ("completed", "with evaluation.json")
    assert RunStore([archive]).open(settings).evaluation() == played

    record = json.loads((folder / "run.json").read_text())
    record["sha256"]["weights.npz"] = "other"
    (folder / "run.json").write_text(json.dumps(record))
    action, reason = archived()
    assert action == "skipped" and "holds another result" in reason
