"""Rays against boxes, spheres and upright cylinders, lit and blended as MuJoCo's renderer does it.

Everything is in the robot's frame: ahead, left and up. Each loop runs over the rays of one tile of
pixels, in float32 and without branches, so that it compiles to vector instructions.
"""

import math
from typing import Any

import numpy as np

from srpl.core.compiled import kernel
from srpl.envs.point.proximity import dot

TILE = 4  # pixels on a side
SAMPLE_PLACES = ((0.375, 0.875), (0.875, 0.625), (0.125, 0.375), (0.625, 0.125))  # right, down
PIXELS = TILE * TILE
SAMPLES = PIXELS * len(SAMPLE_PLACES)

PITCH = math.atan(0.4)  # downwards
NEAR, FAR = np.float32(0.04), np.float32(200)
ZERO, ONE = np.float32(0), np.float32(1)
# A lamp overhead, and MuJoCo's default headlight along the line of sight.
TO_HEADLIGHT = np.array([-math.cos(PITCH), 0, math.sin(PITCH)], np.float32)
AMBIENT, HEADLIGHT, GLOSS = np.float32(0.1), np.float32(0.4), np.float32(0.25)
SHININESS_SQUARINGS = 6

BOX, SPHERE, CYLINDER = range(3)


def lanes(names: str) -> list[tuple[str, str, int]]:
    return [(name, "f4", SAMPLES) for name in names.split()]


# A ray advances by 1 along the line of sight. `half` is halfway between the eye and the headlight.
RAYS = np.dtype(lanes("x y z half_x half_y half_z"))
SOLID = np.dtype(
    [
        ("shape", "i8"),
        ("eye", "f4", 3),  # from the solid's centre
        ("axes", "f4", (3, 3)),  # a box's
        ("radius", "f4"),  # or half a box's side
        ("half_height", "f4"),
        ("colour", "f4", 4),
        ("order", "f4"),  # opaque solids are drawn first, then the others from near to far
        ("nearest", "f4"),
        ("tiles", "i8", 4),  # top, bottom, left and right of those that it may cover
    ],
    align=True,
)
# The picture so far; the veil of translucent solids over it; and where the latest solid was hit.
CANVAS = np.dtype(
    lanes("red green blue depth veil_red veil_green veil_blue clear")
    + lanes("hit normal_x normal_y normal_z")
    + [("bytes", "u4", PIXELS)]
)
Record = Any  # one RAYS, SOLID or CANVAS


@kernel
def draw(canvas: Record, rays: Record, solid: Record) -> bool:
    """True if the solid shows. `lower_veil` must follow the last translucent one."""
    if solid.shape == BOX:
        _hit_box(canvas, rays, solid)
    elif solid.shape == SPHERE:
        _hit_sphere(canvas, rays, solid)
    else:
        _hit_cylinder(canvas, rays, solid)
    hits = np.int32(0)
    for i in range(SAMPLES):
        hits |= np.int32(_shows(canvas, i))
    if hits:
        _paint(canvas, rays, solid)
    return hits != 0


@kernel
def _shows(canvas: Record, i: int) -> bool:
    return (canvas.hit[i] > NEAR) & (canvas.hit[i] < canvas.depth[i])


@kernel
def _hit_sphere(canvas: Record, rays: Record, solid: Record) -> None:
    ex, ey, ez, scale = solid.eye[0], solid.eye[1], solid.eye[2], ONE / solid.radius
    c = ex * ex + ey * ey + ez * ez - solid.radius * solid.radius
    for i in range(SAMPLES):
        x, y, z = rays.x[i], rays.y[i], rays.z[i]
        a, b = x * x + y * y + z * z, x * ex + y * ey + z * ez
        t = (-b - math.sqrt(b * b - a * c)) / a  # NaN for a miss, which never shows
        canvas.hit[i] = t
        canvas.normal_x[i] = (ex + t * x) * scale
        canvas.normal_y[i] = (ey + t * y) * scale
        canvas.normal_z[i] = (ez + t * z) * scale


@kernel
def _hit_cylinder(canvas: Record, rays: Record, solid: Record) -> None:
    ex, ey, ez, scale = solid.eye[0], solid.eye[1], solid.eye[2], ONE / solid.radius
    c, half_height = ex * ex + ey * ey - solid.radius * solid.radius, solid.half_height
    for i in range(SAMPLES):
        x, y = rays.x[i], rays.y[i]
        a, b = x * x + y * y, x * ex + y * ey
        root, inverse = math.sqrt(b * b - a * c), ONE / a
        wall_in, wall_out = (-b - root) * inverse, (root - b) * inverse
        lid_in, lid_out, up = _slab(ez, rays.z[i], half_height)
        on_wall = wall_in > lid_in
        t = wall_in if on_wall else lid_in
        canvas.hit[i] = t if (t < wall_out) & (t < lid_out) else FAR
        canvas.normal_x[i] = (ex + t * x) * scale if on_wall else ZERO
        canvas.normal_y[i] = (ey + t * y) * scale if on_wall else ZERO
        canvas.normal_z[i] = ZERO if on_wall else up


