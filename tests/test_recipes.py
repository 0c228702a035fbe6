"""`recipe=authors`. test_parity.py checks that the whole recipe replays each recording."""

from functools import cache

import numpy as np
import pytest

from srpl.agents.on_policy.agent import OnPolicyAgent
from srpl.config.origins import Origin
from srpl.config.recipes import presets_named_in
from srpl.config.s2c import S2CSettings
from srpl.config.schema import flatten
from srpl.config.settings import declarations
from srpl.core.arrays import restore
from srpl.core.errors import UserError
from srpl.parity.checks.authors import updates
from srpl.parity.recordings import FIXTURES, load
from srpl.runs.resolve import changes_from_paper, from_flat, origins, resolve
from srpl.s2c.diagnostics import knowledge
from srpl.training.evaluate import TOTALS, describe

AUTHORS = {"recipe": "authors"}
SWITCHES = sorted(presets_named_in(AUTHORS).keys() - {"s2c.variant"})
# The recordings' costs are all 0 or 1, no replay is full, and no search needs a 16th trial.
NOT_EXERCISED = {"s2c.unit_costs", "s2c.replay", "trust_region.search_steps"}


@cache
def recorded(name):
    return load(FIXTURES / f"authors-updates-{name}.npz")


def failures(name, changes):
    return [each.quantity for each in updates(name, recorded(name), changes) if not each.passed]


@pytest.mark.parametrize("key", [key for key in SWITCHES if key not in NOT_EXERCISED])
def test_without_any_one_switch_the_replay_fails(key):
    name = "CPO" if key == "loop.critic_clip" else "SR-CPO"  # only its gradients reach the clip
    assert failures(name, {key: declarations()[key].default})


@pytest.mark.parametrize("changes", [{"s2c.far_states": "first"}, {"s2c.replay_size": 100}])
def test_the_small_s2c_keeps_every_near_state_and_no_other(changes):
    assert "S2C's labels" in failures("SR-CPO-small", changes)


@pytest.mark.parametrize(
    ("variant", "said"),
    [("authors", "chance of a class other than 0"), ("authors-small", "No state came near")],
)
def test_an_evaluation_without_a_cost_says_what_was_measured(variant, said):
    episode = np.full((50, 10), 0.1), np.zeros(50)
    totals = dict.fromkeys(TOTALS, 0.0)
    result = {"episodes": 2, "actions": "sampled", "mean": totals, "standard_error": totals}
    result["s2c"] = knowledge(S2CSettings.with_changes(variant=variant), [episode])
    assert said in describe(result)


def test_a_recipe_stands_for_its_settings_and_yields_to_the_users():
    changes = AUTHORS | {"s2c.variant": "authors-small", "loop.critic_clip": "separate"}
    settings = resolve("AdroitHandPen", "TRPO-PID", True, 3, changes)
    assert changes_from_paper(settings) == changes and from_flat(flatten(settings)) == settings
    assert (settings.s2c.hidden_sizes, settings.s2c.schedule) == ((64, 64), "rounds")
    assert not settings.loop.last_cost and settings.trust_region.search_steps == 15
    found = origins(settings)
    assert found["s2c.affine"] == found["loop.normaliser"] == Origin.AUTHORS
    assert found["loop.critic_clip"] == Origin.USER and found["s2c.horizon"] == Origin.PAPER


@pytest.mark.parametrize(
    ("env", "algo", "changes", "message"),
    [
        ("PointGoal1", "CVPO", AUTHORS, "recipe=authors is for the on-policy algorithms"),
        ("PointGoal1", "PPO-Lag", AUTHORS, "recipe=authors needs a trust region"),
        ("Island", "DQN", AUTHORS, "DQN is value-based"),
        ("Island", "DQN", {"s2c.states": "after"}, "s2c.states=after is for the on-policy"),
        ("PointGoal1", "CSC", {"s2c.variant": "forks"}, r"side_units=12 \(under s2c.variant=forks"),
        ("PointGoal1", "CPO", AUTHORS | {"sensor": "rgb"}, "authors does not work with cameras"),
        ("PointGoal1", "CPO", {"sensor": "rgb", "s2c.affine": "true"}, "affine=true does not"),
        ("PointGoal1", "CPO", AUTHORS | {"engine": "reference"}, "needs engine=fast"),
        ("Hopper", "CPO", AUTHORS, "vary in length; set loop.epoch_resets=true"),
        ("PointGoal1", "CPO", AUTHORS | {"steps_per_epoch": 15_000}, "a multiple of 10000"),
    ],
)
def test_what_has_no_counterpart_is_refused(env, algo, changes, message):
    with pytest.raises(UserError, match=message):
        resolve(env, algo, True, changes=changes)


@pytest.mark.parametrize(
    ("algo", "changes"),
    [
        ("CPO", AUTHORS),
        ("SauteRL", AUTHORS),
        ("CRPO", {"s2c.standardise": True, "s2c.warm_up": 3, "s2c.by_kind": True}),
    ],
)
def test_a_resumed_run_goes_on_as_if_never_stopped(algo, changes):
    small = {"environments": 2, "steps_per_epoch": 2000, "steps": 4000, "s2c.batch_size": 16}
    settings = resolve("PointGoal1", algo, True, changes=changes | small)
    whole, resumed = OnPolicyAgent(settings), OnPolicyAgent(settings)
    whole.train_epoch(0)
    restore(resumed.arrays, whole.arrays())
    assert resumed.train_epoch(1) == whole.train_epoch(1)
    np.testing.assert_equal(resumed.arrays(), whole.arrays())
