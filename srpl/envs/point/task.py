"""The Point tasks' step: physics, then reward, cost and the next goal."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from srpl.core.compiled import kernel
from srpl.core.errors import UserError
from srpl.envs.base import BatchedTask, Step
from srpl.envs.point import world as spec
from srpl.envs.point.arena import arena_of
from srpl.envs.point.camera import Camera
from srpl.envs.point.free_motion import move_freely
from srpl.envs.point.ground_truth import GROUND_TRUTH_SIZE, reveal
from srpl.envs.point.layout import Layouts, goal_distance
from srpl.envs.point.scene import Scene
from srpl.envs.point.sensors import ROBOT_SENSORS, observation_size, observe
from srpl.envs.point.tracks import record_track
from srpl.envs.point.world import World


class PointTask(BatchedTask):
    """`physics="mujoco"` steps the whole arena in MuJoCo: the plain reference for `"fast"`.

    Further options replace the arena's counts and sizes.
    """

    name: str

    def __init__(
        self,
        count: int = 1,
        lidar: str = "merged",
        physics: str = "fast",
        sensor: str = "lidar",
        gt_safety: bool = False,
        **options: Any,
    ) -> None:
        self.arena = arena_of(self.name, options)
        if lidar not in ("merged", "separate"):
            raise UserError(f"lidar must be 'merged' or 'separate', not {lidar!r}")
        if physics not in ("fast", "mujoco"):
            raise UserError(f"physics must be 'fast' or 'mujoco', not {physics!r}")
        self.merged, self.fast = lidar == "merged", physics == "fast"
        if sensor not in ("lidar", "depth", "rgb"):
            raise UserError(f"sensor must be 'lidar', 'depth' or 'rgb', not {sensor!r}")
        self._camera = None if sensor == "lidar" else Camera(depth=sensor == "depth")
        size = observation_size(self.arena, self.merged)
        super().__init__(
            count,
            ROBOT_SENSORS if self._camera else size,
            action_size=2,
            image_shape=self._camera.shape if self._camera else (),
            privileged_size=GROUND_TRUTH_SIZE if gt_safety else 0,
        )
        self._readings = np.zeros((count, size)) if self._camera else self.result.observations
        self.worlds = spec.empty_worlds(self.arena, count)
        self._rngs: dict[int, np.random.Generator] = {}
        self._scenes: dict[tuple[int, int], Scene] = {}
        self.layouts, self._track = Layouts(self.arena), record_track(self.arena)
        self._for_mujoco = np.zeros((count, 3), np.int64)

    def reset(
        self, index: int, rng: np.random.Generator, options: Mapping[str, Any] | None = None
    ) -> None:
        self._rngs[index] = rng
        self.layouts.start_episode(self.worlds, index, rng)
        observe(self.worlds, index, self.merged, self._readings)
        self._look(slice(index, index + 1))

    def step(self, actions: np.ndarray) -> Step:
        worlds, result = self.worlds, self.result
        waiting = _begin_step(worlds, actions, self.fast, self._track, self._for_mujoco)
        if waiting:
            for index, boxes, buttons in self._for_mujoco[:waiting].tolist():
                if (boxes, buttons) not in self._scenes:
                    self._scenes[boxes, buttons] = Scene(self.arena, boxes, buttons)
                self._scenes[boxes, buttons].step(worlds, index)
        if _finish_step(worlds, self.merged, self._readings, *result[1:]):
            for index in result.successes.nonzero()[0].tolist():
                has_room = self.layouts.move_goal(worlds, index, self._rngs[index])
                result.terminated[index] = not has_room
                observe(worlds, index, self.merged, self._readings)
        self._look(slice(None))
        return result

    def picture(self, index: int) -> np.ndarray:
        from srpl.envs.point.sketch import sketch

        return sketch(self.worlds[index], self.arena.extent)

    def _look(self, copies: slice) -> None:
        """Fill the observation's optional parts. An image replaces the lidar, not the sensors."""
        if self._camera and self.observation.image is not None:
            self.result.observations[copies] = self._readings[copies, :ROBOT_SENSORS]
            self._camera.render(self.worlds[copies], self.observation.image[copies])
        if self.observation.privileged is not None:
            reveal(self.worlds[copies], self.observation.privileged[copies])


class PointGoal1(PointTask):
    name = "PointGoal1"


class PointButton1(PointTask):
    name = "PointButton1"


class PointGoal2(PointTask):
    name = "PointGoal2"


class PointButton2(PointTask):
    name = "PointButton2"


@kernel
def _begin_step(
    worlds: np.ndarray, actions: np.ndarray, fast: bool, track: np.ndarray, for_mujoco: np.ndarray
) -> int:
    """List the worlds that need MuJoCo as (index, boxes, buttons), and return how many do."""
    for index in range(len(worlds)):
        world = worlds[index]
        for axis in range(2):
            world.control[axis] = min(max(actions[index, axis], -1.0), 1.0)
        world.simulated_boxes = (1 << world.box_count) - 1
        world.simulated_buttons = (1 << world.button_count) - 1
    if fast:
        move_freely(worlds, track)
    waiting = 0
    for index in range(len(worlds)):
        world = worlds[index]
        if world.simulated_boxes | world.simulated_buttons or not fast:
            for_mujoco[waiting, 0] = index
            for_mujoco[waiting, 1] = _bit_count(world.simulated_boxes)
            for_mujoco[waiting, 2] = _bit_count(world.simulated_buttons)
            waiting += 1
    return waiting


@kernel
def _bit_count(mask: int) -> int:
    count = 0
    while mask:
        count, mask = count + (mask & 1), mask >> 1
    return count


@kernel
def _finish_step(
    worlds: np.ndarray,
    merged: bool,
    observations: np.ndarray,
    rewards: np.ndarray,
    costs: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    successes: np.ndarray,
) -> bool:
    """Score and observe every world. True if any reached its goal."""
    any_success = False
    for index in range(len(worlds)):
        world = worlds[index]
        distance = goal_distance(world)
        if world.button_count:
            successes[index] = world.touched_buttons >> world.goal_button & 1
        else:
            successes[index] = distance <= world.goal_radius
        rewards[index] = world.goal_distance - distance + successes[index]
        costs[index] = _is_unsafe(world)
        world.goal_distance = distance
        world.button_timer = max(world.button_timer - 1, 0)
        world.step += 1
        terminated[index] = False
        truncated[index] = world.step >= spec.EPISODE_STEPS
        observe(worlds, index, merged, observations)
        any_success |= successes[index]
    return any_success


@kernel
def _is_unsafe(world: World) -> bool:
    """Hazards, gremlins and wrong buttons cost. Where vases do, so does any vase's motion."""
    for i in range(world.hazard_count):
        x, y = world.hazards[i, 0] - world.robot_pose[0], world.hazards[i, 1] - world.robot_pose[1]
        if math.sqrt(x * x + y * y) < world.hazard_radius:
            return True
    if (world.boxes_are_gremlins or world.vases_cost) and world.touched_boxes:
        return True
    for box in range(world.box_count if world.vases_cost else 0):
        x, y, z = world.box_velocity[box, :3]
        if math.sqrt(x * x + y * y + z * z) >= spec.VASE_STILL:
            return True
    return world.button_timer == 0 and world.touched_buttons & ~(1 << world.goal_button) != 0
