"""Runs that commit 9ee37dd stored open whole.

Its code and lock wrote format1_runs.zip: for each algorithm a small SR run, with its evaluation,
and a copy of the folder as a kill before the last checkpoint left it.
"""

from contextlib import closing
from zipfile import ZipFile

import numpy as np
import pytest
from conftest import PROJECT

import srpl
from srpl.runs.folder import RunFolder
from srpl.runs.stored import StoredRun
from srpl.training.backfill import diagnostics_of
from srpl.training.evaluate import Trial, evaluate
from srpl.training.train import build_agent, train


@pytest.fixture(params=["SauteRL", "TRPO-PID", "CVPO", "CSC", "DQN"])
def old(request, tmp_path):
    ZipFile(PROJECT / "tests/format1_runs.zip").extractall(tmp_path)
    return StoredRun.open(tmp_path / request.param / "complete")


def test_its_record_log_weights_and_evaluation_open(old):
    assert old.record["commit"].startswith("9ee37dd") and old.evaluation()["episodes"] == 2
    assert old.settings.name == (old.folder.parent / "name.txt").read_text()
    assert len(srpl.load_runs(old.folder)) == old.settings.epochs
    with closing(build_agent(old.settings)) as agent:
        shapes = {name: array.shape for name, array in agent.weights().items()}
    assert shapes == {name: array.shape for name, array in old.weights().items()}
    assert diagnostics_of(old, store=False)["sources"]["s2c"]["knows"]["loss"] > 0
    if old.settings.env == "Island":  # the one task whose episodes are the same on any CPU
        assert evaluate(old, Trial(2))["mean"] == old.evaluation()["mean"]


def test_its_checkpoint_is_restored_whole_and_trains_on(old):
    folder = old.folder.parent / "killed"
    with closing(build_agent(old.settings)) as agent, np.load(folder / "checkpoint.npz") as saved:
        RunFolder(folder, old.settings).resume(agent.arrays, {})
        live = agent.arrays()
        assert live.keys() == saved.keys() - {"log", "seconds"}
        for name, array in live.items():
            if name == "probe.s2c":  # computed anew from the weights, with this CPU's rounding
                np.testing.assert_allclose(array, saved[name], rtol=1e-5)
            else:
                np.testing.assert_array_equal(array, saved[name])
    assert train(old.settings, folder)
    resumed = StoredRun.open(folder)
    assert [sitting["from_epoch"] for sitting in resumed.sittings] == [0, old.settings.epochs - 1]
    theirs, ours = (srpl.load_runs(run.folder) for run in (old, resumed))
    assert ours[:-1].equals(theirs[:-1]) and len(ours) == len(theirs)
