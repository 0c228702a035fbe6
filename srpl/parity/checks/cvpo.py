"""Our CVPO updates from FSRL's weights, on its replay, rows and sampled actions."""

from collections.abc import Iterator
from itertools import chain
from types import SimpleNamespace
from typing import Any

import numpy as np

from srpl.agents.batch import Batch
from srpl.agents.off_policy.cvpo import CVPO
from srpl.agents.off_policy.transitions import Transitions, n_step_transitions
from srpl.core.arrays import Arrays, restore
from srpl.core.stopwatch import Stopwatch
from srpl.parity.checks.finding import Finding, largest_gap, relative_gap
from srpl.parity.checks.scenarios import cvpo_scenario


def updates(name: str, recorded: Arrays) -> Iterator[Finding]:
    settings = cvpo_scenario(bool(recorded["full"]))
    assert settings.replay
    one_environment = (
        recorded[key][:, None] for key in ("obs", "act", "rew", "cost", "terminated", "done")
    )
    batch = Batch._make([*one_environment, recorded["obs_next"][recorded["done"]]])
    replay = n_step_transitions(batch, settings.gamma, settings.replay.n_step)
    rule = CVPO(replay.inputs.shape[1], replay.actions.shape[1], settings, Stopwatch())
    restore(rule.weights, {key: recorded[key][0] for key in rule.weights()})
    for signal in ("reward_q", "cost_q"):
        rule.arrays()[f"{signal}.target.parameters"][:] = recorded[f"{signal}.parameters"][0]

    noises = chain.from_iterable(
        zip(recorded["target_noise"], recorded["action_noise"], strict=True)
    )
    rng: Any = SimpleNamespace(standard_normal=lambda shape, dtype: next(noises))
    rows, gaps = iter(recorded["rows"]), []
    for epoch, steps in enumerate(np.diff(recorded["steps"], prepend=0)):
        chosen = [next(rows) for _ in range(round(settings.replay.updates_per_step * steps))]
        samples = (Transitions._make(column[indices] for column in replay) for indices in chosen)
        log = rule.update(batch, samples, 0.0, rng)
        duals = [
            largest_gap(log[key], recorded[key][epoch]) for key in ("temperature", "multiplier")
        ]
        changes = [
            relative_gap(ours - recorded[key][0], recorded[key][epoch + 1] - recorded[key][0])
            for key, ours in rule.weights().items()
        ]
        gaps.append([max(duals), *changes])
    label = f"after {len(recorded['rows'])} updates"
    quantities = (
        "η and λ",
        "policy's change (relative)",
        "Q_r's change (relative)",
        "Q_c's change (relative)",
    )
    for quantity, gap in zip(quantities, np.max(gaps, axis=0), strict=True):
        yield Finding(f"{label}: {quantity}", gap, 1e-3)
