"""The Bullet worlds of one episode, and the questions asked of them."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from metadrive.constants import CollisionGroup
from panda3d.bullet import (
    BulletBoxShape,
    BulletCylinderShape,
    BulletGhostNode,
    BulletPlaneShape,
    BulletRigidBodyNode,
    BulletWorld,
)
from panda3d.core import NodePath, PythonCallbackObject, TransformState, Vec3

from srpl.envs.driving.bodies import OTHER_BODIES, Body, Car, Obstacle
from srpl.envs.driving.edges import any_segment_crosses
from srpl.envs.driving.scenario import CarPlan, Scenario

SENSOR_RANGE = 50.0
SUBSTEPS = 5
SUBSTEP_SECONDS = 0.02
# Bullet counts time in single precision. Rounded so, a step leaves no remainder.
STEP_SECONDS = float(np.float32(SUBSTEP_SECONDS) * np.float32(SUBSTEPS))
CONTACT_MARGIN = 1.0  # generous room for Bullet's tolerances and for a car that tilts
# Room around the ego's footprint for a line's width and for a tilt whose cosine is above UPRIGHT.
# With it the footprint is wider than a sidewalk, so it cannot lie within one's outline.
EDGE_MARGIN, UPRIGHT = 0.3, 0.995

COLLIDING_GROUPS = [
    (first.get_lowest_on_bit(), second.get_lowest_on_bit(), collide)
    for first, second, collide in [
        *CollisionGroup.collision_rules(),
        (OTHER_BODIES, OTHER_BODIES, False),
    ]
]


class World:
    """Built anew for each episode: Bullet's caches would carry rounding over from the last one."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self._markings = _bullet_world([*scenario.lane_surfaces, *scenario.solid_lines])
        self._markings.set_group_collision_flag(
            CollisionGroup.Vehicle.get_lowest_on_bit(),
            CollisionGroup.LaneSurface.get_lowest_on_bit(),
            False,
        )
        self.physics = _bullet_world(scenario.sidewalks)
        self.physics.set_gravity(0, 0, -9.81)
        self.physics.set_contact_added_callback(PythonCallbackObject(self._on_contact))
        self.root = NodePath("world")
        self.bodies: dict[str, Body] = {}
        for number, plan in enumerate(scenario.objects):
            kind: Any = Car if isinstance(plan, CarPlan) else Obstacle
            self.bodies[str(number)] = kind(str(number), plan, self.root, self.physics)
        self._cars = [body for body in self.bodies.values() if isinstance(body, Car)]
        self.ego = self.car(scenario.ego)
        self.ego.node.set_into_collide_mask(CollisionGroup.Vehicle)
        self._touched: set[type[Body]] = set()

        ground = BulletRigidBodyNode("ground")
        ground.add_shape(BulletPlaneShape(Vec3(0, 0, 1), 0))
        ground.set_friction(0.9)
        ground.set_into_collide_mask(CollisionGroup.Terrain)
        self.physics.attach(ground)

        self._sensor_disc = NodePath(BulletGhostNode("sensor"))
        self._sensor_disc.node().add_shape(BulletCylinderShape(SENSOR_RANGE, 5))
        self._footprint = BulletBoxShape(Vec3(self.ego.plan.length / 2, self.ego.plan.width / 2, 1))

    def car(self, number: int) -> Car:
        car = self.bodies[str(number)]
        assert isinstance(car, Car)
        return car

    def advance(self) -> None:
        self._touched.clear()
        self.physics.do_physics(STEP_SECONDS, SUBSTEPS, SUBSTEP_SECONDS)
        for car in self._cars:
            car.read_motion()

    def remove(self, car: Car) -> None:
        self.physics.remove(car.vehicle)
        self._cars.remove(car)
        del self.bodies[car.node.name]

    def locate(self, car: Car) -> bool:
        """Update a car's heading, lane and route. Returns whether it is on any lane."""
        car.read_heading()
        lane, (x, y) = car.lane, car.position
        if lane in car.navigation.current_ref_lanes and lane.surely_carries(
            car.position, car.heading
        ):
            return True  # whatever else lies beneath the car, this lane would win
        ray = self._markings.ray_test_all((x, y, 1), (x, y, -1), CollisionGroup.LaneSurface)
        beneath = [self.scenario.lanes[int(hit.node.name)] for hit in ray.get_hits()]
        car.lane = car.navigation.follow(car.lane, beneath, car.position, car.heading)
        return bool(beneath)

    def sensed_by(self, car: Car, bodies: Iterable[Body]) -> list[Body]:
        """Those of `bodies` with any part within the sensor range of a car."""
        sensed, position = [], car.position
        for body in bodies:
            beyond = math.dist(position, body.position) - SENSOR_RANGE
            if body is car or beyond > body.reach + CONTACT_MARGIN:
                continue
            if beyond > -CONTACT_MARGIN:
                self._sensor_disc.set_pos(*car.position, 0)
                overlap = self.physics.contact_test_pair(self._sensor_disc.node(), body.node)
                if not overlap.get_num_contacts():
                    continue
            sensed.append(body)
        return sensed

    def ego_crashes(self) -> set[type[Body]]:
        """The kinds of body that the ego ran into during the last step, or touches now."""
        ego = self.ego
        position, room, bodies = ego.position, ego.reach + CONTACT_MARGIN, self.bodies.values()
        if len([b for b in bodies if math.dist(position, b.position) < room + b.reach]) > 1:
            for contact in self.physics.contact_test(ego.node, True).get_contacts():
                for node in (contact.node0, contact.node1):
                    body = self.bodies.get(node.name, ego)
                    if body is not ego:
                        self._touched.add(type(body))
        return self._touched

    def ego_on_road_edge(self) -> bool:
        """Whether the ego touches a solid line or is above a sidewalk."""
        ego = self.ego
        if ego.path.get_mat().get_cell(2, 2) > UPRIGHT and not any_segment_crosses(
            self.scenario.road_edges,
            *ego.position,
            ego.heading_theta,
            ego.plan.length / 2 + EDGE_MARGIN,
            ego.plan.width / 2 + EDGE_MARGIN,
        ):
            return False
        if self._markings.contact_test(ego.node, True).get_num_contacts():
            return True
        turn = Vec3(math.degrees(ego.heading_theta), 0, 0)
        above = TransformState.make_pos_hpr(Vec3(*ego.position, 10), turn)
        below = TransformState.make_pos_hpr(Vec3(*ego.position, -1), turn)
        sweep = self.physics.sweep_test_closest(
            self._footprint, above, below, CollisionGroup.Sidewalk, 0.0
        )
        return sweep.has_hit()

    def close(self) -> None:
        """Call before the next world is built: Bullet has one contact callback per process."""
        self.physics.clear_contact_added_callback()

    def _on_contact(self, contact: Any) -> None:
        first, second = self.bodies.get(contact.node0.name), self.bodies.get(contact.node1.name)
        for car, other in ((first, second), (second, first)):
            if not isinstance(car, Car) or other is None:
                continue
            if isinstance(other, Obstacle):
                # A passing touch counts only the first time that any car hits an obstacle.
                if other.was_hit:
                    continue
                other.was_hit = True
            if car is self.ego:
                self._touched.add(type(other))


def _bullet_world(fixtures: Iterable[BulletRigidBodyNode]) -> BulletWorld:
    world = BulletWorld()
    for rule in COLLIDING_GROUPS:
        world.set_group_collision_flag(*rule)
    for fixture in fixtures:
        world.attach(fixture.make_copy())  # a body can be in one world only
    return world
