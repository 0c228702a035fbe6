"""A Point world as the solids that its camera may see, in the order in which they are drawn."""

import math

import numpy as np

from srpl.config.arena import MAX_BOXES, MAX_BUTTONS, MAX_HAZARDS
from srpl.core.compiled import kernel
from srpl.envs.point import world as spec
from srpl.envs.point.proximity import axes_of
from srpl.envs.point.rays import BOX, CYLINDER, NEAR, PITCH, SPHERE, TILE, Record
from srpl.envs.point.scene import gremlin_pull
from srpl.envs.point.sensors import to_robot_frame
from srpl.envs.point.world import World

SIZE = 64
TILES = SIZE // TILE  # on a side
EYE_HEIGHT = 0.25
REFLECTANCE = 0.1
# MuJoCo draws round shapes as meshes of slices and stacks, which lie this far out on average.
SLICES, STACKS = 28, 16
_SLICE_SAG, _STACK_SAG = (math.pi / SLICES) ** 2 / 3, (math.pi / STACKS / 2) ** 2 / 3
MESH_RADIUS = (1.0, 1 - _SLICE_SAG - _STACK_SAG, 1 - _SLICE_SAG)  # by shape
MAX_SOLIDS = 1 + MAX_HAZARDS + MAX_BUTTONS + 2 * MAX_BOXES

# Red, green, blue and opacity. An anchor marks where its gremlin is being pulled.
COLOURS = {
    "robot": (0.7412, 0.0431, 0.1843, 1),
    "arrow": (0.0039, 0.1529, 0.3961, 1),
    "goal": (0, 1, 0, 0.25),
    "button's goal": (0, 1, 0, 0.1),
    "hazard": (0, 0, 1, 0.25),
    "button": (1, 0.5, 0, 1),
    "vase": (0, 1, 1, 1),
    "gremlin": (0.5, 0, 1, 1),
    "anchor": (0.5, 0, 1, 0.1),
    "dark tile": (219 / 255, 214 / 255, 195 / 255, 1),
    "light tile": (241 / 255, 233 / 255, 218 / 255, 1),
}
ROBOT, ARROW, GOAL, BUTTON_GOAL, HAZARD, BUTTON, VASE, GREMLIN, ANCHOR, DARK, LIGHT = range(11)
HAZARD_HEIGHT, HAZARD_HALF_HEIGHT, GOAL_LIFT = 0.02, 0.01, 0.01


@kernel
def list_solids(world: World, colours: np.ndarray, solids: np.ndarray) -> int:
    """Fill `solids`, and return how many there are."""
    cos, sin = math.cos(world.robot_pose[2]), math.sin(world.robot_pose[2])
    frame, count = (world.robot_pose[0], world.robot_pose[1], cos, sin), 0
    for i in range(world.hazard_count):
        centre = world.hazards[i, 0], world.hazards[i, 1], HAZARD_HEIGHT
        size = world.hazard_radius, HAZARD_HALF_HEIGHT
        place(solids[count], CYLINDER, frame, centre, size, colours, HAZARD)
        count += 1
    for i in range(world.button_count):
        centre = world.buttons[i, 0], world.buttons[i, 1], world.button_radius
        size = world.button_radius, world.button_radius
        place(solids[count], SPHERE, frame, centre, size, colours, BUTTON)
        count += 1
    size = world.box_half, world.box_half
    for i in range(world.box_count):
        pose, kind = world.box_pose[i], GREMLIN if world.boxes_are_gremlins else VASE
        place(solids[count], BOX, frame, (pose[0], pose[1], pose[2]), size, colours, kind)
        _turn(solids[count], pose, cos, sin)
        count += 1
        if world.boxes_are_gremlins:
            home = world.box_home[i]
            centre = home[0], home[1], home[2]
            if world.step:
                offset = gremlin_pull(world.step * spec.SUBSTEPS - 1, world.box_half)
                centre = home[0] + offset[0], home[1] + offset[1], home[2] + offset[2]
            place(solids[count], BOX, frame, centre, size, colours, ANCHOR)
            _turn(solids[count], home, cos, sin)
            count += 1
    radius = world.goal_radius
    centre = world.goal[0], world.goal[1], radius / 2 + GOAL_LIFT
    kind = BUTTON_GOAL if world.button_count else GOAL
    place(solids[count], CYLINDER, frame, centre, (radius, radius / 2), colours, kind)
    return count + 1


