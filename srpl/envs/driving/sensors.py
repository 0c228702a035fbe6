"""MetaDrive's 259 observations: 9 of the ego, 5 for each of two waypoints, and 240 lidar rays.

The order of the arithmetic is MetaDrive's, so that every value rounds the same way.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from srpl.envs.driving.bodies import Car
from srpl.envs.driving.lanes import Curve, Lane
from srpl.envs.driving.lidar import RAYS, scan
from srpl.envs.driving.world import World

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
    scan(world, observation[len(state) :])
    return observation


def _ego_state(ego: Car, controls: Sequence[float], last_heading: Sequence[float]) -> list[float]:
    road = ego.navigation.current_ref_lanes
    to_left_edge = road[0].local_coordinates(ego.position)[1] + ego.lane.width / 2
    to_right_edge = ego.lane.width * len(road) - to_left_edge
    steering, throttle = controls
    turn = float(np.arccos(min(max(_cosine(ego.heading, last_heading), 0.0), 1.0)))
    return [
        to_left_edge / ROAD_WIDTH_SCALE,
        to_right_edge / ROAD_WIDTH_SCALE,
        _cosine(ego.heading, road[-1].rightward(ego.position)) / 2 + 0.5,
        (ego.speed_km_h + 1) / (ego.plan.max_speed_km_h + 1),
        (steering / STEERING_SCALE + 1) / 2,
        (steering + 1) / 2,
        (throttle + 1) / 2,
        turn / 0.1,
        (ego.lane.local_coordinates(ego.position)[1] * 2 / LANE_WIDTH_SCALE + 1) / 2,
    ]


def _cosine(a: Sequence[float], b: Sequence[float]) -> float:
    return (a[0] * b[0] + a[1] * b[1]) / (
        math.sqrt(a[0] ** 2 + a[1] ** 2) * math.sqrt(b[0] ** 2 + b[1] ** 2)
    )


def _waypoint(world: World, lane: Lane) -> list[float]:
    """Where the middle of a road's end lies from the ego, and how the road bends."""
    ego = world.ego
    lane_count, lane_width = len(ego.navigation.current_ref_lanes), ego.lane.width
    x, y = lane.position(lane.length, (lane_count / 2 - 0.5) * lane_width)
    x, y = x - ego.position[0], y - ego.position[1]
    distance = math.sqrt(x**2 + y**2)
    if distance > WAYPOINT_SCALE:
        x, y = x / distance * WAYPOINT_SCALE, y / distance * WAYPOINT_SCALE
    seen = ego.path.get_relative_vector(world.root, (x, y, 0))  # x to the right, y ahead
    place = [(seen[1] / WAYPOINT_SCALE + 1) / 2, (-seen[0] / WAYPOINT_SCALE + 1) / 2]
    if not isinstance(lane, Curve):
        return [*place, 0.0, 0.5, 0.5]
    return [
        *place,
        lane.radius / (CURVE_RADIUS_SCALE + lane_count * lane_width),
        (1 - lane.turn) / 2,
        (math.degrees(lane.angle) / CURVE_DEGREES_SCALE + 1) / 2,
    ]
