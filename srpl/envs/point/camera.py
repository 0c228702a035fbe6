"""The robot's `vision` camera in Safety-Gymnasium's scene, ray cast a tile at a time."""

import math
from functools import cache

import numpy as np

from srpl.core.compiled import kernel
from srpl.envs.point import solids as scene
from srpl.envs.point import world as spec
from srpl.envs.point.rays import (
    BOX,
    CANVAS,
    FAR,
    ONE,
    PITCH,
    PIXELS,
    RAYS,
    SAMPLE_PLACES,
    SAMPLES,
    SOLID,
    SPHERE,
    TILE,
    TO_HEADLIGHT,
    ZERO,
    Record,
    draw,
    lanes,
    least,
    lower_veil,
    most,
    pick,
)
from srpl.envs.point.solids import EYE_HEIGHT, MAX_SOLIDS, SIZE, TILES

DEPTH_RANGE = 5.0  # metres, across the depth channel's 255 levels
FLOOR_HALF = np.float32(3.5)
CHECK = 0.35  # the side of a square on the floor
TEXEL = CHECK / 50

# What a tile shows whatever the world: the robot, or else where its rays meet the floor's plane.
BACKDROP = np.dtype(
    [
        *lanes("red green blue depth floor_x floor_y floor_depth sharpness contrast"),
        ("farthest", "f4"),
        ("sees_floor", "?"),
    ],
    align=True,
)


class Camera:
    """Matches MuJoCo's renderer: four samples a pixel, and the first of them gives its depth."""

    def __init__(self, depth: bool) -> None:
        self.shape = (SIZE, SIZE, 3 + depth)
        self._colours = np.array(list(scene.COLOURS.values()), np.float32)
        self._rays = np.stack([_rays(mirrored=False), _rays(mirrored=True)])
        self._canvas = np.zeros(1, CANVAS)
        self._canvas["clear"] = 1
        self._solids = np.zeros((2, MAX_SOLIDS), SOLID)
        self._backdrop, self._still = _bare_floor(self._rays[0]), np.zeros(self.shape, np.uint8)
        rays = np.stack([self._rays[0], _rays_at_the_body()])
        _add_robot(self._backdrop, self._still, rays, self._canvas, self._solids, self._colours)

    def render(self, worlds: np.ndarray, images: np.ndarray) -> None:
        """One image for each world."""
        fixed = self._backdrop, self._still, self._rays, self._colours
        _render(worlds, images, *fixed, self._canvas, self._solids)


def _rays(mirrored: bool) -> np.ndarray:
    """Within a tile, rays are in order of sample, row and column. The view is 90° wide."""
    pixels = np.arange(SIZE).reshape(TILES, TILE)
    right, down = np.array(SAMPLE_PLACES).T[..., None, None]
    across = (pixels[None, :, None, None, :] + right) * 2 / SIZE - 1
    up = 1 - (pixels[:, None, None, :, None] + down) * 2 / SIZE
    cos, sin = math.cos(PITCH), math.sin(PITCH)
    parts = cos + up * sin, -across, (up * cos - sin) * (-1 if mirrored else 1)
    directions = np.stack(np.broadcast_arrays(*parts), axis=-1).reshape(TILES, TILES, SAMPLES, 3)
    halfway = TO_HEADLIGHT - directions / np.linalg.norm(directions, axis=-1, keepdims=True)
    halfway /= np.linalg.norm(halfway, axis=-1, keepdims=True)
    rays = np.zeros((TILES, TILES), RAYS)
    for axis, name in enumerate("xyz"):
        rays[name], rays[f"half_{name}"] = directions[..., axis], halfway[..., axis]
    return rays


@cache
def _rays_at_the_body() -> np.ndarray:
    """The robot's sphere is so near that its mesh shows. Rays that miss the mesh become NaN."""
    rays, step = _rays(mirrored=False), math.pi / scene.STACKS
    directions = np.stack([rays[axis] for axis in "xyz"], axis=-1)
    azimuths = (np.arange(scene.SLICES) + 0.5) * 2 * math.pi / scene.SLICES
    eye, flat = EYE_HEIGHT / spec.ROBOT_RADIUS - 1, math.cos(math.pi / scene.SLICES)
    enter, leave = np.zeros(rays["x"].shape), np.full(rays["x"].shape, np.inf)
    for middle in np.arange(step / 2, math.pi / 2, step):  # each ring of the upper half's facets
        out, up = math.cos(middle) / flat, math.sin(middle)
        rates = directions @ [out * np.cos(azimuths), out * np.sin(azimuths), azimuths * 0 + up]
        crossings = (math.cos(step / 2) - up * eye) / rates
        enter = np.maximum(enter, np.where(rates < 0, crossings, 0).max(axis=-1))
        leave = np.minimum(leave, np.where(rates > 0, crossings, np.inf).min(axis=-1))
    rays["x"][enter > leave] = np.nan
    return rays


