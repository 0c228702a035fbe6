"""MetaDrive's 259 observations: 9 of the ego, 5 for each of two waypoints, and 240 lidar rays.

The order of the arithmetic is MetaDrive's, so that every value rounds the same way.
"""

import math
from collections.abc import Sequence

import numpy as np
from metadrive.component.lane.circular_lane import CircularLane
from metadrive.constants import CollisionGroup
from metadrive.utils.math import norm
from numpy.typing import NDArray
from panda3d.core import Vec3

from srpl.envs.driving.bodies import Body, Car
from srpl.envs.driving.route import Lane
from srpl.envs.driving.world import SENSOR_RANGE, World

RAYS = 240
RAY_ANGLES = [ray * (2 * math.pi / RAYS) for ray in range(RAYS)]
RAY_HEIGHT = 1.2
RAY_TARGETS = CollisionGroup.can_be_lidar_detected()

# What MetaDrive divides by to scale a value to [0, 1].
ROAD_WIDTH_SCALE = 18.0
LANE_WIDTH_SCALE = 4.5
STEERING_SCALE = 60
WAYPOINT_SCALE = 50
CURVE_RADIUS_SCALE = 60.0
CURVE_DEGREES_SCALE = 135


def observe(
    world: World, controls: Sequence[float], last_heading: Sequence[float]
) -> NDArray[np.float32]:
    route = world.ego.navigation
    state = [
        *_ego_state(world.ego, controls, last_heading),
        *_waypoint(world, route.current_ref_lanes[0]),
        *_waypoint(world, (route.next_ref_lanes or route.current_ref_lanes)[0]),
    ]
    observation = np.ones(len(state) + RAYS, np.float32)
    observation[: len(state)] = [0.0 if x < 0.0 else 1.0 if x > 1.0 else x for x in state]
    _scan(world, observation[len(state) :])
    return observation


def _ego_state(ego: Car, controls: Sequence[float], last_heading: Sequence[float]) -> list[float]:
    road = ego.navigation.current_ref_lanes
    to_left_edge = road[0].local_coordinates(ego.position)[1] + ego.lane.width / 2
    to_right_edge = ego.lane.width * len(road) - to_left_edge
    steering, throttle = controls
    turn = np.arccos(min(max(_cosine(ego.heading, last_heading), 0.0), 1.0))
    return [
        to_left_edge / ROAD_WIDTH_SCALE,
        to_right_edge / ROAD_WIDTH_SCALE,
        _cosine(ego.heading, _rightward(road[-1], ego.position)) / 2 + 0.5,
        (ego.speed_km_h + 1) / (ego.plan.max_speed_km_h + 1),
        (steering / STEERING_SCALE + 1) / 2,
        (steering + 1) / 2,
        (throttle + 1) / 2,
        turn / 0.1,
        (ego.lane.local_coordinates(ego.position)[1] * 2 / LANE_WIDTH_SCALE + 1) / 2,
    ]


def _cosine(a: Sequence[float], b: Sequence[float]) -> float:
    return (a[0] * b[0] + a[1] * b[1]) / (norm(*a) * norm(*b))


def _rightward(lane: Lane, position: Sequence[float]) -> Sequence[float]:
    if not isinstance(lane, CircularLane):
        return lane.direction_lateral
    x, y = position[0] - lane.center[0], position[1] - lane.center[1]
    return x * lane.direction, y * lane.direction


def _waypoint(world: World, lane: Lane) -> list[float]:
    """Where the middle of a road's end lies from the ego, and how the road bends."""
    ego = world.ego
    lane_count, lane_width = len(ego.navigation.current_ref_lanes), ego.lane.width
    x, y = lane.position(lane.length, (lane_count / 2 - 0.5) * lane_width) - ego.position
    distance = norm(x, y)
    if distance > WAYPOINT_SCALE:
        x, y = x / distance * WAYPOINT_SCALE, y / distance * WAYPOINT_SCALE
    right, ahead, _ = ego.path.get_relative_vector(world.root, Vec3(x, y, 0))
    place = [(ahead / WAYPOINT_SCALE + 1) / 2, (-right / WAYPOINT_SCALE + 1) / 2]
    if not isinstance(lane, CircularLane):
        return [*place, 0.0, 0.5, 0.5]
    return [
        *place,
        lane.radius / (CURVE_RADIUS_SCALE + lane_count * lane_width),
        (1 - lane.direction) / 2,
        (math.degrees(lane.angle) / CURVE_DEGREES_SCALE + 1) / 2,
    ]


def _scan(world: World, fractions: NDArray[np.float32]) -> None:
    """Write how far each ray gets, for the rays that point near a body."""
    ego = world.ego
    x, y = ego.position
    origin = Vec3(x, y, RAY_HEIGHT)
    cast = world.physics.ray_test_closest
    for ray in _rays_towards(ego, world.sensed_by(ego, world.bodies.values())):
        angle = RAY_ANGLES[ray] + ego.heading_theta
        end = (SENSOR_RANGE * math.cos(angle) + x, SENSOR_RANGE * math.sin(angle) + y, RAY_HEIGHT)
        hit = cast(origin, end, RAY_TARGETS)
        if hit.node == ego.node:
            hits = world.physics.ray_test_all(origin, end, RAY_TARGETS).get_hits()
            others = (hit.hit_fraction for hit in hits if hit.node != ego.node)
            fractions[ray] = min(others, default=1.0)
        else:
            fractions[ray] = hit.hit_fraction


def _rays_towards(ego: Car, bodies: list[Body]) -> set[int]:
    rays: set[int] = set()
    for body in bodies:
        x, y = body.position[0] - ego.position[0], body.position[1] - ego.position[1]
        coverage = body.reach**2 / (x**2 + y**2)
        if coverage > 1:
            return set(range(RAYS))
        bearing = math.atan2(y, x) - ego.heading_theta
        spread = math.asin(math.sqrt(coverage))
        low, high = math.degrees(bearing - spread) % 360, math.degrees(bearing + spread) % 360
        first, last = math.floor(low * RAYS / 360), min(math.ceil(high * RAYS / 360), RAYS - 1)
        if low <= high:
            rays.update(range(first, last + 1))
        else:
            rays.update(range(first, RAYS), range(last + 1))
    return rays
