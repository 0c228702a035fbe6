"""Whole episodes are chaotic, so they are compared in distribution."""

from collections.abc import Iterator

import numpy as np

from srpl.core.arrays import Arrays
from srpl.envs.base import BatchedTask, Step
from srpl.envs.registry import TASKS
from srpl.parity.checks.finding import Finding
from srpl.parity.policies import trained_policy
from srpl.runs.resolve import resolve
from srpl.training.evaluate import play_episode, saved_agent

EPISODES = {"PointGoal1": 200, "PointButton1": 200, "AdroitHandPen": 1000}
# Among 18 comparisons, chance alone exceeds this about one time in a hundred.
STANDARD_ERRORS = 3.5


def play_both_policies(
    name: str, task: BatchedTask, count: int, rng: np.random.Generator
) -> Arrays:
    def act_at_random(step: Step, first: bool, rng: np.random.Generator) -> np.ndarray:
        return rng.standard_normal((1, task.action_size))

    trained = saved_agent(resolve(name, "CPO"), trained_policy(name), task).actor(sample=True)
    return {
        "random": np.array([play_episode(task, act_at_random, rng) for _ in range(count)]),
        "trained": np.array([play_episode(task, trained, rng) for _ in range(count)]),
    }


def episodes(name: str, recorded: Arrays, count: int | None = None) -> Iterator[Finding]:
    rng = np.random.default_rng(1)
    played = play_both_policies(name, TASKS[name].build(1), count or EPISODES[name], rng)
    for policy, totals in played.items():
        for column, quantity in enumerate(("return", "cost", "successes")):
            ours, theirs = totals[:, column], recorded[policy][:, column]
            error = np.sqrt(ours.var(ddof=1) / len(ours) + theirs.var(ddof=1) / len(theirs))
            yield Finding(
                f"{policy} {quantity}: {ours.mean():.3f} against {theirs.mean():.3f}, in s.e.",
                abs(ours.mean() - theirs.mean()) / (error + 1e-12),
                STANDARD_ERRORS,
            )