def _bare_floor(rays: np.ndarray) -> np.ndarray:
    backdrop = np.zeros(rays.shape, BACKDROP)
    descent = np.maximum(-rays["z"], EYE_HEIGHT / FAR)
    depth = backdrop["floor_depth"] = EYE_HEIGHT / descent
    backdrop["floor_x"], backdrop["floor_y"] = rays["x"] * depth, rays["y"] * depth
    # OpenGL blurs a texture evenly, by the longer side of a pixel's footprint.
    footprint = depth / descent * np.hypot(1, rays["y"] * math.cos(PITCH)) * 2 / SIZE
    blur = np.maximum(footprint, TEXEL)
    backdrop["sharpness"] = 2 * np.maximum(CHECK / blur, 1)
    backdrop["contrast"] = np.clip(2 - blur / CHECK, 0, 1)
    return backdrop


@kernel
def _add_robot(
    backdrop: np.ndarray,
    still: np.ndarray,
    rays: np.ndarray,
    canvases: np.ndarray,
    solids: np.ndarray,
    colours: np.ndarray,
) -> None:
    """`still` becomes the image of the robot alone, which serves for tiles that show no more."""
    canvas, body, arrow = canvases[0], solids[0, 0], solids[0, 1]
    frame, radius, half = (0.0, 0.0, 1.0, 0.0), spec.ROBOT_RADIUS, spec.ARROW_HALF
    scene.place(body, SPHERE, frame, (0.0, 0.0, radius), (radius, radius), colours, scene.ROBOT)
    scene.place(
        arrow, BOX, frame, (spec.ARROW_OFFSET, 0.0, radius), (half, half), colours, scene.ARROW
    )
    body.radius = radius
    for axis in range(3):
        arrow.axes[axis, axis] = 1
    for row in range(TILES):
        for column in range(TILES):
            tile = backdrop[row, column]
            _blank(canvas)
            draw(canvas, rays[1, row, column], body)
            draw(canvas, rays[0, row, column], arrow)
            lower_veil(canvas)
            _develop(canvas, still, row, column)
            for i in range(SAMPLES):
                tile.red[i], tile.green[i] = canvas.red[i], canvas.green[i]
                tile.blue[i], tile.depth[i] = canvas.blue[i], canvas.depth[i]
                if tile.depth[i] < FAR:
                    tile.floor_x[i] = FAR  # off the floor
                else:
                    tile.sees_floor |= tile.floor_depth[i] < FAR / 2
                tile.farthest = max(tile.farthest, tile.depth[i])


@kernel
def _render(
    worlds: np.ndarray,
    images: np.ndarray,
    backdrop: np.ndarray,
    still: np.ndarray,
    rays: np.ndarray,
    colours: np.ndarray,
    canvases: np.ndarray,
    solids: np.ndarray,
) -> None:
    canvas, direct, mirrored = canvases[0], solids[0], solids[1]
    # For each tile, the solids that may show in it directly, and those that may in the floor.
    lists = np.empty((2, TILES, TILES, MAX_SOLIDS), np.uint8)
    counts = np.empty((2, TILES, TILES), np.uint8)
    for index in range(len(worlds)):
        world, image = worlds[index], images[index]
        count = scene.list_solids(world, colours, direct)
        counts.fill(0)
        for number in _in_order(direct, count):
            mirrored[number] = direct[number]
            scene.reflect(mirrored[number])
            for view in range(2):
                _enlist(solids[view, number], number, view, backdrop, lists, counts)
        x, y, heading = world.robot_pose[0], world.robot_pose[1], world.robot_pose[2]
        cos, sin = np.float32(math.cos(heading)), np.float32(math.sin(heading))
        frame = np.float32(x), np.float32(y), cos, sin
        source, target = still.reshape(-1), image.reshape(-1)
        for i in range(len(source)):
            target[i] = source[i]
        for row in range(TILES):
            for column in range(TILES):
                tile = backdrop[row, column]
                if not tile.sees_floor and not counts[0, row, column]:
                    continue
                _blank(canvas)
                for view in (1, 0):
                    if view == 0:
                        _lay_floor(canvas, tile, frame, colours)
                    veiled = False
                    for slot in range(counts[view, row, column]):
                        solid = solids[view, lists[view, row, column, slot]]
                        shown = draw(canvas, rays[view, row, column], solid)
                        veiled |= shown and solid.colour[3] < 1
                    if veiled:
                        lower_veil(canvas)
                _develop(canvas, image, row, column)


