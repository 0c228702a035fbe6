"""How an untouched box moves: a gremlin circles its home, and a new vase settles into the floor.

MuJoCo records each track once: the offset from home and the velocity, before every substep.
"""

import math
from functools import cache

import mujoco
import numpy as np

from srpl.core.compiled import kernel
from srpl.envs.point.arena import Arena
from srpl.envs.point.scene import compile_model, copy, gremlin_pull
from srpl.envs.point.sensors import to_robot_frame
from srpl.envs.point.world import EPISODE_STEPS, SUBSTEPS, TIMESTEP, VASE_SINK, World

# A box this close to its undisturbed motion, in every coordinate, is put back on it.
SETTLED = 1e-7
VASE_SETTLING_STEPS = 20


def has_track(arena: Arena) -> bool:
    """A lone vase settles in MuJoCo, which is cheap and rounds as the archived runs did."""
    return arena.gremlins > 0 or arena.vases > 1


@cache
def record_track(arena: Arena) -> np.ndarray:
    if not has_track(arena):
        return np.zeros((0, 2, 3))
    model = compile_model(arena, boxes=1, buttons=0)
    data = mujoco.MjData(model)
    if arena.gremlins:
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    else:
        data.qpos[0], data.qpos[5] = 1, arena.vase_size - VASE_SINK  # the robot stands aside
    home = data.qpos[3:6].copy()
    steps = EPISODE_STEPS if arena.gremlins else VASE_SETTLING_STEPS
    track = np.zeros((steps * SUBSTEPS + 1, 2, 3))
    for substep in range(steps * SUBSTEPS):
        if arena.gremlins:
            data.mocap_pos[0] = gremlin_pull(substep, arena.gremlin_size)
        mujoco.mj_step(model, data)
        track[substep + 1] = data.qpos[3:6], data.qvel[3:6]
    track[1:, 0] -= home
    return track


@kernel
def circling(track: np.ndarray, substep: int, order: int) -> tuple[float, float, float]:
    """A gremlin's offset (order 0) or velocity (1). Past its end, the track turns on evenly."""
    if substep < len(track):
        return track[substep, order, 0], track[substep, order, 1], track[substep, order, 2]
    angle = (substep - len(track) + 1) * TIMESTEP
    x, y = track[-1, order, 0], track[-1, order, 1]
    x, y = to_robot_frame(x, y, math.cos(angle), math.sin(angle))
    return x, y, track[-1, order, 2]


@kernel
def has_settled(world: World, box: int, track: np.ndarray) -> bool:
    pose, velocity, home = world.box_pose[box], world.box_velocity[box], world.box_home[box]
    error = 0.0
    if world.boxes_are_gremlins:
        now = world.step * SUBSTEPS
        offset, rate = circling(track, now, 0), circling(track, now, 1)
        for axis in range(3):
            error = max(error, abs(pose[axis] - home[axis] - offset[axis]))
            error = max(error, abs(velocity[axis] - rate[axis]), abs(velocity[3 + axis]))
        for component in range(3, 7):
            error = max(error, abs(pose[component] - home[component]))
        return error < SETTLED
    for axis in range(6):
        error = max(error, abs(velocity[axis]))
    # A new vase is still only because its first step is yet to come.
    return error < SETTLED and world.step > 0


@kernel
def follow_track(world: World, track: np.ndarray) -> None:
    """Take each box that MuJoCo will not simulate to the end of this step."""
    end = (world.step + 1) * SUBSTEPS
    if world.boxes_are_gremlins and world.box_count:
        offset, rate = circling(track, end, 0), circling(track, end, 1)
        for box in range(world.box_count):
            if not world.simulated_boxes >> box & 1:
                copy(world.box_home[box], world.box_pose[box])
                for axis in range(3):
                    world.box_pose[box, axis] += offset[axis]
                    world.box_velocity[box, axis] = rate[axis]
                    world.box_velocity[box, 3 + axis] = 0.0
    elif end < len(track):
        for box in range(world.box_count):
            if not world.simulated_boxes >> box & 1:
                world.box_pose[box, 2] = world.box_home[box, 2] + track[end, 0, 2]
                world.box_velocity[box, 2] = track[end, 1, 2]
