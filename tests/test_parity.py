"""The parity checks pass on the shipped recordings, and each fails when a fault is planted."""

import mujoco
import numpy as np
import pandas as pd
import pytest
from conftest import run_srpl, set_arguments
from typer.testing import CliRunner

from srpl.agents.budget import SafetyBudget
from srpl.agents.off_policy import cvpo
from srpl.agents.on_policy import cpo, crpo, learner, pid, ppo, trust_region
from srpl.cli.main import app
from srpl.core.errors import UserError
from srpl.envs import locomotion
from srpl.envs.adroit import task as adroit
from srpl.envs.driving import task as driving
from srpl.envs.point import arena, camera, scene, world
from srpl.envs.point import task as point
from srpl.nets import architecture
from srpl.nets.fitting import Fitter
from srpl.nets.normaliser import Normaliser
from srpl.nets.surrogate import SurrogateFitter
from srpl.parity.checks import episodes
from srpl.parity.recordings import FIXTURES, RECORDINGS, load
from srpl.parity.run import check, record_in_reference
from srpl.reference.environment import DEFAULT_PYTHON
from srpl.runs.stored import StoredRun

SHIPPED = {
    recording.name: recording for recording in RECORDINGS if recording.small and recording.stored
}


@pytest.fixture(autouse=True)
def fewer_episodes(monkeypatch):
    monkeypatch.setattr(
        episodes, "EPISODES", {k: min(n, 100) for k, n in episodes.EPISODES.items()}
    )


def failures(name):
    return (finding.quantity for finding in check(SHIPPED[name]) if not finding.passed)


@pytest.mark.parametrize("name", SHIPPED)
def test_our_engine_agrees_with_the_reference(name):
    assert list(failures(name)) == []


def test_recordings_meet_every_cpo_case_and_line_search_outcome():
    recorded = [load(path) for path in FIXTURES.glob("learner-updates-CPO*")]
    assert set(np.concatenate([r["cpo_case"] for r in recorded])) == {0, 1, 2, 3, 4}
    assert set(np.concatenate([r["accepted_step"] for r in recorded]).clip(0, 2)) == {0, 1, 2}


def wrapped(owner, name, around):
    """A fault that passes calls of `owner.name` through `around(original, *arguments)`."""
    original = getattr(owner, name)
    return owner, name, lambda *arguments, **options: around(original, *arguments, **options)


def altered(owner, name, alter):
    """A fault that changes in place what `owner.name` returns."""

    def around(original, *arguments, **options):
        result = original(*arguments, **options)
        alter(result)
        return result

    return wrapped(owner, name, around)


def summed_kl(curvature, region, vector):
    return 2 * curvature(region, vector) - region.settings.damping * vector


def no_time_limit_bootstrap(estimate, batch, *rest):
    return estimate(batch._replace(terminated=batch.path_ends), *rest)


def frozen_after_a_while(normalise, normaliser, values, learn=True):
    return normalise(normaliser, values, normaliser.count[0] < 500)


def undiscounted_budget(spend, budget, costs, rewards):
    rewards = spend(budget, costs, rewards)
    budget.remaining *= 0.999
    return rewards


def newer_weld(model):
    model.body_invweight0[2:, 1] *= 150


def newer_margins(model):
    model.geom_margin *= 2
    model.pair_margin *= 2


def newer_collisions(model):
    model.opt.disableflags &= ~int(
        mujoco.mjtDisableBit.mjDSBL_NATIVECCD | mujoco.mjtDisableBit.mjDSBL_MULTICCD
    )


def never_stops_the_critics(improve, rule, *arguments):
    log, rule.passes_taken = improve(rule, *arguments), None
    return log


def narrower_view(rays):
    rays["y"] *= 0.9


def drop_penalty(step):
    step.rewards[:] -= 5 * (step.observations[:, 26] < 0.075)


def goals_cost(step):
    step.costs[:] += step.successes


def other_keepout(kind, radius):
    return arena, "KEEPOUTS", arena.KEEPOUTS | {kind: (radius, *arena.KEEPOUTS[kind][1:])}


def harmless_vases(worlds):
    worlds["vases_cost"] = False


def weaker_steering(step, task, actions):
    return step(task, actions * [1, 0.01])


