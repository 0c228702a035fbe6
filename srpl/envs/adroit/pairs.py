"""Ruling out contact pairs by capsules, which fit fingers better than MuJoCo's spheres do."""

from typing import Any

import mujoco
import numpy as np

from srpl.core.compiled import kernel
from srpl.envs.adroit.native import numbers

FIELDS = "geom_xpos", "geom_xmat"


def describe_pairs(model: mujoco.MjModel) -> np.ndarray:
    """A row for each pair: its geoms, their capsules' half lengths and reach, and two margins.

    Each geom lies within a capsule about its z axis. MuJoCo skips a pair whose bounding spheres
    are farther apart than its margin, so the second margin, which is negative, switches it off.
    """
    x, y, z = model.geom_size.T
    box = model.geom_type == mujoco.mjtGeom.mjGEOM_BOX
    plane = model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE
    radii, half_lengths = np.select([box, plane], [np.hypot(x, y), np.inf], x), np.where(box, z, y)
    geoms, margins = np.stack([model.pair_geom1, model.pair_geom2]), model.pair_margin
    # Twice the margin, because MuJoCo may find two boxes nearer than they are.
    reach = radii[geoms].sum(axis=0) + 2 * margins
    off = -model.geom_rbound[geoms].sum(axis=0)
    return np.column_stack([*geoms, *half_lengths[geoms], reach, margins, off])


@kernel
def rule_out_far_pairs(pairs: np.ndarray, data: Any, margins: np.ndarray) -> None:
    """Set the model's `margins` for the geoms' current places."""
    for index in range(len(pairs)):
        a, b = int(pairs[index, 0]), int(pairs[index, 1])
        half_a, half_b, reach = pairs[index, 2], pairs[index, 3], pairs[index, 4]
        centres = numbers(data.geom_xpos, (max(a, b) + 1, 3))
        frames = numbers(data.geom_xmat, (max(a, b) + 1, 3, 3))
        square = along_a = along_b = cosine = 0.0
        for axis in range(3):
            offset = centres[b, axis] - centres[a, axis]
            square += offset * offset
            along_a += offset * frames[a, axis, 2]
            along_b += offset * frames[b, axis, 2]
            cosine += frames[a, axis, 2] * frames[b, axis, 2]
        if square < (reach + half_a + half_b) ** 2:
            # The two axes are nearest at s and t from their centres.
            s = (along_a - cosine * along_b) / max(1 - cosine**2, 1e-12)
            t = min(max(min(max(s, -half_a), half_a) * cosine - along_b, -half_b), half_b)
            s = min(max(t * cosine + along_a, -half_a), half_a)
            square += s * s + t * t - 2 * (s * along_a - t * along_b + s * t * cosine)
        margins[index] = pairs[index, 6 if square > reach**2 else 5]
