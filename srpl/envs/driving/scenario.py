"""A scenario's map and starting state, recorded once from MetaDrive's own generator."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from metadrive.component.vehicle.base_vehicle import BaseVehicle
from metadrive.constants import CollisionGroup
from metadrive.envs.safe_metadrive_env import SafeMetaDriveEnv
from metadrive.type import MetaDriveType
from panda3d.bullet import BulletBodyNode, BulletRigidBodyNode
from panda3d.core import BitMask32, TransformState

from srpl.envs.driving.edges import as_segments
from srpl.envs.driving.lanes import Lane, copy_lanes
from srpl.envs.driving.route import Route

SOLID_LINES = (MetaDriveType.LINE_SOLID_SINGLE_WHITE, MetaDriveType.LINE_SOLID_SINGLE_YELLOW)
WHEEL_PROPERTIES = (
    "chassis_connection_point_cs",
    "front_wheel",
    "wheel_direction_cs",
    "wheel_axle_cs",
    "wheel_radius",
    "max_suspension_travel_cm",
    "suspension_stiffness",
    "wheels_damping_relaxation",
    "wheels_damping_compression",
    "friction_slip",
    "roll_influence",
    "brake",
)


@dataclass(frozen=True)
class ObjectPlan:
    """How a cone, barrier, warning sign or car starts."""

    shape: Any
    shape_offset: TransformState
    mass: float
    pose: TransformState
    length: float
    width: float
    lane: Lane


@dataclass(frozen=True)
class CarPlan(ObjectPlan):
    wheels: list[dict[str, Any]]
    max_steering: float
    max_engine_force: float
    max_brake_force: float
    max_speed_km_h: float
    route: Route
    policy_seed: int | None


@dataclass(frozen=True)
class Scenario:
    lane_surfaces: list[BulletBodyNode]  # each is named by its lane's position in `lanes`
    lanes: list[Lane]
    solid_lines: list[BulletBodyNode]
    sidewalks: list[BulletBodyNode]
    # In MetaDrive's order, on which Bullet's rounding depends. The numbers below index this list.
    objects: list[ObjectPlan]
    ego: int
    # Each group of cars waits until the ego reaches a road, given by its two end nodes.
    traffic: list[tuple[tuple[str, str], list[int]]]
    road_edges: np.ndarray  # the solid lines and the sidewalks' outlines, as segments


def record_scenario(env: SafeMetaDriveEnv, number: int) -> Scenario:
    """Reset `env` to a scenario and keep what an episode needs. `env` may then discard it."""
    env.reset(seed=number)
    engine = env.engine
    network = engine.current_map.road_network
    lane_surfaces, solid_lines, sidewalks = [], [], []
    surfaced: list[Any] = []
    for block in engine.current_map.blocks:
        for node in block.static_nodes:
            if node.name in SOLID_LINES:
                solid_lines.append(_fixture(node, "line", CollisionGroup.ContinuousLaneLine))
            elif MetaDriveType.is_lane(node.name):
                lane_surfaces.append(_fixture(node, str(len(surfaced)), CollisionGroup.LaneSurface))
                index = node.get_python_tag(node.name).base_object_name
                surfaced.append(network.get_lane(index))
        for node in block.dynamic_nodes:
            sidewalks.append(_fixture(node, "sidewalk", CollisionGroup.Sidewalk))

    lanes, own_network = copy_lanes(network.get_all_lanes()), type(network)()
    own_network.graph = {
        start: {end: [lanes[lane] for lane in road] for end, road in ends.items()}
        for start, ends in network.graph.items()
    }
    spawned = engine.get_objects()
    names = list(spawned)
    traffic = [
        (group.trigger_road.to_json(), [names.index(name) for name in group.vehicles])
        for group in reversed(engine.traffic_manager.block_triggered_vehicles)
    ]
    return Scenario(
        lane_surfaces,
        [lanes[lane] for lane in surfaced],
        solid_lines,
        sidewalks,
        [_plan(thing, own_network, lanes) for thing in spawned.values()],
        names.index(env.agent.id),
        traffic,
        _road_edges(solid_lines, engine.current_map.blocks),
    )


def _fixture(source: BulletBodyNode, name: str, group: BitMask32) -> BulletBodyNode:
    """An immovable body with the shape and pose of `source`."""
    node = BulletRigidBodyNode(name)
    node.add_shape(source.get_shape(0))
    node.set_into_collide_mask(group)
    node.set_transform(source.get_transform())
    return node


def _road_edges(solid_lines: list[BulletBodyNode], blocks: list[Any]) -> np.ndarray:
    frames = np.array([line.get_transform().get_mat() for line in solid_lines], float)
    half_lengths = [[line.get_shape(0).half_extents_with_margin.x] for line in solid_lines]
    middles, halves = frames[:, 3, :2], frames[:, 0, :2] * half_lengths
    outlines = [
        np.reshape(sidewalk["polygon"], (-1, 2))
        for block in blocks
        for sidewalk in block.sidewalks.values()
    ]
    following = [np.roll(outline, -1, axis=0) for outline in outlines]
    return as_segments(
        np.vstack([middles - halves, *outlines]), np.vstack([middles + halves, *following])
    )


def _plan(thing: Any, network: Any, lanes: Mapping[Any, Lane]) -> ObjectPlan:
    body = thing.body
    common = (
        body.get_shape(0),
        body.get_shape_transform(0),
        thing.MASS,
        body.get_transform(),
        thing.LENGTH,
        thing.WIDTH,
        lanes[thing.lane],
    )
    if not isinstance(thing, BaseVehicle):
        return ObjectPlan(*common)
    policy = thing.engine.get_policy(thing.id)
    return CarPlan(
        *common,
        wheels=[
            {name: getattr(wheel, name) for name in WHEEL_PROPERTIES}
            for wheel in thing.system.get_wheels()
        ],
        max_steering=thing.max_steering,
        max_engine_force=thing.config["max_engine_force"],
        max_brake_force=thing.config["max_brake_force"],
        max_speed_km_h=thing.max_speed_km_h,
        route=Route(
            network, thing.navigation.checkpoints, thing.navigation._target_checkpoints_index[0]
        ),
        policy_seed=None if policy is None else policy.random_seed,
    )
