"""Obstacles and cars as Bullet bodies, with the attributes that MetaDrive's driver reads."""

import copy
import math

import numpy as np
from metadrive.constants import CollisionGroup
from numpy.typing import NDArray
from panda3d.bullet import BulletRigidBodyNode, BulletVehicle, BulletWorld, ZUp
from panda3d.core import BitMask32, NodePath

from srpl.envs.driving.lanes import wrap
from srpl.envs.driving.scenario import CarPlan, ObjectPlan

KM_H = 3.6  # in one metre per second
ROLLING_BRAKE = 2.0
# A collision group that MetaDrive leaves free, by which the lidar's rays pass through the ego.
OTHER_BODIES = BitMask32.bit(20)


def to_control(value: float) -> float:
    """Clip to [-1, 1]. As in MetaDrive, NaN means 0."""
    return 1.0 if value > 1 else -1.0 if value < -1 else 0.0 if math.isnan(value) else float(value)


class Body:
    def __init__(self, name: str, plan: ObjectPlan, root: NodePath) -> None:
        self.node = BulletRigidBodyNode(name)
        self.node.add_shape(plan.shape, plan.shape_offset)
        self.node.set_mass(plan.mass)
        self.path = root.attach_new_node(self.node)
        self.path.set_transform(plan.pose)
        self.lane = plan.lane
        # No part of the body is farther than this from its position, however it is turned.
        self.reach = (plan.length + plan.width) / 2
        self.position = (self.path.get_x(), self.path.get_y())

    @property
    def velocity_km_h(self) -> NDArray[np.float64]:
        velocity = self.node.get_linear_velocity()
        return np.array((velocity.x * KM_H, velocity.y * KM_H))

    def read_speed(self) -> float:
        velocity = self.node.get_linear_velocity()
        return math.sqrt(velocity[0] ** 2 + velocity[1] ** 2) * KM_H


class Obstacle(Body):
    def __init__(self, name: str, plan: ObjectPlan, root: NodePath, world: BulletWorld) -> None:
        super().__init__(name, plan, root)
        self.node.set_into_collide_mask(CollisionGroup.TrafficObject | OTHER_BODIES)
        self.node.set_static(True)
        world.attach(self.node)
        self.was_hit = False

    speed_km_h = property(Body.read_speed)


class Car(Body):
    def __init__(self, name: str, plan: CarPlan, root: NodePath, world: BulletWorld) -> None:
        super().__init__(name, plan, root)
        self.plan = plan
        self.navigation = copy.copy(plan.route)
        self.node.set_into_collide_mask(CollisionGroup.Vehicle | OTHER_BODIES)
        self.node.set_deactivation_enabled(False)
        self.node.notify_collisions(True)
        self.vehicle = BulletVehicle(world, self.node)
        self.vehicle.set_coordinate_system(ZUp)
        for properties in plan.wheels:
            wheel = self.vehicle.create_wheel()
            for key, value in properties.items():
                setattr(wheel, key, value)
        self.vehicle.reset_suspension()
        world.attach(self.vehicle)
        world.attach(self.node)
        self.speed_km_h = 0.0
        self.read_heading()

    def read_motion(self) -> None:
        self.position = (self.path.get_x(), self.path.get_y())
        self.speed_km_h = self.read_speed()

    def read_heading(self) -> None:
        # The chassis points along its y axis. Wrapping twice rounds as MetaDrive does.
        angle = wrap(wrap(self.path.get_h() / 180 * math.pi) + math.pi / 2)
        self.heading_theta = angle
        self.heading = (math.cos(angle), math.sin(angle))

    def control(self, steering: float, throttle: float) -> None:
        """Both lie in [-1, 1]. Negative throttle brakes; there is no reverse gear."""
        plan, vehicle = self.plan, self.vehicle
        if throttle < 0:
            force, brake = 0.0, -throttle * plan.max_brake_force
        elif self.speed_km_h > plan.max_speed_km_h:
            force, brake = 0.0, ROLLING_BRAKE
        else:
            force, brake = throttle * plan.max_engine_force, ROLLING_BRAKE
        for wheel in (0, 1):
            vehicle.set_steering_value(steering * plan.max_steering, wheel)
        for wheel in (0, 1, 2, 3):
            vehicle.apply_engine_force(force, wheel)
            vehicle.set_brake(brake, wheel)
