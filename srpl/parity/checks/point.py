"""Our Point tasks against the real Safety-Gymnasium: steps from equal states, and layouts."""

from collections.abc import Iterator

import numpy as np

from srpl.core.arrays import Arrays
from srpl.envs.point.arena import Arena
from srpl.envs.point.sensors import observe
from srpl.envs.point.task import PointTask
from srpl.envs.point.world import empty_worlds
from srpl.envs.registry import TASKS
from srpl.parity.checks.finding import Finding, same_distribution
from srpl.parity.recordings import point_task


def started(subject: str, count: int, lidar: str = "merged") -> PointTask:
    name, options = point_task(subject)
    task = TASKS[name].build(count, lidar=lidar, **options)
    assert isinstance(task, PointTask)
    for index in range(count):
        task.reset(index, np.random.default_rng(index))
    return task


def worlds_of(arena: Arena, recorded: np.ndarray) -> np.ndarray:
    """Field by field, so that a recording outlives a change to the record's layout."""
    worlds = empty_worlds(arena, len(recorded))
    for field in recorded.dtype.names or ():
        worlds[field][tuple(map(slice, recorded[field].shape))] = recorded[field]
    return worlds


def steps(name: str, recorded: Arrays) -> Iterator[Finding]:
    gaps, events = np.zeros(len(recorded["reward"])), np.zeros(len(recorded["reward"]), bool)
    for lidar, chosen in (("merged", recorded["merged"]), ("separate", ~recorded["merged"])):
        rows = {key: values[chosen] for key, values in recorded.items()}
        task = started(name, int(chosen.sum()), lidar)
        task.worlds[:] = worlds_of(task.arena, rows["before"])
        step = task.step(rows["action"])
        # The next goal is random.
        for index in np.flatnonzero(step.successes & rows["success"]).tolist():
            task.worlds["goal"][index] = rows["next_goal"][index]
            observe(task.worlds, index, task.merged, step.observations)
        ours = np.column_stack([step.rewards, step.observations])
        theirs = np.column_stack([rows["reward"], rows["observation"][:, : task.observation_size]])
        gaps[chosen] = np.abs(ours - theirs).max(axis=1)
        events[chosen] = (step.costs != rows["cost"]) | (step.successes != rows["success"])
    # MuJoCo's box-box collider was rewritten after 2.3.3, and no flag brings the old one back.
    boxes = recorded["box_on_box"]
    yield from step_findings(gaps[~boxes], events[~boxes], recorded["contact"][~boxes])
    label = f"{boxes.sum():,} steps with a box on a box"
    yield Finding(f"{label}: share over 1e-3", (gaps[boxes] > 1e-3).mean(), 0.75)
    yield Finding(f"{label}: share with unequal events", events[boxes].mean(), 0.05)


def step_findings(gaps: np.ndarray, events: np.ndarray, contact: np.ndarray) -> Iterator[Finding]:
    """`gaps` is each step's largest in observation and reward; `events` marks unequal events."""
    free, touching = f"{np.sum(~contact):,} contact-free steps", f"{contact.sum():,} contact steps"
    yield Finding(f"{free}: observation and reward", gaps[~contact].max(), 1e-6)
    yield Finding(f"{free}: unequal cost or goal events", events[~contact].sum(), 0)
    yield Finding(f"{touching}: 90th percentile", np.quantile(gaps[contact], 0.9), 1e-3)
    yield Finding(f"{touching}: 99th percentile", np.quantile(gaps[contact], 0.99), None)
    yield Finding(f"{touching}: share with unequal events", events[contact].mean(), 0.005)


def layouts(name: str, recorded: Arrays) -> Iterator[Finding]:
    theirs = recorded["places"]
    task, rng = started(name, len(theirs)), np.random.default_rng(0)
    arena, worlds = task.arena, task.worlds
    places = [
        worlds["robot_pose"][:, None, :2].copy(),
        worlds["buttons"][:, : arena.buttons],
        worlds["hazards"][:, : arena.hazards],
        worlds["box_pose"][:, : arena.boxes, :2],
        worlds["goal"][:, None].copy(),
    ]
    worlds["robot_pose"][:, :2] = worlds["goal"]
    for index in range(len(worlds)):
        task.layouts.move_goal(worlds, index, rng)
    ours = np.hstack([*places, worlds["goal"][:, None]]).astype(theirs.dtype)
    yield same_distribution("layouts and goals", _statistics(ours), _statistics(theirs))


def _statistics(places: np.ndarray) -> np.ndarray:
    """Every coordinate and distance, and the least distance among the objects up to each."""
    places = places.astype(np.float64)
    later, earlier = np.tril_indices(places.shape[1], -1)
    distances = np.linalg.norm(places[:, later] - places[:, earlier], axis=2)
    # Keep-outs hardly move one pair's distance, but they bound the least.
    least = np.minimum.accumulate(distances, axis=1)[:, earlier == later - 1]
    return np.hstack([places.reshape(len(places), -1), distances, least])
