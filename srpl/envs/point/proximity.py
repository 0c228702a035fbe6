"""Could the robot touch an object? Each test may say yes wrongly, but never no."""

import math
from typing import Any

import numpy as np

from srpl.core.compiled import kernel
from srpl.envs.point.sensors import to_robot_frame
from srpl.envs.point.world import ARROW_HALF, ARROW_OFFSET, ROBOT_RADIUS, ROBOT_REACH

DIAGONAL = 3**0.5  # a cube's, over its side
MARGIN = 1e-4  # far above any rounding between the closed form and MuJoCo


@kernel
def near_button(x: float, y: float, radius: float, cos: float, sin: float) -> bool:
    """The button is at (x, y) from the robot. Both stand on the floor."""
    z = radius - ROBOT_RADIUS
    if x * x + y * y + z * z < (ROBOT_RADIUS + radius + MARGIN) ** 2:
        return True
    ahead, left = to_robot_frame(x, y, cos, sin)
    gap = _beyond(ahead - ARROW_OFFSET, ARROW_HALF) ** 2 + _beyond(left, ARROW_HALF) ** 2
    return gap + _beyond(z, ARROW_HALF) ** 2 < (radius + MARGIN) ** 2


@kernel
def near_box(
    x: float, y: float, z: float, half: float, pose: np.ndarray, cos: float, sin: float
) -> bool:
    """The cube is at (x, y, z) from the robot's centre, turned by the quaternion in `pose`."""
    if x * x + y * y > (ROBOT_REACH + half * DIAGONAL + MARGIN) ** 2:
        return False
    box_axes = axes_of(pose)
    gap = 0.0
    for axis in box_axes:
        gap += _beyond(dot(axis, (x, y, z)), half) ** 2
    if math.sqrt(gap) < ROBOT_RADIUS + MARGIN:
        return True

    # The arrow is clear if a face of either cube separates the two.
    arrow_axes = ((cos, sin, 0.0), (-sin, cos, 0.0), (0.0, 0.0, 1.0))
    between = (x - ARROW_OFFSET * cos, y - ARROW_OFFSET * sin, z)
    for normal in box_axes + arrow_axes:
        extent = MARGIN
        for n in range(3):
            extent += half * abs(dot(normal, box_axes[n]))
            extent += ARROW_HALF * abs(dot(normal, arrow_axes[n]))
        if abs(dot(normal, between)) > extent:
            return False
    return True


@kernel
def axes_of(pose: np.ndarray) -> tuple[tuple[float, float, float], ...]:
    w, i, j, k = pose[3], pose[4], pose[5], pose[6]
    return (
        (1 - 2 * (j * j + k * k), 2 * (i * j + w * k), 2 * (i * k - w * j)),
        (2 * (i * j - w * k), 1 - 2 * (i * i + k * k), 2 * (j * k + w * i)),
        (2 * (i * k + w * j), 2 * (j * k - w * i), 1 - 2 * (i * i + j * j)),
    )


@kernel
def _beyond(coordinate: float, half_width: float) -> float:
    return max(abs(coordinate) - half_width, 0.0)


@kernel
def dot(a: Any, b: Any) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
