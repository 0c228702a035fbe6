"""A plugin's features, labels and options, as its author meets them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import PROJECT
from in_process import cli, edit  # noqa: F401

import srpl
from srpl.core.arrays import restore
from srpl.core.errors import UserError
from srpl.paper.request import Request
from srpl.runs.resolve import changes_from_paper, resolve
from srpl.runs.stored import StoredRun
from srpl.training.train import build_agent

PLUGIN = """
import numpy as np, srpl
from ledge import Ledge
from srpl.agents.on_policy.ppo import PPOLag

class Paying(Ledge):
    def __init__(self, pay):
        self.pay = pay
    def step(self, action):
        observation, _, *rest = super().step(action)
        return observation, self.pay, *rest

class Counter(srpl.FeatureSource):
    size = 2
    def __init__(self, observation_size, rng, scales, on):
        self.scales, self.steps = np.array(scales) * on, np.zeros(())
    def __call__(self, inputs):
        return inputs * self.scales
    def add_episode(self, inputs, features, costs):
        self.steps += len(costs)
    def take_statistics(self):
        return {"steps": self.steps}
    def weights(self):
        return {"steps": self.steps}

class Shifted(PPOLag):
    def __init__(self, settings, shift):
        super().__init__(settings)
        self.shift = shift
    def objective(self, samples):
        return super().objective(samples)[0], {"shift": self.shift}

def cycle(costs, s2c, period):
    return np.arange(len(costs)) % period

