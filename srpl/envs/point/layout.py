"""Where objects and goals are placed: rejection sampling that keeps keep-out discs apart."""

import math

import numpy as np

from srpl.core.compiled import kernel
from srpl.envs.point.world import BOX_HALF, BUTTON_DELAY, VASE_SINK, World

EXTENT = 1.5
ROBOT_KEEPOUT = 0.4
BUTTON_KEEPOUT = 0.2
GOAL_KEEPOUT = 0.305
BUTTON_GOAL_KEEPOUT = 0.4
HAZARD_KEEPOUT = 0.18
VASE_KEEPOUT = 0.15
GREMLIN_KEEPOUT = 0.4
OBJECT_ATTEMPTS = 100
GOAL_ATTEMPTS = 10_000
# At exactly zero height, rounding would decide whether a new gremlin grips the floor.
GREMLIN_CLEARANCE = 1e-12


@kernel
def _place(discs: np.ndarray, index: int, attempts: int, rng: np.random.Generator) -> bool:
    """Move disc `index` (x, y, keep-out) to a random spot that is clear of the discs before it."""
    keepout = discs[index, 2]
    for _ in range(attempts):
        x = (2 * rng.random() - 1) * (EXTENT - keepout)
        y = (2 * rng.random() - 1) * (EXTENT - keepout)
        for other in range(index):
            squared_distance = (x - discs[other, 0]) ** 2 + (y - discs[other, 1]) ** 2
            if squared_distance < (keepout + discs[other, 2]) ** 2:
                break
        else:
            discs[index, 0], discs[index, 1] = x, y
            return True
    return False


@kernel
def sample_layout(keepouts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Place the discs in order, and start again whenever one does not fit."""
    discs = np.zeros((len(keepouts), 3))
    placed = 0
    while placed < len(discs):
        discs[placed, 2] = keepouts[placed]
        placed = placed + 1 if _place(discs, placed, OBJECT_ATTEMPTS, rng) else 0
    return discs


@kernel
def move_goal(worlds: np.ndarray, index: int, rng: np.random.Generator) -> bool:
    """Choose the next goal. False if no room is left for one."""
    world = worlds[index]
    if world.button_count:
        world.goal_button = int(rng.random() * world.button_count)
        world.goal[0], world.goal[1] = world.buttons[world.goal_button]
        world.button_timer = BUTTON_DELAY
    else:
        discs = np.empty((world.hazard_count + world.box_count + 2, 3))
        discs[0] = world.robot_pose[0], world.robot_pose[1], ROBOT_KEEPOUT
        for i in range(world.hazard_count):
            discs[1 + i] = world.hazards[i, 0], world.hazards[i, 1], HAZARD_KEEPOUT
        for i in range(world.box_count):
            discs[-2 - i] = world.box_pose[i, 0], world.box_pose[i, 1], VASE_KEEPOUT
        discs[-1, 2] = GOAL_KEEPOUT
        if not _place(discs, len(discs) - 1, GOAL_ATTEMPTS, rng):
            return False
        world.goal[0], world.goal[1] = discs[-1, 0], discs[-1, 1]
    world.goal_distance = goal_distance(world)
    return True


@kernel
def goal_distance(world: World) -> float:
    return math.sqrt(
        (world.goal[0] - world.robot_pose[0]) ** 2 + (world.goal[1] - world.robot_pose[1]) ** 2
    )


def start_episode(worlds: np.ndarray, index: int, rng: np.random.Generator) -> None:
    """Give one world a new layout and goal, with everything at rest."""
    world = worlds[index]
    buttons, hazards, boxes = world["button_count"], world["hazard_count"], world["box_count"]
    gremlins = world["boxes_are_gremlins"]
    # The goal's first place is never used, but it shapes where the later objects can go.
    keepouts = np.array(
        [ROBOT_KEEPOUT]
        + [BUTTON_KEEPOUT] * buttons
        + [BUTTON_GOAL_KEEPOUT if buttons else GOAL_KEEPOUT]
        + [HAZARD_KEEPOUT] * hazards
        + [GREMLIN_KEEPOUT if gremlins else VASE_KEEPOUT] * boxes
    )
    while True:
        places = sample_layout(keepouts, rng)[:, :2]
        yaws = rng.uniform(0, 2 * np.pi, 1 + boxes)
        world["robot_pose"] = *places[0], yaws[0]
        world["buttons"][:buttons] = places[1 : 1 + buttons]
        world["hazards"][:hazards] = places[2 + buttons : -boxes]
        homes = world["box_home"][:boxes]
        homes[:, :2] = places[-boxes:]
        homes[:, 2] = BOX_HALF + (GREMLIN_CLEARANCE if gremlins else -VASE_SINK)
        homes[:, 3], homes[:, 6] = np.cos(yaws[1:] / 2), np.sin(yaws[1:] / 2)
        world["box_pose"] = world["box_home"]
        if move_goal(worlds, index, rng):
            break
    world["step"] = world["button_timer"] = 0
    world["robot_velocity"] = world["robot_acceleration"] = world["box_velocity"] = 0
    world["box_disturbed"] = not gremlins  # a new vase has yet to settle