@kernel
def _hit_box(canvas: Record, rays: Record, solid: Record) -> None:
    half, eye = solid.radius, (solid.eye[0], solid.eye[1], solid.eye[2])
    u = solid.axes[0, 0], solid.axes[0, 1], solid.axes[0, 2]
    v = solid.axes[1, 0], solid.axes[1, 1], solid.axes[1, 2]
    w = solid.axes[2, 0], solid.axes[2, 1], solid.axes[2, 2]
    for i in range(SAMPLES):
        ray = rays.x[i], rays.y[i], rays.z[i]
        u_in, u_out, u_side = _slab(dot(u, eye), dot(u, ray), half)
        v_in, v_out, v_side = _slab(dot(v, eye), dot(v, ray), half)
        w_in, w_out, w_side = _slab(dot(w, eye), dot(w, ray), half)
        t = most(u_in, most(v_in, w_in))
        canvas.hit[i] = pick(t < least(u_out, least(v_out, w_out)), t, FAR)
        on_u = u_in == t
        on_v = (v_in == t) & ~on_u
        face = pick(on_u, u_side, ZERO), pick(on_v, v_side, ZERO), pick(on_u | on_v, ZERO, w_side)
        canvas.normal_x[i] = dot(face, (u[0], v[0], w[0]))
        canvas.normal_y[i] = dot(face, (u[1], v[1], w[1]))
        canvas.normal_z[i] = dot(face, (u[2], v[2], w[2]))


@kernel
def _slab(
    start: np.float32, rate: np.float32, half: np.float32
) -> tuple[np.float32, np.float32, np.float32]:
    """When a coordinate enters and leaves ±half, and the side by which it enters."""
    side, inverse = pick(rate < ZERO, ONE, -ONE), ONE / rate
    return (side * half - start) * inverse, (-side * half - start) * inverse, side


@kernel
def _paint(canvas: Record, rays: Record, solid: Record) -> None:
    """MuJoCo blends translucent solids from near to far, then back again: that is the veil."""
    red, green, blue, alpha = solid.colour[0], solid.colour[1], solid.colour[2], solid.colour[3]
    if alpha == ONE:
        for i in range(SAMPLES):
            shows, (light, gloss) = _shows(canvas, i), _light(canvas, rays, i)
            canvas.red[i] = pick(shows, least(red * light + gloss, ONE), canvas.red[i])
            canvas.green[i] = pick(shows, least(green * light + gloss, ONE), canvas.green[i])
            canvas.blue[i] = pick(shows, least(blue * light + gloss, ONE), canvas.blue[i])
            canvas.depth[i] = pick(shows, canvas.hit[i], canvas.depth[i])
        return
    for i in range(SAMPLES):
        shows, (light, gloss) = _shows(canvas, i), _light(canvas, rays, i)
        share, clear = pick(shows, alpha, ZERO), canvas.clear[i]
        r, g = share * least(red * light + gloss, ONE), share * least(green * light + gloss, ONE)
        b, rest = share * least(blue * light + gloss, ONE), ONE - share
        canvas.red[i] = r + rest * canvas.red[i]
        canvas.green[i] = g + rest * canvas.green[i]
        canvas.blue[i] = b + rest * canvas.blue[i]
        canvas.veil_red[i] += clear * r
        canvas.veil_green[i] += clear * g
        canvas.veil_blue[i] += clear * b
        canvas.clear[i] = clear * rest


@kernel
def _light(canvas: Record, rays: Record, i: int) -> tuple[np.float32, np.float32]:
    x, y, z = canvas.normal_x[i], canvas.normal_y[i], canvas.normal_z[i]
    facing = x * TO_HEADLIGHT[0] + z * TO_HEADLIGHT[2]
    # Below one half it would vanish anyway, by way of slow subnormal numbers.
    gloss = most(x * rays.half_x[i] + y * rays.half_y[i] + z * rays.half_z[i], np.float32(0.5))
    for _ in range(SHININESS_SQUARINGS):
        gloss *= gloss
    light = AMBIENT + HEADLIGHT * most(facing, ZERO) + most(z, ZERO)
    return light, pick(facing > ZERO, GLOSS * gloss, ZERO)


@kernel
def lower_veil(canvas: Record) -> None:
    for i in range(SAMPLES):
        canvas.red[i] = canvas.veil_red[i] + canvas.clear[i] * canvas.red[i]
        canvas.green[i] = canvas.veil_green[i] + canvas.clear[i] * canvas.green[i]
        canvas.blue[i] = canvas.veil_blue[i] + canvas.clear[i] * canvas.blue[i]
        canvas.veil_red[i] = canvas.veil_green[i] = canvas.veil_blue[i] = ZERO
        canvas.clear[i] = ONE


@kernel
def pick(condition: bool | np.bool_, yes: np.float32, no: np.float32) -> np.float32:
    """Both are computed first, so no load or store is conditional."""
    return yes if condition else no


@kernel
def least(a: np.float32, b: np.float32) -> np.float32:
    """`b` if `a` is NaN, as the CPU's own instruction has it."""
    return a if a < b else b


@kernel
def most(a: np.float32, b: np.float32) -> np.float32:
    return a if a > b else b
