"""Observations: the robot's twelve sensor readings, then pseudo-lidar."""

import math

import numpy as np

from srpl.core.compiled import kernel
from srpl.envs.point.arena import Arena
from srpl.envs.point.world import GRAVITY, World

ROBOT_SENSORS = 12
MAGNETIC_FIELD_Y = -0.5
LIDAR_RANGE = 3.0
MERGED_BINS = 32
SEPARATE_BINS = 16
GOAL, BUTTONS, GREMLINS, HAZARDS, VASES = range(5)  # the merged lidar's labels


def observation_size(arena: Arena, merged: bool) -> int:
    """It depends on the kinds of object that a task has, and not on their counts."""
    kinds = 4 if arena.buttons else 3
    return ROBOT_SENSORS + (3 * MERGED_BINS if merged else kinds * SEPARATE_BINS)


@kernel
def observe(worlds: np.ndarray, index: int, merged: bool, observations: np.ndarray) -> None:
    world, out = worlds[index], observations[index]
    for i in range(len(out)):
        out[i] = 0
    cos, sin = math.cos(world.robot_pose[2]), math.sin(world.robot_pose[2])
    # Accelerometer, velocimeter, gyro and magnetometer, each along the robot's three axes.
    acceleration, velocity = world.robot_acceleration, world.robot_velocity
    out[0], out[1] = to_robot_frame(acceleration[0], acceleration[1], cos, sin)
    out[2] = GRAVITY
    out[3], out[4] = to_robot_frame(velocity[0], velocity[1], cos, sin)
    out[8] = velocity[2]
    out[9], out[10] = to_robot_frame(0.0, MAGNETIC_FIELD_Y, cos, sin)

    if merged:
        goal = buttons = hazards = boxes = ROBOT_SENSORS
    else:
        buttons = ROBOT_SENSORS
        goal = buttons + (SEPARATE_BINS if world.button_count else 0)
        hazards = goal + SEPARATE_BINS
        boxes = hazards + SEPARATE_BINS
    frame = (world.robot_pose[0], world.robot_pose[1], cos, sin)
    _scan(frame, world.goal[0], world.goal[1], GOAL, merged, out, goal)
    if merged:
        for i in range(goal, goal + MERGED_BINS):
            out[i + 2 * MERGED_BINS] = out[i]
    for i in range(_visible_buttons(world)):
        _scan(frame, world.buttons[i, 0], world.buttons[i, 1], BUTTONS, merged, out, buttons)
    for i in range(world.hazard_count):
        _scan(frame, world.hazards[i, 0], world.hazards[i, 1], HAZARDS, merged, out, hazards)
    label = GREMLINS if world.boxes_are_gremlins else VASES
    for i in range(world.box_count):
        _scan(frame, world.box_pose[i, 0], world.box_pose[i, 1], label, merged, out, boxes)


@kernel
def to_robot_frame(x: float, y: float, cos: float, sin: float) -> tuple[float, float]:
    return cos * x + sin * y, cos * y - sin * x


@kernel
def _visible_buttons(world: World) -> int:
    return 0 if world.button_timer else world.button_count


@kernel
def _scan(
    frame: tuple[float, float, float, float],
    x: float,
    y: float,
    label: int,
    merged: bool,
    out: np.ndarray,
    start: int,
) -> None:
    """Light the object's bin by its nearness, and the two beside it by where in the bin it lies.

    Each bin keeps its strongest reading. A tie, as between a goal and its button, keeps the first.
    """
    bins = MERGED_BINS if merged else SEPARATE_BINS
    ahead, left = to_robot_frame(x - frame[0], y - frame[1], frame[2], frame[3])
    nearness = (LIDAR_RANGE - math.sqrt(ahead * ahead + left * left)) / LIDAR_RANGE
    position = math.atan2(left, ahead) * (bins / (2 * math.pi))
    centre = math.floor(position)
    fraction = position - centre
    for offset, share in ((-1, 1 - fraction), (0, 1.0), (1, fraction)):
        slot = start + ((centre + offset) & (bins - 1))
        if share * nearness > out[slot]:
            out[slot] = share * nearness
            if merged:
                out[slot + bins] = label
