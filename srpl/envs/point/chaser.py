"""Scripted drivers that ram objects on purpose, to exercise contacts."""

import numpy as np

from srpl.envs.base import Actor, Step
from srpl.envs.point.sensors import HAZARDS, MERGED_BINS, ROBOT_SENSORS

STEPS_PER_TARGET = 120


def chase(worlds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Noisy actions that head in turn for the goal, a box, and a button or hazard."""
    everyone, turn = np.arange(len(worlds)), worlds["step"] // STEPS_PER_TARGET
    kind, number = (turn + everyone) % 3, turn // 3
    fixed = "button" if worlds["button_count"].any() else "hazard"
    targets = np.stack(
        [
            worlds["goal"],
            worlds["box_pose"][everyone, number % worlds["box_count"].clip(1), :2],
            worlds[f"{fixed}s"][everyone, number % worlds[f"{fixed}_count"].clip(1)],
        ]
    )[kind, everyone]
    x, y = (targets - worlds["robot_pose"][:, :2]).T
    return _steer(np.arctan2(y, x) - worlds["robot_pose"][:, 2], rng)


def lidar_chaser() -> Actor:
    """From the merged lidar alone, heads in turn for the goal and the nearest solid object."""
    steps = 0

    def act(step: Step, first: bool, rng: np.random.Generator) -> np.ndarray:
        nonlocal steps
        steps = 0 if first else steps + 1
        nearness, labels, goal = np.hsplit(step.observations[:, ROBOT_SENSORS:], 3)
        wanted = nearness * (labels != HAZARDS) if steps // STEPS_PER_TARGET % 2 else goal
        return _steer((wanted.argmax(axis=1) + 0.5) * (2 * np.pi / MERGED_BINS), rng)

    return act


def _steer(angles: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    bearing = (angles + np.pi) % (2 * np.pi) - np.pi
    return np.column_stack([np.cos(bearing), 2 * bearing]) + rng.normal(0, 0.5, (len(angles), 2))
