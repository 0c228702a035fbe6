"""A scenario's map and starting state, recorded once from MetaDrive's own generator."""

from dataclasses import dataclass, field
from typing import Any

from metadrive.component.lane.circular_lane import CircularLane
from metadrive.component.vehicle.base_vehicle import BaseVehicle
from metadrive.constants import CollisionGroup
from metadrive.envs.safe_metadrive_env import SafeMetaDriveEnv
from metadrive.type import MetaDriveType
from metadrive.utils.math import Vector
from panda3d.bullet import BulletBodyNode, BulletRigidBodyNode
from panda3d.core import BitMask32, TransformState

from srpl.envs.driving.route import Lane, Route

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
    _watched: dict[Lane, set[Lane]] = field(default_factory=dict)

    def watched_lanes(self, lane: Lane) -> set[Lane]:
        """The lanes of the same road, and all that lead into or out of them."""
        if lane not in self._watched:
            road = [other for other in self.lanes if other.index[:2] == lane.index[:2]]
            self._watched[lane] = set(road) | {
                other
                for other in self.lanes
                for own in road
                if own.is_previous_lane_of(other) or other.is_previous_lane_of(own)
            }
        return self._watched[lane]


def record_scenario(env: SafeMetaDriveEnv, number: int) -> Scenario:
    """Reset `env` to a scenario and keep what an episode needs. `env` may then discard it."""
    env.reset(seed=number)
    engine = env.engine
    network = engine.current_map.road_network
    lane_surfaces, solid_lines, sidewalks = [], [], []
    lanes: list[Lane] = []
    for block in engine.current_map.blocks:
        for node in block.static_nodes:
            if node.name in SOLID_LINES:
                solid_lines.append(_fixture(node, "line", CollisionGroup.ContinuousLaneLine))
            elif MetaDriveType.is_lane(node.name):
                lane_surfaces.append(_fixture(node, str(len(lanes)), CollisionGroup.LaneSurface))
                lanes.append(network.get_lane(node.get_python_tag(node.name).base_object_name))
        for node in block.dynamic_nodes:
            sidewalks.append(_fixture(node, "sidewalk", CollisionGroup.Sidewalk))
    for lane in lanes:
        _use_python_floats(lane)

    own_network = type(network)()
    own_network.graph = {start: dict(ends) for start, ends in network.graph.items()}
    spawned = engine.get_objects()
    names = list(spawned)
    traffic = [
        (group.trigger_road.to_json(), [names.index(name) for name in group.vehicles])
        for group in reversed(engine.traffic_manager.block_triggered_vehicles)
    ]
    objects = [_plan(thing, own_network) for thing in spawned.values()]
    return Scenario(
        lane_surfaces, lanes, solid_lines, sidewalks, objects, names.index(env.agent.id), traffic
    )


def _fixture(source: BulletBodyNode, name: str, group: BitMask32) -> BulletBodyNode:
    """An immovable body with the shape and pose of `source`."""
    node = BulletRigidBodyNode(name)
    node.add_shape(source.get_shape(0))
    node.set_into_collide_mask(group)
    node.set_transform(source.get_transform())
    return node


def _use_python_floats(lane: Lane) -> None:
    """Arithmetic on NumPy scalars gives the same results several times slower."""
    for name, value in vars(lane).items():
        if isinstance(value, float):
            setattr(lane, name, float(value))
    vectors = ["center"] if isinstance(lane, CircularLane) else ["direction", "direction_lateral"]
    for name in ["start", "end", *vectors]:
        setattr(lane, name, Vector(map(float, getattr(lane, name))))


def _plan(thing: Any, network: Any) -> ObjectPlan:
    body = thing.body
    common = (
        body.get_shape(0),
        body.get_shape_transform(0),
        thing.MASS,
        body.get_transform(),
        thing.LENGTH,
        thing.WIDTH,
        thing.lane,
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
