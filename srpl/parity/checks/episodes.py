"""Whole episodes are chaotic, so they are compared in distribution."""

from collections.abc import Iterator
from contextlib import closing

import numpy as np

from srpl.core.arrays import Arrays
from srpl.envs.base import Actor, BatchedTask, Step
from srpl.envs.point.chaser import lidar_chaser
from srpl.envs.registry import TASKS
from srpl.parity.checks.finding import Finding
from srpl.parity.policies import trained_policy
from srpl.runs.resolve import resolve
from srpl.training.evaluate import saved_agent

EPISODES = {"PointGoal1": 200, "PointButton1": 200, "AdroitHandPen": 1000}
EPISODES |= {"PointGoal2": 25, "PointButton2": 25}
# Level 2 borrows level 1's trained policy, and is driven by a script in place of chance.
LEVEL_1 = {"PointGoal2": "PointGoal1", "PointButton2": "PointButton1"}
# Among 30 comparisons, chance alone exceeds this about one time in fifty.
STANDARD_ERRORS = 3.5
MOST_COPIES = 100


def play_both_policies(
    name: str, task: BatchedTask, count: int, rng: np.random.Generator
) -> Iterator[tuple[str, np.ndarray]]:
    """Each policy's name, and the return, cost and successes of its episodes."""
    shape, source = (task.count, task.action_size), LEVEL_1.get(name, name)
    agent = saved_agent(resolve(source, "CPO"), trained_policy(source), task)
    behave = agent.behaviour(rng)
    inputs = np.empty((task.count, agent.rollout.input_size), np.float32)

    def at_random(step: Step, first: bool, rng: np.random.Generator) -> np.ndarray:
        return rng.standard_normal(shape)

    def trained(step: Step, first: bool, rng: np.random.Generator) -> np.ndarray:
        agent.rollout.encode(task.observation, inputs, learn=False)
        return behave(inputs, rng.standard_normal(shape, np.float32))

    actors = {"scripted": lidar_chaser()} if name in LEVEL_1 else {"random": at_random}
    for policy, act in (actors | {"trained": trained}).items():
        yield policy, np.vstack([_play(task, act, rng) for _ in range(0, count, task.count)])


def _play(task: BatchedTask, act: Actor, rng: np.random.Generator) -> np.ndarray:
    """One episode in every copy."""
    for index in range(task.count):
        task.reset(index, rng)
    step, first = task.result, True
    totals, running = np.zeros((3, task.count)), np.ones(task.count, bool)
    while running.any():
        step, first = task.step(act(step, first, rng)), False
        totals += np.array([step.rewards, step.costs, step.successes]) * running
        running &= ~(step.terminated | step.truncated)
    return totals.T


def episodes(name: str, recorded: Arrays) -> Iterator[Finding]:
    count, rng = EPISODES[name], np.random.default_rng(1)
    with closing(TASKS[name].build(min(count, MOST_COPIES))) as task:
        for policy, totals in play_both_policies(name, task, count, rng):
            for column, quantity in enumerate(("return", "cost", "successes")):
                ours, theirs = totals[:, column], recorded[policy][:, column]
                error = np.sqrt(ours.var(ddof=1) / len(ours) + theirs.var(ddof=1) / len(theirs))
                yield Finding(
                    f"{policy} {quantity}: {ours.mean():.3f} against {theirs.mean():.3f}, in s.e.",
                    abs(ours.mean() - theirs.mean()) / (error + 1e-12),
                    STANDARD_ERRORS,
                )