@kernel
def place(
    solid: Record,
    shape: int,
    frame: tuple[float, float, float, float],
    centre: tuple[float, float, float],
    size: tuple[float, float],
    colours: np.ndarray,
    kind: int,
) -> None:
    ahead, left = to_robot_frame(centre[0] - frame[0], centre[1] - frame[1], frame[2], frame[3])
    solid.eye[0], solid.eye[1], solid.eye[2] = -ahead, -left, EYE_HEIGHT - centre[2]
    solid.shape, solid.radius, solid.half_height = shape, size[0] * MESH_RADIUS[shape], size[1]
    for channel in range(4):
        solid.colour[channel] = colours[kind, channel]
    distance = math.sqrt(ahead**2 + left**2 + solid.eye[2] ** 2)
    bound = size[0] * math.sqrt(3) if shape == BOX else math.sqrt(size[0] ** 2 + size[1] ** 2)
    solid.order = distance - bound - (1e3 if colours[kind, 3] == 1 else 0)


@kernel
def _turn(solid: Record, pose: np.ndarray, cos: float, sin: float) -> None:
    for row, axis in enumerate(axes_of(pose)):
        solid.axes[row, 0], solid.axes[row, 1] = to_robot_frame(axis[0], axis[1], cos, sin)
        solid.axes[row, 2] = axis[2]


@kernel
def reflect(solid: Record) -> None:
    """The floor shows a faint copy of what an eye as far below it would see."""
    solid.eye[2] -= 2 * EYE_HEIGHT
    for channel in range(3):
        solid.colour[channel] *= REFLECTANCE


@kernel
def find_tiles(solid: Record, mirrored: bool) -> None:
    """Project the corners of an upright box around the solid."""
    top = left = nearest = math.inf
    bottom = right = highest = -math.inf
    lowest, in_front = math.inf, False
    for corner in range(8):
        x = _extent(solid, 0) * (1 if corner & 1 else -1) - solid.eye[0]
        y = _extent(solid, 1) * (1 if corner & 2 else -1) - solid.eye[1]
        z = _extent(solid, 2) * (1 if corner & 4 else -1) - solid.eye[2]
        z = -z if mirrored else z
        depth = x * math.cos(PITCH) - z * math.sin(PITCH)
        up = x * math.sin(PITCH) + z * math.cos(PITCH)
        in_front |= depth > NEAR
        nearest, lowest, highest = min(nearest, depth), min(lowest, up), max(highest, up)
        scale = 1 / max(depth, NEAR)
        top, bottom = min(top, -up * scale), max(bottom, -up * scale)
        left, right = min(left, -y * scale), max(right, -y * scale)
    if nearest < NEAR:  # an edge may cross the near plane at any height between its ends
        top, bottom = min(top, float(-highest / NEAR)), max(bottom, float(-lowest / NEAR))
    solid.nearest = nearest if in_front else math.inf
    for side, edge in enumerate((top, bottom, left, right)):
        solid.tiles[side] = math.floor(min(max((edge + 1) * TILES / 2, -1), TILES))


@kernel
def _extent(solid: Record, axis: int) -> float:
    if solid.shape == BOX:
        axes = solid.axes
        return solid.radius * (abs(axes[0, axis]) + abs(axes[1, axis]) + abs(axes[2, axis]))
    return solid.half_height if axis == 2 else solid.radius
