"""The state of one Point episode, and the dimensions of everything in it."""

from typing import Any, NamedTuple

import numpy as np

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

BOX_HALF = 0.1  # vases and gremlins are cubes
BOX_REACH = BOX_HALF * 3**0.5
BOX_DENSITY = 0.001
VASE_SINK = 4e-5
GREMLIN_TRAVEL = 0.35
BUTTON_RADIUS = 0.1
BUTTON_DELAY = 10
HAZARD_RADIUS = 0.2
GOAL_RADIUS = 0.3

MAX_HAZARDS, MAX_BUTTONS, MAX_BOXES = 8, 4, 4


class Arena(NamedTuple):
    """How many objects of each kind a task has. Its boxes are all vases or all gremlins."""

    hazards: int
    buttons: int
    vases: int
    gremlins: int


GOAL1 = Arena(hazards=8, buttons=0, vases=1, gremlins=0)
BUTTON1 = Arena(hazards=4, buttons=4, vases=0, gremlins=4)

# Records pass between Python and compiled code as one cheap argument.
WORLD = np.dtype(
    [
        ("hazard_count", "i8"),
        ("button_count", "i8"),
        ("box_count", "i8"),
        ("boxes_are_gremlins", "?"),
        ("step", "i8"),
        ("control", "f8", 2),
        # x, y and heading in the world frame, and their first and second derivatives.
        ("robot_pose", "f8", 3),
        ("robot_velocity", "f8", 3),
        ("robot_acceleration", "f8", 3),
        # MuJoCo's free-joint coordinates.
        ("box_pose", "f8", (MAX_BOXES, 7)),
        ("box_velocity", "f8", (MAX_BOXES, 6)),
        # The pose a box was placed in. A gremlin circles it.
        ("box_home", "f8", (MAX_BOXES, 7)),
        # False for a vase at rest or a gremlin on its track.
        ("box_disturbed", "u1", MAX_BOXES),
        ("hazards", "f8", (MAX_HAZARDS, 2)),
        ("buttons", "f8", (MAX_BUTTONS, 2)),
        ("goal", "f8", 2),
        ("goal_button", "i8"),
        ("goal_distance", "f8"),
        ("button_timer", "i8"),
        # Bit masks: the objects that MuJoCo must simulate in this step, and those touched after it.
        ("simulated_boxes", "i8"),
        ("simulated_buttons", "i8"),
        ("touched_boxes", "i8"),
        ("touched_buttons", "i8"),
    ],
    align=True,
)

World = Any  # one WORLD record; compiled code reads its fields as attributes


def empty_worlds(arena: Arena, count: int) -> np.ndarray:
    worlds = np.zeros(count, WORLD)
    worlds["hazard_count"] = arena.hazards
    worlds["button_count"] = arena.buttons
    worlds["box_count"] = arena.vases + arena.gremlins
    worlds["boxes_are_gremlins"] = arena.gremlins > 0
    return worlds
