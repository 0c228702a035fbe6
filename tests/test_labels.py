"""What reaches S2C's replay in training, against plain loops over what the task itself saw."""

import math
from dataclasses import dataclass

import numpy as np
import pytest

from srpl.agents.registry import ALGORITHMS
from srpl.core.names import load
from srpl.envs.base import BatchedTask
from srpl.envs.registry import build_task
from srpl.runs.resolve import resolve


class Erratic(BatchedTask):
    """Every state is unique. Costs come in three sizes, and often on an episode's last step."""

    def __init__(self, count, length=None):
        super().__init__(count, observation_size=2, action_size=1)
        self.length, self.costs = length, [None] * count

    def reset(self, index, rng, options=None):
        length = self.length or rng.choice([1, 2, 7, 31, 60, 199])
        self.costs[index] = list(rng.choice([0, 1, 0.5, 2], length, p=[0.94, 0.04, 0.01, 0.01]))
        self.costs[index][-1] = rng.integers(2)
        self.result.observations[index] = rng.random(), 0

    def step(self, actions):
        result = self.result
        result.observations[:, 1] += 0.01
        result.rewards[:], result.costs[:] = actions[:, 0], [own.pop(0) for own in self.costs]
        ended = np.array([not own for own in self.costs])
        result.terminated[:] = ended & (result.costs > 0) & (self.length is None)
        result.truncated[:] = ended & ~result.terminated
        return result


@dataclass
class Transition:
    before: np.ndarray
    after: np.ndarray | None  # the next episode's first state, if this one ended
    cost: float
    ended: bool


def witness(task):
    """The list in which the task now notes each step's transitions, one for each copy."""
    steps, step, reset = [], task.step, task.reset

    def noted_step(actions):
        before, result = task.observation.vector.copy(), step(actions)
        ended = result.terminated | result.truncated
        rows = zip(before, result.observations.copy(), result.costs.copy(), ended, strict=True)
        steps.append([Transition(a, None if end else b, cost, end) for a, b, cost, end in rows])
        return result

    def noted_reset(index, rng):
        reset(index, rng)
        if steps and steps[-1][index].after is None:
            steps[-1][index].after = task.observation.vector[index].copy()

    task.step, task.reset = noted_step, noted_reset
    return steps


def papers_rows(epoch, horizon, width):
    """A path is labelled when its own episode ends; at the last, so are those that were cut."""
    rows, paths = [], [[] for _ in epoch[0]]

    def label(path):
        for t, transition in enumerate(path):
            steps = next((k for k, later in enumerate(path[t:], 1) if later.cost > 0), horizon)
            rows.append((transition.before, (min(steps, horizon) - 1) // width))
        path.clear()

    for transitions in epoch:
        for path, transition in zip(paths, transitions, strict=True):
            path.append(transition)
            if transition.ended:
                label(path)
    for path in paths:
        label(path)
    return rows


def authors_rows(epoch, horizon, width, small=False, last_cost=True):
    """Whenever any episode ends, every copy's steps since the last such time are labelled."""
    rows, pending, classes = [], [], horizon // width
    for transitions in epoch:
        pending.append(transitions)
        if not (any(each.ended for each in transitions) or transitions is epoch[-1]):
            continue
        costly = [
            [t for t, each in enumerate(own) if each.cost == 1 and (last_cost or not each.ended)]
            for own in zip(*pending, strict=True)
        ]
        for t, copies in enumerate(pending):
            for transition, times in zip(copies, costly, strict=True):
                distance = min((abs(t - time) for time in times), default=math.inf)
                if not (small and distance > classes):
                    label = 0 if distance > horizon else min(distance // width, classes - 1)
                    rows.append((transition.after, label))
        pending = []
    return rows


def check(settings, task, oracle, **options):
    steps, s2c = witness(task), settings.s2c
    agent, expected = load(ALGORITHMS[settings.algo].loop)(settings, task), []
    for epoch in range(settings.epochs):
        agent.train_epoch(epoch)
        expected += oracle(steps, s2c.horizon, s2c.bin_size, **options)
        steps.clear()
    replay = agent.s2c.replay
    slots = {index % replay.capacity: row for index, row in enumerate(expected)}
    states, classes = zip(*slots.values(), strict=True)
    assert len(set(classes)) > 1
    np.testing.assert_array_equal(replay["classes"][: len(replay)], classes)
    np.testing.assert_array_equal(replay["states"][: len(replay)], np.float32(states))


def small_run(env, algo, copies, length, changes):
    sizes = {"environments": copies, "steps_per_epoch": copies * length, "hidden_sizes": 8}
    sizes |= {"steps": 3 * copies * length, "normalise_observations": False, "s2c.batch_size": 8}
    return resolve(env, algo, True, changes=sizes | changes)


@pytest.mark.parametrize(
    ("algo", "copies", "changes"),
    [
        ("CPO", 1, {}),
        ("CPO", 4, {"s2c.horizon": 12, "s2c.bin_size": 3}),
        ("SauteRL", 3, {"s2c.replay_size": 700}),
        ("TRPO-PID", 3, {"normalise_costs": True}),
        ("CSC", 2, {"replay.updates_per_step": 0.001, "csc.samples": 2}),
    ],
)
def test_the_papers_labels(algo, copies, changes):
    settings = small_run("AdroitHandPen", algo, copies, 200, changes)
    check(settings, Erratic(copies), papers_rows)


@pytest.mark.parametrize("small", [False, True])
@pytest.mark.parametrize(("copies", "length"), [(1, None), (4, None), (3, 100)])
def test_the_authors_labels(copies, length, small):
    changes = {"recipe": "authors", "s2c.horizon": 12, "s2c.bin_size": 2}
    changes |= {"s2c.variant": "authors-small" if small else "authors"}
    changes |= {} if length else {"loop.epoch_resets": True, "loop.last_cost": True}
    settings = small_run("AdroitHandPen", "CPO", copies, 200, changes)
    check(settings, Erratic(copies, length), authors_rows, small=small, last_cost=not length)


@pytest.mark.parametrize(
    ("recipe", "length", "oracle"), [("paper", 1300, papers_rows), ("authors", 1000, authors_rows)]
)
def test_labels_on_a_real_task(recipe, length, oracle):
    settings = small_run("PointGoal1", "CPO", 2, length, {"recipe": recipe})
    check(settings, build_task(settings), oracle)