@kernel
def _in_order(solids: np.ndarray, count: int) -> np.ndarray:
    numbers = np.empty(count, np.int64)
    for number in range(count):
        slot = number
        while slot and solids[numbers[slot - 1]].order > solids[number].order:
            numbers[slot] = numbers[slot - 1]
            slot -= 1
        numbers[slot] = number
    return numbers


@kernel
def _enlist(
    solid: Record,
    number: int,
    view: int,
    backdrop: np.ndarray,
    lists: np.ndarray,
    counts: np.ndarray,
) -> None:
    scene.find_tiles(solid, view == 1)
    if solid.nearest > FAR:
        return
    for row in range(max(solid.tiles[0], 0), min(solid.tiles[1] + 1, TILES)):
        for column in range(max(solid.tiles[2], 0), min(solid.tiles[3] + 1, TILES)):
            tile = backdrop[row, column]
            if tile.sees_floor if view else solid.nearest < tile.farthest:
                lists[view, row, column, counts[view, row, column]] = number
                counts[view, row, column] += 1


@kernel
def _blank(canvas: Record) -> None:
    for i in range(SAMPLES):
        canvas.red[i] = canvas.green[i] = canvas.blue[i] = ZERO
        canvas.depth[i] = FAR


@kernel
def _lay_floor(
    canvas: Record, tile: Record, frame: tuple[np.float32, ...], colours: np.ndarray
) -> None:
    """The floor adds to the reflections on the canvas. The robot covers both."""
    x0, y0, cos, sin = frame
    red, green, blue = colours[scene.DARK, 0], colours[scene.DARK, 1], colours[scene.DARK, 2]
    more_red, more_green = colours[scene.LIGHT, 0] - red, colours[scene.LIGHT, 1] - green
    more_blue, half = colours[scene.LIGHT, 2] - blue, np.float32(0.5)
    for i in range(SAMPLES):
        x = x0 + cos * tile.floor_x[i] - sin * tile.floor_y[i]
        y = y0 + sin * tile.floor_x[i] + cos * tile.floor_y[i]
        floor = (abs(x) < FLOOR_HALF) & (abs(y) < FLOOR_HALF)
        pattern = _stripe(x, tile.sharpness[i]) * _stripe(y, tile.sharpness[i]) * tile.contrast[i]
        light = half + half * pattern
        r, g, b = red + light * more_red, green + light * more_green, blue + light * more_blue
        canvas.red[i] = pick(floor, least(canvas.red[i] + r, ONE), tile.red[i])
        canvas.green[i] = pick(floor, least(canvas.green[i] + g, ONE), tile.green[i])
        canvas.blue[i] = pick(floor, least(canvas.blue[i] + b, ONE), tile.blue[i])
        canvas.depth[i] = pick(floor, tile.floor_depth[i], tile.depth[i])


@kernel
def _stripe(coordinate: np.float32, sharpness: np.float32) -> np.float32:
    """A square wave of ±1 with sloping edges."""
    phase = coordinate * np.float32(0.5 / CHECK) - np.float32(0.25)
    from_edge = np.float32(0.5) - np.float32(2) * abs(phase - np.floor(phase + np.float32(0.5)))
    return most(least(from_edge * sharpness, ONE), -ONE)


@kernel
def _develop(canvas: Record, image: np.ndarray, row: int, column: int) -> None:
    half = np.float32(0.5)
    for i in range(PIXELS):
        red, green, blue = _level(canvas.red, i), _level(canvas.green, i), _level(canvas.blue, i)
        depth = least(canvas.depth[i] * np.float32(255 / DEPTH_RANGE), np.float32(255)) + half
        canvas.bytes[i] = red | green << 8 | blue << 16 | np.int32(depth) << 24
    channels = image.shape[2]
    for i in range(PIXELS):
        y, x = np.uint64(row * TILE + i // TILE), np.uint64(column * TILE + i % TILE)
        packed = canvas.bytes[i]
        image[y, x, 0], image[y, x, 1], image[y, x, 2] = packed, packed >> 8, packed >> 16
        if channels == 4:
            image[y, x, 3] = packed >> 24


@kernel
def _level(samples: np.ndarray, i: int) -> np.int32:
    total = samples[i] + samples[i + PIXELS] + samples[i + 2 * PIXELS] + samples[i + 3 * PIXELS]
    return np.int32(total * np.float32(255 / 4) + np.float32(0.5))
