import pytest

from srpl.agents.registry import ALGORITHMS
from srpl.config.origins import Origin
from srpl.config.schema import flatten
from srpl.config.values import show
from srpl.core.errors import UserError
from srpl.paper.sweep import Sweep
from srpl.runs.resolve import adjustable, changes_from_paper, effective, from_flat, origins, resolve


@pytest.mark.parametrize("typed", ["1e6", "1M", "1000k", "1_000_000", "1,000,000", " 1.0m", 1e6])
def test_counts_mean_what_they_say(typed):
    assert resolve("PointGoal1", "CPO", changes={"steps": typed}).steps == 10**6


def test_names_and_values_in_any_case_and_omnisafes_spellings():
    typed = {
        "LIDAR": "Separate",
        "Cost-Limit": "2.5e1",
        "normalise_costs": "False",
        "hidden_sizes": "[64, 64]",
    }
    clean = {"lidar": "separate", "cost_limit": 25}
    assert resolve("SafetyPointGoal1-v0", "trpopid", changes=typed) == resolve(
        "PointGoal1", "TRPO-PID", changes=clean
    )
    assert [resolve("pointgoal1", name).algo for name in ("TRPOSaute", "oncrpo")] == [
        "SauteRL",
        "CRPO",
    ]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"cost_limt": 1}, "did you mean cost_limit"),
        ({"target_kl": 1}, "did you mean trust_region.target_kl"),
        ({"cost_limit": "nan"}, "finite"),
        ({"cost_limit": "0,5"}, "cost_limit=0,5 is not valid"),
        ({"steps": "1.5"}, "steps=1.5 is not valid"),
        ({"pid.kp": 1}, "does not apply to CPO"),
        ({"s2c.horizon": 8}, "without --srpl"),
        ({"environments": 40}, "too few to finish an episode"),
        ({"environments": 7}, "does not divide"),
        ({"engine": "reference", "cpo.dual_step": "textbook"}, "cannot change cpo.dual_step"),
    ],
)
def test_bad_settings_are_refused_by_name(changes, message):
    with pytest.raises(UserError, match=message):
        resolve("PointGoal1", "CPO", changes=changes)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"s2c.replay": "all", "s2c.replay_size": 10}, "s2c.replay=all"),
        ({"s2c.variant": "placebo", "s2c.learning_rate": 1}, "s2c.learn=false"),
        ({"transfer.source": "a", "transfer.s2c": "frozen", "s2c.warm_up": 1}, "transfer.s2c"),
        ({"recipe": "authors", "s2c.safe_weight": 0.5}, "s2c.far_states=first"),
        ({"sensor": "rgb", "lidar": "separate"}, "sensor=rgb"),
        ({"normalise_observations": False, "loop.normaliser": "unclipped"}, "normalise_obs"),
    ],
)
def test_a_setting_that_another_overrules_is_refused_or_left_to_other_runs(changes, cause):
    *own, (key, value) = changes.items()
    with pytest.raises(UserError, match=f"{key} does not apply with {cause}"):
        resolve("PointGoal1", "CPO", True, changes=changes)
    assert effective("PointGoal1", "CPO", True, {key: value, "gamma": 0}, dict(own)) == {"gamma": 0}


def test_a_replay_size_bounds_any_variant_unless_a_series_is_named_for_its_replay():
    variant, size = {"s2c.variant": "on-policy"}, {"s2c.replay_size": 10}
    s2c = resolve("PointGoal1", "CPO", True, changes=variant | size).s2c
    assert s2c.replay_capacity(epoch_steps=500) == 10
    assert effective("PointGoal1", "CPO", True, size, variant) == {}


def test_a_sweep_does_not_vary_what_a_series_would_ignore(tmp_path):
    (tmp_path / "s.yaml").write_text(
        "{envs: PointGoal1, algos: SR-CPO,"
        " vary: {s2c.variant: [paper, placebo], s2c.batch_size: [8, 9]}}"
    )
    assert [series.label for series in Sweep(tmp_path / "s.yaml").target.series] == [
        "SR-CPO, s2c.variant=paper, s2c.batch_size=8",
        "SR-CPO, s2c.variant=paper, s2c.batch_size=9",
        "SR-CPO, s2c.variant=placebo",
    ]


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_every_count_has_a_bound(algo):
    cell = "Island" if ALGORITHMS[algo].discrete else "PointGoal1", algo, True
    values = flatten(resolve(*cell))
    for key in [key for key in adjustable(*cell) if type(values.get(key)) is int]:
        with pytest.raises(UserError, match=f"{key}=1e18 is not valid"):
            resolve(*cell, changes={key: "1e18"})


def test_settings_know_their_origin():
    found = origins(resolve("SafeMetaDrive", "CRPO", True, changes={"gamma": 0.9, "cost_limit": 1}))
    keys = "cost_limit", "hidden_sizes", "critic.passes", "crpo.tolerance", "gamma"
    assert [found[key] for key in keys] == list(Origin)


def test_settings_survive_storage_and_the_command_line():
    changes = {"steps_per_epoch": 7000, "hidden_sizes": (8,), "s2c.learning_rate": 1e-7}
    settings = resolve("SafeMetaDrive", "SauteRL", True, 3, changes)
    typed = {key: show(value) for key, value in changes_from_paper(settings).items()}
    assert (
        from_flat(flatten(settings))
        == settings
        == resolve("SafeMetaDrive", "SauteRL", True, 3, typed)
    )


def test_run_names_are_stable_and_follow_every_setting():
    assert resolve("PointGoal1", "CPO", True, changes={"steps": 40_000}).name.endswith("14be8eb5ef")
    assert resolve("AdroitHandPen", "SauteRL", changes={"steps": 40_000}).name.endswith(
        "0308b76dc3"
    )
    variants = [{}, {"steps": "1M"}, {"cost_limit": 9}, {"critic.l2": 0}, {"engine": "reference"}]
    assert len({resolve("PointGoal1", "CPO", changes=c).name for c in variants}) == len(variants)


def test_random_streams_differ_between_cells_but_not_with_length():
    cells = [("CPO", False, 0), ("CPO", True, 0), ("CPO", False, 1), ("CRPO", False, 0)]
    draws = [resolve("PointGoal1", *cell).rng("task").random() for cell in cells]
    assert len(set(draws)) == 4
    assert resolve("PointGoal1", "CPO", changes={"steps": "1M"}).rng("task").random() == draws[0]
