"""Results never change by more than rounding unless a version does, and with it the runs' names.

After raising a version or adding a component, `python tests/test_versions.py` records what is new.
Simulators are chaotic, so each task gets scripted actions, and the learners get a smooth task.
"""

import json
from contextlib import closing
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from srpl.agents.registry import ALGORITHMS
from srpl.config.recipes import VARIANTS
from srpl.envs.base import BatchedTask
from srpl.envs.registry import TASKS, TaskSpec, build_task
from srpl.runs.resolve import adjustable, resolve
from srpl.training.train import build_agent

RECORDED = Path(__file__).with_name("short_logs.json")
SMALL = {
    "steps": 1200, "steps_per_epoch": 400, "environments": 4, "cost_limit": 2, "hidden_sizes": 16,
    "trust_region.cg_iterations": 3, "critic.passes": 2, "replay.batch_size": 16,
    "replay.updates_per_step": 0.03, "dqn.batch_size": 4,
    "s2c.update_every": 200, "s2c.batch_size": 64, "s2c.learning_rate": 0.003,
}  # fmt: skip
# The steps for each row, and the range of actions: these two drive ahead, until they meet costs.
SCRIPTS = {"point": (20, (0, -0.5), (1, 0.5)), "driving": (40, (-0.1, 0.5), (0.2, 1))}
CASES = {
    **{f"task {name}": (name, {}) for name in TASKS},
    "task PointGoal1 stock": ("PointGoal1", {"lidar": "separate", "gt_safety": True}),
    **{f"task PointGoal1 {s}": ("PointGoal1", {"sensor": s}) for s in ("depth", "rgb")},
    **{f"algorithm {name}": (name, False, {}) for name in ALGORITHMS},
    **{f"s2c {name}": ("CPO", True, {"s2c.variant": name}) for name in VARIANTS},
    **{f"s2c {name}": (name, True, {}) for name in ("CVPO", "DQN")},
    "recipe authors": ("CPO", True, {"recipe": "authors"}),
}


class Slope(BatchedTask):
    """A point that is paid for going right, where it meets costs and then a cliff."""

    def __init__(self, count, cliff):
        super().__init__(count, 3, 2)
        self.cliff = cliff

    def reset(self, index, rng, options=None):
        self.result.observations[index] = *rng.uniform(-1, 1, 2), 0

    def step(self, actions):
        state, rewards, costs, terminated, truncated, _ = self.result
        state += np.column_stack([0.3 * np.tanh(actions), np.full(self.count, 0.05)])
        rewards[:], costs[:] = state[:, 0] - 0.1 * state[:, 1] ** 2, state[:, 0] > 0.5
        terminated[:], truncated[:] = state[:, 0] > self.cliff, state[:, 2] > 0.99
        return self.result


def scripted(env, changes):
    settings = resolve(env, "DQN" if TASKS[env].discrete else "CPO", changes=changes)
    rng, rows = np.random.default_rng(0), []
    steps, low, high = SCRIPTS.get(TASKS[env].family, (15, -0.6, 1))
    steps = 2 if settings.has_camera else steps
    with closing(build_task(settings)) as task:
        starting, totals = range(task.count), np.zeros(5)
        for _ in range(3):
            for _ in range(steps):
                for index in starting:
                    task.reset(index, np.random.default_rng(rng.integers(99)))
                actions = rng.uniform(low, high, (task.count, task.action_size))
                if task.action_count:
                    actions = rng.integers(task.action_count, size=actions.shape)
                step = task.step(actions)
                totals += np.sum(step[1:], axis=1)
                starting = np.flatnonzero(step.terminated | step.truncated)
            shown = {k: v.ravel() for k, v in task.observation._asdict().items() if v is not None}
            # Weighted by position, so that a change of order shows too.
            means = {k: abs(v + 0.5) @ np.linspace(0, 2, v.size) / v.size for k, v in shown.items()}
            rows.append(dict(zip(step._fields[1:], totals, strict=True)) | means)
    return [settings.task_version, settings.camera_version], rows


def trained(algo, srpl, changes):
    env = "Island" if ALGORITHMS[algo].discrete else "Slope"
    whole = "recipe" in changes  # it needs episodes of one length
    slope = TaskSpec("Slope", partial(Slope, cliff=99 if whole else 2), 20, {}, fixed_length=whole)
    with patch.dict(TASKS, Slope=slope):
        small = {key: value for key, value in SMALL.items() if key in adjustable(env, algo, srpl)}
        if changes.get("s2c.variant") == "placebo":  # it has no training to set
            small = {key: value for key, value in small.items() if not key.startswith("s2c.")}
        settings = resolve(env, algo, srpl, changes=small | changes)
        with closing(build_agent(settings)) as agent:
            rows = [agent.train_epoch(epoch) for epoch in range(settings.epochs)][-3:]
    return settings.name, rows


def short_log(case):
    """What identifies the case's code, and each column of its log."""
    version, rows = (scripted if case.startswith("task") else trained)(*CASES[case])
    return {"version": version} | {k: [float(f"{row[k]:.7g}") for row in rows] for k in rows[0]}


@pytest.mark.parametrize("case", CASES)
def test_results_change_only_with_a_version(case):
    log, recorded = short_log(case), json.loads(RECORDED.read_text()).get(case, {})
    assert log.pop("version") == recorded.pop("version", None), f"run `python {__file__}`"
    advice = "if this change is meant, raise the version of that task, algorithm or S2C"
    for column, values in recorded.items():
        assert log[column] == pytest.approx(values, rel=1e-4, abs=1e-6), f"{column}: {advice}"


if __name__ == "__main__":
    kept, lines = json.loads(RECORDED.read_text()), []
    for case in CASES:
        log = short_log(case)
        # Numbers that were recorded under this version are never replaced.
        same_version = kept.get(case, {}).get("version") == log["version"]
        lines.append(f'"{case}": {json.dumps(kept[case] if same_version else log)}')
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
