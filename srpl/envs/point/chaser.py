"""A scripted driver that rams objects on purpose, to exercise contacts."""

import numpy as np

STEPS_PER_TARGET = 120


def chase(worlds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Noisy actions that head in turn for the goal, a box, and a button or hazard."""
    everyone, turn = np.arange(len(worlds)), worlds["step"] // STEPS_PER_TARGET
    kind, number = (turn + everyone) % 3, turn // 3
    fixed = worlds["buttons" if worlds["button_count"].any() else "hazards"]
    targets = np.stack(
        [
            worlds["goal"],
            worlds["box_pose"][everyone, number % worlds["box_count"], :2],
            fixed[everyone, number % 4],
        ]
    )[kind, everyone]
    x, y = (targets - worlds["robot_pose"][:, :2]).T
    bearing = (np.arctan2(y, x) - worlds["robot_pose"][:, 2] + np.pi) % (2 * np.pi) - np.pi
    return np.column_stack([np.cos(bearing), 2 * bearing]) + rng.normal(0, 0.5, (len(worlds), 2))
