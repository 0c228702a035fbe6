import numpy as np
import pytest

from srpl.agents.on_policy.agent import OnPolicyAgent
from srpl.core.arrays import restore
from srpl.core.errors import UserError
from srpl.envs.base import Observation
from srpl.runs.resolve import resolve
from srpl.runs.stored import StoredRun
from srpl.training.train import train

TINY = {"steps": 3000, "steps_per_epoch": 1000, "environments": 1, "s2c.batch_size": 64}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    train(resolve("PointButton1", "CPO", True, changes=TINY), folder)
    return StoredRun.open(folder)


def transferred(source, folder, **changes):
    changes = TINY | {"transfer.source": str(source.folder)} | changes
    if changes.get("transfer.s2c") == "frozen":
        del changes["s2c.batch_size"]
    train(resolve("PointGoal1", "CPO", True, changes=changes), folder)
    return StoredRun.open(folder)


def s2c_output(run):
    agent = OnPolicyAgent(run.settings)
    restore(agent.acting_weights, run.weights())
    inputs = np.empty((1, 128), np.float32)
    agent.rollout.encode(Observation(np.linspace(0, 1, 108)[None]), inputs, learn=False)
    return inputs[0, 108:]


@pytest.mark.parametrize("policy", [False, True])
def test_a_frozen_model_gives_the_same_output_after_transfer(source, tmp_path, policy):
    run = transferred(source, tmp_path, **{"transfer.s2c": "frozen", "transfer.policy": policy})
    np.testing.assert_array_equal(s2c_output(run), s2c_output(source))
    before, after = source.weights(), run.weights()
    assert after["normaliser.count"] == (1 + policy) * before["normaliser.count"]
    assert (
        np.corrcoef(before["policy.parameters"], after["policy.parameters"])[0, 1] > 0.9
    ) == policy


def test_a_fine_tuned_model_starts_from_its_source_and_moves(source, tmp_path):
    run = transferred(source, tmp_path, **{"transfer.s2c": "fine-tuned"})
    assert (
        0
        < np.abs(run.weights()["s2c.parameters"] - source.weights()["s2c.parameters"]).max()
        < 1e-3
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"transfer.s2c": "frozen", "s2c.horizon": 40}, "its s2c.horizon is 80, not 40"),
        ({"transfer.policy": True, "transfer.source": "nowhere"}, "holds no complete run"),
        ({}, "needs both"),
    ],
)
def test_a_source_that_does_not_fit_is_refused_before_any_work(source, tmp_path, changes, message):
    with pytest.raises(UserError, match=message):
        transferred(source, tmp_path / "run", **changes)
    assert not (tmp_path / "run").exists()
