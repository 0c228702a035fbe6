"""A MuJoCo model's shapes in flat colours, drawn without OpenGL."""

from collections.abc import Mapping
from itertools import product

import mujoco
import numpy as np
from PIL import Image, ImageDraw
from scipy.spatial import ConvexHull

PIXELS = 320
SKY, GRID = "#F3EBD3", "#CFC5A8"
GEOM = mujoco.mjtGeom
CORNERS = np.array(list(product((-1, 1), repeat=3)))


def sketch(
    model: mujoco.MjModel,
    data: mujoco.MjData,
    centre: np.ndarray,
    width: float,
    azimuth: float = 0,
    elevation: float = 15,
    colours: Mapping[str, str] | None = None,
) -> np.ndarray:
    """`width` metres around `centre`, in parallel projection. At azimuth 0°, x points right.

    `colours` replaces the model's for the bodies that it names.
    """
    posed = mujoco.MjData(model)  # the simulation's own data must stay as it is
    posed.qpos[:] = data.qpos
    mujoco.mj_kinematics(model, posed)
    turn, tilt = np.radians([azimuth, elevation])
    right = np.array([np.cos(turn), np.sin(turn), 0])
    away = np.array([-np.sin(turn) * np.cos(tilt), np.cos(turn) * np.cos(tilt), -np.sin(tilt)])
    scale = PIXELS / width
    projection = scale * np.array([right, np.cross(away, right)]).T
    image = Image.new("RGB", (PIXELS, PIXELS), SKY)
    pen = ImageDraw.Draw(image)

    def pixels(points: np.ndarray) -> list[tuple[float, ...]]:
        return list(map(tuple, ((points - centre) @ projection + PIXELS / 2).tolist()))

    def rod(ends: np.ndarray, radius: float, colour: str | tuple[int, ...]) -> None:
        for extra, fill in ((1, (60, 60, 60)), (0, colour)):
            pen.line(pixels(ends), fill, round(2 * (radius * scale + extra)))
            for end in pixels(ends):
                pen.circle(end, radius * scale + extra, fill)

    kinds = [GEOM(kind) for kind in model.geom_type]
    if GEOM.mjGEOM_PLANE in kinds:  # a line each metre shows the motion
        middle = np.append(centre[:2].round(), 0)
        for offset in range(-4, 5):
            for ends in ([[offset, -4, 0], [offset, 4, 0]], [[-4, offset, 0], [4, offset, 0]]):
                pen.line(pixels(middle + ends), GRID)
    farthest = posed.geom_xpos @ away + model.geom_rbound
    for geom in np.argsort(-farthest, kind="stable"):
        kind, size = kinds[geom], model.geom_size[geom]
        place, axes = posed.geom_xpos[geom], posed.geom_xmat[geom].reshape(3, 3)
        own = tuple((255 * model.geom_rgba[geom, :3]).astype(int).tolist())
        colour = (colours or {}).get(model.body(model.geom_bodyid[geom]).name, own)
        if kind == GEOM.mjGEOM_BOX and size.max() < width / 2:  # a table would fill the view
            corners = pixels(place + (CORNERS * size) @ axes.T)
            pen.polygon([corners[i] for i in ConvexHull(corners).vertices], colour, (60, 60, 60))
        elif kind in (GEOM.mjGEOM_SPHERE, GEOM.mjGEOM_CAPSULE, GEOM.mjGEOM_CYLINDER):
            half = size[1] * (kind != GEOM.mjGEOM_SPHERE)
            rod(place + np.outer([-half, half], axes[:, 2]), size[0], colour)
    return np.asarray(image)
