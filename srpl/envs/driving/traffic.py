"""The other cars, driven by MetaDrive's intelligent driver model."""

from collections import deque

from metadrive.policy.idm_policy import FrontBackObjects, IDMPolicy

from srpl.envs.driving.bodies import Car, to_control
from srpl.envs.driving.world import World


class Traffic:
    """Starts each group of cars when the ego nears it, and removes cars that leave the lanes."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._waiting = deque(world.scenario.traffic)
        self._drivers: dict[Car, TrafficDriver] = {}

    def steer(self) -> None:
        world = self._world
        if self._waiting and world.ego.lane.index[:2] == self._waiting[0][0]:
            for car in map(world.car, self._waiting.popleft()[1]):
                car.read_heading()
                self._drivers[car] = TrafficDriver(car, car.plan.policy_seed)
        for driver in self._drivers.values():
            driver.steer(world)

    def locate(self) -> None:
        for car in [car for car in self._drivers if not self._world.locate(car)]:
            self._world.remove(car)
            del self._drivers[car]


class TrafficDriver(IDMPolicy):
    """Decides as IDMPolicy does, but looks only at bodies on lanes that can matter.

    It meets them in a fixed order. MetaDrive's order follows memory addresses.
    """

    def steer(self, world: World) -> None:
        car = self.control_object
        on_route = self.move_to_next_road()
        lane = self.routing_target_lane
        watched = lane.watched
        others = world.sensed_by(car, [b for b in world.bodies.values() if b.lane in watched])
        if on_route:
            try:
                leader, gap, lane = self.lane_change_policy(others)
            except Exception:  # such as a lane change towards no lane; MetaDrive drives on
                leader, gap = None, 0.0
        else:
            view = FrontBackObjects.get_find_front_back_objs(
                others, lane, car.position, self.MAX_LONG_DIST
            )
            leader, gap = view.front_object(), view.front_min_distance()
        car.control(
            to_control(self.steering_control(lane)), to_control(self.acceleration(leader, gap))
        )