short = {"steps_per_epoch": 500, "steps": 1000}
srpl.register_task("Paying", Paying, 50, 2, short, options={"pay": 1.0})
srpl.register_algorithm("Shifted", Shifted, {"critic.passes": 2}, {"shift": 1})
srpl.register_features("Counter", Counter, {"scales": [1, 0.5], "on": True})
srpl.register_labels("cycle", cycle, lambda s2c, period: period, {"period": srpl.Option(2, ge=2)})
"""
TRAIN = "--plugin mine.py train --env Paying --out a --algo"
EVERYTHING = f"{TRAIN} SR-Shifted --set features=counter --set s2c.labels=cycle"


@pytest.fixture
def mine(cli):  # noqa: F811
    Path("mine.py").write_text(PLUGIN)
    cli("--plugin mine.py settings --env Paying --algo CPO")  # and it stays loaded
    return cli


def refusal(run, command):
    with pytest.raises(UserError) as caught:
        run(command)
    return str(caught.value)


def counter(**changes):
    return resolve("Paying", "CPO", changes={"features": "counter", **changes})


def test_each_kind_of_plugin_gets_its_options(mine):
    options = ["Paying.pay=3", "shifted.shift=2k", "cycle.period=5", "counter.scales=2,-4"]
    mine(f"{EVERYTHING} --set {' --set '.join(options)}")
    last = pd.read_csv("a/progress.csv").iloc[-1]
    assert (last.episode_return, last["shift"], last.features_steps) == (150, 2000, 1000)
    assert last.s2c_frequency_loss == pytest.approx(np.log(5), abs=1e-4)
    assert last.passes <= 2 and "features" in StoredRun.open(Path("a")).diagnostics()["sources"]
    agent = build_agent(StoredRun.open(Path("a")).settings)
    rows = agent.rollout.collect(agent.learner.policy.behaviour(), 0).inputs
    np.testing.assert_allclose(rows[..., 6:], rows[..., :1] * [2, -4], rtol=1e-6)
    assert "350.000" in mine("--plugin mine.py evaluate a --episodes 2 --set paying.pay=7")


def test_a_run_reads_the_same_without_its_plugin_and_under_an_edited_one(mine):
    mine(f"{EVERYTHING} --set counter.scales=2,4")
    name, table = StoredRun.open(Path("a")).settings.name, srpl.load_runs("a")
    assert json.loads(Path("a/run.json").read_text())["settings"]["cycle.period"] == 2
    assert "already complete" in mine(f"{EVERYTHING} --set counter.scales=2,4")

    assert "--plugin FILE" in refusal(mine, "evaluate a --allow-edited")
    assert StoredRun.open(Path("a")).settings.name == name
    pd.testing.assert_frame_equal(srpl.load_runs("a"), table)

    edit("mine.py", "Option(2, ge=2)", "Option(3, ge=3)")
    assert "--allow-edited" in refusal(mine, "--plugin mine.py evaluate a")
    assert StoredRun.open(Path("a")).settings.name == name


def test_features_on_our_task_are_not_played_without_their_plugin(mine):
    short = "--set environments=1 --set steps_per_epoch=1000 --steps 1000"
    edit("mine.py", "inputs * self.scales", "inputs[:, :2] * self.scales")
    mine(f"--plugin mine.py train --env Hopper --algo CPO --set features=counter {short} --out a")
    assert "--plugin FILE" in refusal(mine, "evaluate a --allow-edited")


def test_options_name_and_seed_runs_as_our_settings_do(mine):
    plain, same, other = counter(), counter(**{"Counter.On": "TRUE"}), counter(**{"counter.on": 0})
    assert plain.name == same.name != other.name
    assert plain.rng("task").random() != other.rng("task").random()
    assert changes_from_paper(other) == {"features": "counter", "counter.on": False}
    assert "counter.on" not in mine("--plugin mine.py settings --env Paying --algo CPO")

    draw = plain.rng("task").random()
    edit("mine.py", '"on": True', '"on": True, "added": "text"')
    listed = mine("--plugin mine.py settings --env Paying --algo CPO --set features=counter")
    assert "counter.added" in listed
    assert counter().name != plain.name and counter().rng("task").random() == draw


def test_a_sweep_varies_an_option_only_where_its_code_is_used(mine):
    Path("s.yaml").write_text(
        "{envs: Paying, algos: CPO, set: {cycle.period: 3, s2c.labels: cycle}, "
        "vary: {features: [none, counter], counter.scales: [[1, 2], [3, 4]]}}"
    )
    request = Request([("sweep", "s.yaml"), ("counter.on", "false")])
    runs = [request.run(series) for series in request.find_targets("sweep")[0].series]
    assert [run.options_of("features", run.features) for run in runs] == 2 * [
        {},
        {"scales": (1, 2), "on": False},
        {"scales": (3, 4), "on": False},
    ]
    assert [run.s2c.label_options for run in runs if run.s2c] == 3 * [{"period": 3}]


def test_a_transferred_policy_brings_its_features(mine):
    mine(f"{TRAIN} CPO --set features=counter")
    again = f"{TRAIN.replace('out a', 'out b')} CPO --set transfer.source=a --set transfer.policy=1"
    assert "features is counter" in refusal(mine, again)
    assert "counter.on" in refusal(mine, f"{again} --set features=counter --set counter.on=no")
    mine(f"{again} --set features=counter")
    assert pd.read_csv("b/progress.csv").features_steps.tolist() == [1500, 2000]


def test_a_wrapper_takes_a_plugins_labels(mine):
    from ledge import Ledge

    assert srpl.SRPLWrapper(Ledge(), labels="cycle").reset()[0].shape == (3,)


@pytest.mark.parametrize(
    ("algo", "changes", "message"),
    [
        ("CPO", {"features": "countr"}, "choose from none, counter"),
        ("CPO", {"counter.on": 1}, "without features=counter"),
        ("CPO", {"cycle.period": 3}, "without --srpl and s2c.labels=cycle"),
        ("CPO", {"shifted.shift": 3}, "does not apply to CPO"),
        ("CPO", {"paying.pay": "nan"}, "paying.pay=nan is not valid"),
        ("CPO", {"features": "counter", "counter.scales": "1,x"}, "scales=1,x is not valid"),
        ("CVPO", {"features": "counter"}, "is for the on-policy algorithms"),
        ("SR-CPO", {"s2c.labels": "cycle", "cycle.period": 1}, "greater than or equal to 2"),
        ("SR-CPO", {"s2c.labels": "cycle", "s2c.far_states": "first"}, "does not apply"),
    ],
)
def test_bad_settings_are_refused_by_name(mine, algo, changes, message):
    with pytest.raises(UserError, match=message):
        resolve("Paying", algo.removeprefix("SR-"), algo.startswith("SR-"), changes=changes)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("size = 2", "pass", "needs a `size`"),
        ("size = 2", "size = 3", "shape (10, 2), not (10, 3)"),
        ("def weights", "def other", "`weights()` must return"),
        ("np.zeros(())", "0", "steps, which is no NumPy array"),
        ("% period", "% 3", "whole number from 0 to 1"),
        ("% period", "/ 100", "whole number from 0 to 1"),
        ("period: period", "period: 1", "need 2 to"),
        ('{"pay": 1.0}', '{"pay": None}', "paying.pay's default must be"),
        ("Option(2, ge=2)", "Option(1, ge=2)", "cycle.period=1 is not valid"),
        ('"Counter"', '"Critic"', "other settings are named critic"),
        ('"cycle"', '"Ahead"', "is taken"),
    ],
)
def test_a_plugins_mistakes_are_named(mine, old, new, message):
    edit("mine.py", old, new)
    assert message in refusal(mine, EVERYTHING)


def test_the_example_forecasts_cost_and_resumes_exactly(cli):  # noqa: F811
    example = Path(shutil.copy(PROJECT / "examples/forecast.py", "."))
    assert len(example.read_text().splitlines()) < 40
    cli("--plugin forecast.py --plugin ledge.py settings --env Ledge --algo CPO")
    settings = resolve("Ledge", "CPO", changes={"features": "forecast", "cost_limit": 20})
    agent, twin = build_agent(settings), build_agent(settings)
    for epoch in range(8):
        agent.train_epoch(epoch)
    restore(twin.arrays, agent.arrays())
    batch, same = (a.rollout.collect(a.learner.policy.behaviour(), 8) for a in (agent, twin))
    np.testing.assert_array_equal(batch.inputs, same.inputs)
    assert np.corrcoef(batch.inputs[..., -3].ravel(), batch.costs.ravel())[0, 1] > 0.7
