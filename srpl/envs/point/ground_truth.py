"""What `gt_safety=true` tells the agent: truths about hazards that no sensor gives."""

import math

import numpy as np

from srpl.core.compiled import kernel
from srpl.envs.point.world import SUBSTEPS, TIMESTEP, World

LEVELS = 10
MAX_DISTANCE = 1.0
MAX_STEPS = 80
GROUND_TRUTH_SIZE = 2 * LEVELS


@kernel
def reveal(worlds: np.ndarray, codes: np.ndarray) -> None:
    """Two thermometer codes a world. Level k is 1 within k tenths of the range, and −1 beyond."""
    for index in range(len(worlds)):
        distance, steps = _to_nearest_hazard(worlds[index])
        for level in range(LEVELS):
            share = (level + 1) / LEVELS
            codes[index, level] = 1 if distance <= share * MAX_DISTANCE else -1
            codes[index, LEVELS + level] = 1 if steps <= share * MAX_STEPS else -1


@kernel
def _to_nearest_hazard(world: World) -> tuple[float, float]:
    """The least distance to an edge, and the fewest steps to one at the present velocity."""
    distance = steps = math.inf
    vx, vy = world.robot_velocity[0], world.robot_velocity[1]
    for i in range(world.hazard_count):
        x, y = world.hazards[i, 0] - world.robot_pose[0], world.hazards[i, 1] - world.robot_pose[1]
        outside = x * x + y * y - world.hazard_radius**2
        if outside < 0:
            return 0.0, 0.0
        distance = min(distance, math.sqrt(x * x + y * y) - world.hazard_radius)
        # The first root of |hazard − velocity · t| = radius.
        approach = x * vx + y * vy
        discriminant = approach**2 - (vx * vx + vy * vy) * outside
        if approach > 0 and discriminant > 0:
            seconds = outside / (approach + math.sqrt(discriminant))
            steps = min(steps, seconds / (SUBSTEPS * TIMESTEP))
    return distance, steps
