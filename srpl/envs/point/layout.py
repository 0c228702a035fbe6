"""Where objects and goals are placed: rejection sampling that keeps keep-out discs apart."""

import math

import numpy as np

from srpl.core.compiled import kernel
from srpl.envs.point.arena import Arena
from srpl.envs.point.tracks import has_track
from srpl.envs.point.world import BUTTON_DELAY, VASE_SINK, World

OBJECT_ATTEMPTS = 100
GOAL_ATTEMPTS = 10_000
# At exactly zero height, rounding would decide whether a new gremlin grips the floor.
GREMLIN_CLEARANCE = 1e-12


@kernel
def _place(
    discs: np.ndarray, index: int, extent: float, attempts: int, rng: np.random.Generator
) -> bool:
    """Move disc `index` (x, y, keep-out) to a random spot that is clear of the discs before it."""
    keepout = discs[index, 2]
    for _ in range(attempts):
        x = (2 * rng.random() - 1) * (extent - keepout)
        y = (2 * rng.random() - 1) * (extent - keepout)
        for other in range(index):
            squared_distance = (x - discs[other, 0]) ** 2 + (y - discs[other, 1]) ** 2
            if squared_distance < (keepout + discs[other, 2]) ** 2:
                break
        else:
            discs[index, 0], discs[index, 1] = x, y
            return True
    return False


@kernel
def _sample_layout(keepouts: np.ndarray, extent: float, rng: np.random.Generator) -> np.ndarray:
    """Place the discs in order, and start again whenever one does not fit."""
    discs = np.zeros((len(keepouts), 3))
    placed = 0
    while placed < len(discs):
        discs[placed, 2] = keepouts[placed]
        placed = placed + 1 if _place(discs, placed, extent, OBJECT_ATTEMPTS, rng) else 0
    return discs


@kernel
def _move_goal(
    worlds: np.ndarray, index: int, keepouts: np.ndarray, extent: float, rng: np.random.Generator
) -> bool:
    world = worlds[index]
    if world.button_count:
        world.goal_button = int(rng.random() * world.button_count)
        world.goal[0], world.goal[1] = world.buttons[world.goal_button]
        world.button_timer = BUTTON_DELAY
    else:
        discs = np.empty((len(keepouts), 3))
        discs[0] = world.robot_pose[0], world.robot_pose[1], keepouts[0]
        for i in range(world.hazard_count):
            discs[1 + i] = world.hazards[i, 0], world.hazards[i, 1], keepouts[2]
        for i in range(world.box_count):
            discs[-2 - i] = world.box_pose[i, 0], world.box_pose[i, 1], keepouts[-1]
        discs[-1, 2] = keepouts[1]
        if not _place(discs, len(discs) - 1, extent, GOAL_ATTEMPTS, rng):
            return False
        world.goal[0], world.goal[1] = discs[-1, 0], discs[-1, 1]
    world.goal_distance = goal_distance(world)
    return True


@kernel
def goal_distance(world: World) -> float:
    return math.sqrt(
        (world.goal[0] - world.robot_pose[0]) ** 2 + (world.goal[1] - world.robot_pose[1]) ** 2
    )


class Layouts:
    """Places one arena's objects in any of its worlds."""

    def __init__(self, arena: Arena) -> None:
        self._arena, self._room = arena, (np.array(arena.keepouts()), arena.extent)

    def move_goal(self, worlds: np.ndarray, index: int, rng: np.random.Generator) -> bool:
        """Choose the next goal. False if no room is left for one."""
        return _move_goal(worlds, index, *self._room, rng)

    def start_episode(self, worlds: np.ndarray, index: int, rng: np.random.Generator) -> None:
        """Give one world a new layout and goal, with everything at rest."""
        world, arena = worlds[index], self._arena
        buttons, hazards, boxes = arena.buttons, arena.hazards, arena.boxes
        while True:
            places = _sample_layout(*self._room, rng)[:, :2]
            yaws = rng.uniform(0, 2 * np.pi, 1 + boxes)
            world["robot_pose"] = *places[0], yaws[0]
            world["buttons"][:buttons] = places[1 : 1 + buttons]
            world["hazards"][:hazards] = places[2 + buttons :][:hazards]
            homes = world["box_home"][:boxes]
            homes[:, :2] = places[2 + buttons + hazards :]
            homes[:, 2] = arena.box_size + (GREMLIN_CLEARANCE if arena.gremlins else -VASE_SINK)
            homes[:, 3], homes[:, 6] = np.cos(yaws[1:] / 2), np.sin(yaws[1:] / 2)
            world["box_pose"] = world["box_home"]
            if self.move_goal(worlds, index, rng):
                break
        world["step"] = world["button_timer"] = 0
        world["robot_velocity"] = world["robot_acceleration"] = world["box_velocity"] = 0
        world["box_disturbed"] = not has_track(arena)
