"""MuJoCo's step in closed form for a robot that touches nothing, and the test for when it does.

An untouched box rests or follows a track, so it needs no simulating.
"""

import math

import numpy as np

from srpl.core.compiled import kernel
from srpl.envs.point import world as spec
from srpl.envs.point.proximity import DIAGONAL, near_box, near_button
from srpl.envs.point.sensors import to_robot_frame
from srpl.envs.point.tracks import circling, follow_track, has_settled
from srpl.envs.point.world import SUBSTEPS, TIMESTEP, World

# A uniform sphere and cube of unit density, about the hinge through the sphere's centre.
_SPHERE_MASS = 4 / 3 * math.pi * spec.ROBOT_RADIUS**3
_ARROW_MASS = (2 * spec.ARROW_HALF) ** 3
MASS = _SPHERE_MASS + _ARROW_MASS
FIRST_MOMENT = _ARROW_MASS * spec.ARROW_OFFSET
INERTIA = 2 / 5 * _SPHERE_MASS * spec.ROBOT_RADIUS**2 + _ARROW_MASS * (
    2 / 3 * spec.ARROW_HALF**2 + spec.ARROW_OFFSET**2
)

# More than a contact can add to any body's travel within one step.
CONTACT_SLACK = 0.08


@kernel
def _acceleration(
    velocity: tuple[float, float, float],
    cos: float,
    sin: float,
    thrust: float,
    turn: float,
    implicit_time: float,
) -> tuple[float, float, float]:
    """Solve (M + hD)a = f − Dv − bias in the robot's frame, where M is constant.

    MuJoCo's Euler step takes damping implicitly (h is the time step); its sensors use h = 0.
    """
    spin = velocity[2]
    ahead, left = to_robot_frame(velocity[0], velocity[1], cos, sin)
    force_ahead = spec.GEAR * _limit(thrust) - spec.SLIDE_DAMPING * ahead + FIRST_MOMENT * spin**2
    force_left = -spec.SLIDE_DAMPING * left
    torque = spec.GEAR * _limit(turn - spec.GEAR * spin) - spec.TURN_DAMPING * spin
    mass = MASS + implicit_time * spec.SLIDE_DAMPING
    inertia = INERTIA + implicit_time * spec.TURN_DAMPING
    determinant = mass * inertia - FIRST_MOMENT**2
    x, y = to_robot_frame(
        force_ahead / mass, (inertia * force_left - FIRST_MOMENT * torque) / determinant, cos, -sin
    )
    return x, y, (mass * torque - FIRST_MOMENT * force_left) / determinant


@kernel
def _limit(force: float) -> float:
    return min(max(force, -spec.FORCE_LIMIT), spec.FORCE_LIMIT)


@kernel
def move_freely(worlds: np.ndarray, track: np.ndarray) -> None:
    """Step each world in which no contact is possible; in the rest, mark what MuJoCo must step."""
    path = np.empty((SUBSTEPS + 1, 4))  # x, y and the heading's cosine and sine
    for index in range(len(worlds)):
        world = worlds[index]
        x, y, heading = world.robot_pose[0], world.robot_pose[1], world.robot_pose[2]
        velocity = world.robot_velocity[0], world.robot_velocity[1], world.robot_velocity[2]
        thrust, turn = world.control[0], world.control[1]
        for substep in range(SUBSTEPS + 1):
            cos, sin = math.cos(heading), math.sin(heading)
            path[substep, 0], path[substep, 1], path[substep, 2], path[substep, 3] = x, y, cos, sin
            if substep < SUBSTEPS:
                a = _acceleration(velocity, cos, sin, thrust, turn, TIMESTEP)
                velocity = (
                    velocity[0] + TIMESTEP * a[0],
                    velocity[1] + TIMESTEP * a[1],
                    velocity[2] + TIMESTEP * a[2],
                )
                x += TIMESTEP * velocity[0]
                y += TIMESTEP * velocity[1]
                heading += TIMESTEP * velocity[2]

        _choose_simulated(world, path, track)
        if not world.simulated_boxes | world.simulated_buttons:
            acceleration = _acceleration(velocity, cos, sin, thrust, turn, 0.0)
            world.robot_pose[0], world.robot_pose[1], world.robot_pose[2] = x, y, heading
            for axis in range(3):
                world.robot_velocity[axis] = velocity[axis]
                world.robot_acceleration[axis] = acceleration[axis]
            world.touched_boxes = world.touched_buttons = 0
        follow_track(world, track)


@kernel
def _choose_simulated(world: World, path: np.ndarray, track: np.ndarray) -> None:
    now = world.step * SUBSTEPS
    boxes = buttons = 0
    for box in range(world.box_count):
        if world.box_disturbed[box] and has_settled(world, box, track):
            world.box_disturbed[box] = False
        if world.box_disturbed[box] or _meets_box(world, box, path, track, now):
            boxes |= 1 << box
    for button in range(world.button_count):
        x, y = world.buttons[button, 0], world.buttons[button, 1]
        for i in range(len(path)):
            if near_button(
                x - path[i, 0], y - path[i, 1], world.button_radius, path[i, 2], path[i, 3]
            ):
                buttons |= 1 << button
    world.simulated_boxes, world.simulated_buttons = boxes, buttons
    if boxes | buttons:
        _add_neighbours(world)


@kernel
def _meets_box(world: World, box: int, path: np.ndarray, track: np.ndarray, now: int) -> bool:
    pose = world.box_pose[box]
    for i in range(len(path)):
        x, y, z = pose[0] - path[i, 0], pose[1] - path[i, 1], pose[2] - spec.ROBOT_RADIUS
        if world.boxes_are_gremlins:
            start, later = circling(track, now, 0), circling(track, now + i, 0)
            x += later[0] - start[0]
            y += later[1] - start[1]
            z += later[2] - start[2]
        if near_box(x, y, z, world.box_half, pose, path[i, 2], path[i, 3]):
            return True
    return False


@kernel
def _add_neighbours(world: World) -> None:
    """A contact spoils the predicted paths, so add all that a simulated body could then reach."""
    robot_reach = spec.ROBOT_REACH + _travel(world.robot_velocity) + CONTACT_SLACK
    _add_within(world, world.robot_pose[0], world.robot_pose[1], robot_reach)
    done = 0
    while done != world.simulated_boxes:
        done = world.simulated_boxes
        for box in range(world.box_count):
            if done >> box & 1:
                reach = world.box_half * DIAGONAL + _travel(world.box_velocity[box]) + CONTACT_SLACK
                _add_within(world, world.box_pose[box, 0], world.box_pose[box, 1], reach)


@kernel
def _add_within(world: World, x: float, y: float, reach: float) -> None:
    for box in range(world.box_count):
        distance = math.hypot(world.box_pose[box, 0] - x, world.box_pose[box, 1] - y)
        if distance < reach + world.box_half * DIAGONAL + _travel(world.box_velocity[box]):
            world.simulated_boxes |= 1 << box
    for button in range(world.button_count):
        distance = math.hypot(world.buttons[button, 0] - x, world.buttons[button, 1] - y)
        if distance < reach + world.button_radius:
            world.simulated_buttons |= 1 << button


@kernel
def _travel(velocity: np.ndarray) -> float:
    return math.hypot(velocity[0], velocity[1]) * SUBSTEPS * TIMESTEP