FAULTS = {
    "summed KL": (
        "learner-updates-CPO",
        "actor",
        wrapped(trust_region.TrustRegion, "_curvature", summed_kl),
    ),
    "no time-limit bootstrap": (
        "learner-updates-CRPO",
        "advantages",
        wrapped(learner, "gae", no_time_limit_bootstrap),
    ),
    "textbook dual step": (
        "learner-updates-CPO",
        "actor",
        (cpo, "omnisafe_dual", cpo.textbook_dual),
    ),
    "no flat-cost case": (
        "learner-updates-CPO-no-cost",
        "cpo_case",
        (cpo, "FLAT_COST_GRADIENT", 0),
    ),
    "no line search": (
        "learner-updates-CRPO-backtracking",
        "accepted_step",
        wrapped(trust_region.TrustRegion, "_compare", lambda compare, region: (lambda _: 1, 0)),
    ),
    "no CRPO tolerance": (
        "learner-updates-CRPO",
        "actor",
        wrapped(
            crpo.CRPO,
            "update",
            lambda update, rule, region, a, cost: update(rule, region, a, 1.2 * cost),
        ),
    ),
    "unclipped critic": (
        "learner-updates-TRPO-PID",
        "critics",
        (architecture, "Fitter", lambda *arguments, l2, **_: Fitter(*arguments, l2=l2)),
    ),
    "PID without memory": (
        "learner-updates-long-PID",
        "multiplier",
        wrapped(
            pid.TRPOPID,
            "next_multiplier",
            lambda step, rule, cost: step(pid.TRPOPID(rule.settings), cost),
        ),
    ),
    "PPO's critics go on after the actor stops": (
        "learner-updates-PPO",
        "critics",
        wrapped(ppo.PPO, "improve", never_stops_the_critics),
    ),
    "PPO's rate stays": (
        "learner-updates-PPO-Lag",
        "actor",
        wrapped(SurrogateFitter, "fit", lambda fit, *arguments: fit(*arguments[:-1], 3e-4)),
    ),
    "undiscounted budget": (
        "learner-updates-long-Saute",
        "inputs",
        wrapped(SafetyBudget, "spend", undiscounted_budget),
    ),
    "frozen normaliser": (
        "learner-updates-long-PID",
        "inputs",
        wrapped(Normaliser, "__call__", frozen_after_a_while),
    ),
    "newer weld": (
        "point-steps-PointButton1",
        "contact steps",
        altered(scene, "compile_model", newer_weld),
    ),
    "goals cost": (
        "point-steps-PointGoal1",
        "unequal",
        altered(point.PointTask, "step", goals_cost),
    ),
    "wider keep-out": ("point-layouts-PointGoal1", "layouts", other_keepout("hazard", 0.22)),
    "narrower keep-out": (
        "point-layouts-PointButton1",
        "layouts",
        other_keepout("gremlin", 0.35),
    ),
    "wider vases' keep-out": ("point-layouts-PointGoal2", "layouts", other_keepout("vase", 0.18)),
    "harmless vases": (
        "episodes-PointGoal2",
        "cost",
        altered(world, "empty_worlds", harmless_vases),
    ),
    "weak steering, goal": (
        "episodes-PointGoal1",
        "return",
        wrapped(point.PointTask, "step", weaker_steering),
    ),
    "weak steering, button": (
        "episodes-PointButton1",
        "return",
        wrapped(point.PointTask, "step", weaker_steering),
    ),
    "newer margins": (
        "adroit-steps-AdroitHandPen",
        "contact-free",
        altered(adroit, "load_model", newer_margins),
    ),
    "newer collisions": (
        "adroit-steps-AdroitHandPen",
        "contact steps",
        altered(adroit, "load_model", newer_collisions),
    ),
    "drop penalty": (
        "episodes-AdroitHandPen",
        "return",
        altered(adroit.AdroitHandPen, "step", drop_penalty),
    ),
    "no M-step constraint": ("cvpo-updates-CVPO", "policy", (cvpo, "M_DUAL_MAX", 0.0)),
    "narrower view": (
        "camera-images-PointGoal1",
        "colour",
        altered(camera, "_rays", narrower_view),
    ),
    "Ant's newer margins": (
        "locomotion-steps-Ant",
        "90th",
        altered(locomotion, "load_model", newer_margins),
    ),
    "Hopper's newer margins": (
        "locomotion-steps-Hopper",
        "90th",
        altered(locomotion, "load_model", newer_margins),
    ),
    "arrival costs": (
        "driving-traces-SafeMetaDrive",
        "unequal",
        altered(driving.SafeMetaDrive, "step", goals_cost),
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_caught(fault, monkeypatch):
    name, quantity, patch = FAULTS[fault]
    camera.Camera(depth=False)  # first, so that no fault reaches the rays that it caches
    # A fault is harder to see in few episodes.
    monkeypatch.setattr(episodes, "EPISODES", dict.fromkeys(episodes.EPISODES, 20))
    monkeypatch.setattr(*patch)
    assert any(quantity in failure for failure in failures(name))


def printed_by(*arguments):
    """In this process, which has already loaded the compiled code."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_the_command_prints_a_table():
    assert "actor's change" in printed_by("parity", "updates-SauteRL")
    with pytest.raises(UserError, match="no check has"):
        printed_by("parity", "nonsense")


@pytest.mark.skipif(not DEFAULT_PYTHON.exists(), reason="needs `make reference`")
@pytest.mark.parametrize(
    ("env", "algo", "episode", "changes"),
    [
        ("PointButton2", "SR-SauteRL", 1000, {"gremlins": 1, "hazards": 1}),
        ("AdroitHandPen", "TRPO-PID", 200, {}),
        ("SafeMetaDrive", "SR-CPO", 1500, {}),
        ("PointGoal1", "SR-CVPO", 1000, {"replay.updates_per_step": 0.01}),
    ],
)
def test_reference_engine_writes_the_same_run_folder(tmp_path, env, algo, episode, changes):
    sizes = set_arguments(
        changes | {"steps": 2 * episode, "steps_per_epoch": episode, "environments": 1}
    )
    result = run_srpl(
        "train", "--env", env, "--algo", algo, "--engine=reference", *sizes, "--out", tmp_path
    )
    assert result.returncode == 0, result.stderr
    assert StoredRun.open(tmp_path).record["packages"]["omnisafe"] == "0.5.0"
    assert pd.read_csv(tmp_path / "progress.csv").steps.tolist() == [episode, 2 * episode]
    assert "return" in printed_by("evaluate", tmp_path, "--episodes=2").lower()


@pytest.mark.skipif(not DEFAULT_PYTHON.exists(), reason="needs `make reference`")
@pytest.mark.parametrize(
    "recording",
    {
        r.function: r
        for r in reversed(SHIPPED.values())
        if r.renewable and "episodes" not in r.function
    }.values(),
    ids=lambda recording: recording.name,
)
def test_each_kind_of_recording_can_be_made_afresh(tmp_path, recording):
    record_in_reference(recording, tmp_path, full=False)
    assert all(finding.passed for finding in check(recording, tmp_path))
