"""The 240 lidar rays, of which MetaDrive casts those that point near a body.

No tighter choice gives its readings: Bullet reports hits for some rays that miss a car by 15 cm.
"""

import math

import numpy as np
from numpy.typing import NDArray

from srpl.core.compiled import kernel
from srpl.envs.driving.bodies import OTHER_BODIES
from srpl.envs.driving.world import SENSOR_RANGE, World

RAYS = 240
RAY_HEIGHT = 1.2


def scan(world: World, fractions: NDArray[np.float32]) -> None:
    """Write how far each ray gets, where that may be less than its whole length."""
    ego = world.ego
    sensed = world.sensed_by(ego, world.bodies.values())
    if not sensed:
        return
    origin, cast = (*ego.position, RAY_HEIGHT), world.physics.ray_test_closest
    circles = np.array([(*body.position, body.reach) for body in sensed])
    rays, xs, ys = _aim(circles, *ego.position, ego.heading_theta)
    fractions[rays] = [
        cast(origin, (x, y, RAY_HEIGHT), OTHER_BODIES).hit_fraction
        for x, y in zip(xs.tolist(), ys.tolist(), strict=True)
    ]


@kernel
def _aim(
    circles: np.ndarray, x: float, y: float, heading: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rays towards circles of (x, y, radius), and where those rays end."""
    chosen = np.zeros(RAYS, np.bool_)
    for circle in circles:
        first, last = _rays_towards(circle[0] - x, circle[1] - y, circle[2], heading)
        for ray in range(first, last + 1):
            chosen[ray % RAYS] = True
    rays = np.flatnonzero(chosen)
    xs, ys = np.empty(len(rays)), np.empty(len(rays))
    for row in range(len(rays)):
        angle = rays[row] * (2 * math.pi / RAYS) + heading
        xs[row], ys[row] = SENSOR_RANGE * math.cos(angle) + x, SENSOR_RANGE * math.sin(angle) + y
    return rays, xs, ys


@kernel
def _rays_towards(x: float, y: float, reach: float, heading: float) -> tuple[int, int]:
    """The first and last ray. Numbers past 239 wrap around."""
    coverage = reach**2 / (x**2 + y**2)
    if not coverage <= 1:
        return 0, RAYS - 1
    bearing, spread = math.atan2(y, x) - heading, math.asin(math.sqrt(coverage))
    low, high = math.degrees(bearing - spread) % 360, math.degrees(bearing + spread) % 360
    first, last = math.floor(low * RAYS / 360), min(math.ceil(high * RAYS / 360), RAYS - 1)
    return first, last if low <= high else last + RAYS
