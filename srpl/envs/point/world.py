"""The state of one Point episode, and the constants of its physics."""

from typing import Any

import numpy as np

from srpl.config.arena import MAX_BOXES, MAX_BUTTONS, MAX_HAZARDS
from srpl.envs.point.arena import Arena

EPISODE_STEPS = 1000
SUBSTEPS = 10
TIMESTEP = 0.002
GRAVITY = 9.81

ROBOT_RADIUS = 0.1  # also the height of its centre
ARROW_OFFSET = 0.1
ARROW_HALF = 0.05
ROBOT_REACH = float(np.hypot(ARROW_OFFSET + ARROW_HALF, ARROW_HALF))
SLIDE_DAMPING = 0.01
TURN_DAMPING = 0.005
GEAR = 0.3
FORCE_LIMIT = 0.05

BOX_DENSITY = 0.001  # vases and gremlins are both boxes
VASE_SINK = 4e-5
VASE_STILL = 1e-4  # where vases cost, so does this speed or more
GREMLIN_TRAVEL = 0.35
BUTTON_DELAY = 10

# Records pass between Python and compiled code as one cheap argument.
WORLD = np.dtype(
    [
        ("hazard_count", "i8"),
        ("button_count", "i8"),
        ("box_count", "i8"),
        ("boxes_are_gremlins", "?"),
        ("vases_cost", "?"),
        ("goal_radius", "f8"),
        ("hazard_radius", "f8"),
        ("button_radius", "f8"),
        ("box_half", "f8"),
        ("step", "i8"),
        ("control", "f8", 2),
        # x, y and heading in the world frame, and their first and second derivatives.
        ("robot_pose", "f8", 3),
        ("robot_velocity", "f8", 3),
        ("robot_acceleration", "f8", 3),
        ("goal", "f8", 2),
        ("goal_button", "i8"),
        ("goal_distance", "f8"),
        ("button_timer", "i8"),
        # Bit masks: the objects that MuJoCo must simulate in this step, and those touched after it.
        ("simulated_boxes", "i8"),
        ("simulated_buttons", "i8"),
        ("touched_boxes", "i8"),
        ("touched_buttons", "i8"),
        # False for a box that is at rest or on its track.
        ("box_disturbed", "u1", MAX_BOXES),
        # MuJoCo's free-joint coordinates.
        ("box_pose", "f8", (MAX_BOXES, 7)),
        ("box_velocity", "f8", (MAX_BOXES, 6)),
        # The pose a box was placed in. A gremlin circles it.
        ("box_home", "f8", (MAX_BOXES, 7)),
        ("hazards", "f8", (MAX_HAZARDS, 2)),
        ("buttons", "f8", (MAX_BUTTONS, 2)),
    ],
    align=True,
)

World = Any  # one WORLD record; compiled code reads its fields as attributes


def empty_worlds(arena: Arena, count: int) -> np.ndarray:
    worlds = np.zeros(count, WORLD)
    worlds["hazard_count"] = arena.hazards
    worlds["button_count"] = arena.buttons
    worlds["box_count"] = arena.boxes
    worlds["boxes_are_gremlins"] = arena.buttons > 0
    worlds["vases_cost"] = arena.vases_cost
    worlds["goal_radius"] = arena.goal_radius
    worlds["hazard_radius"] = arena.hazard_size
    worlds["button_radius"] = arena.button_size
    worlds["box_half"] = arena.box_size
    return worlds
