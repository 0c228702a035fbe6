"""The rules of one episode: reward, cost and ends."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from srpl.envs.driving.bodies import Car, Obstacle, to_control
from srpl.envs.driving.scenario import Scenario
from srpl.envs.driving.sensors import observe
from srpl.envs.driving.traffic import Traffic
from srpl.envs.driving.world import World

FINISH_ZONE = 5.0  # metres before and after the end of the last road


class Outcome(NamedTuple):
    observation: NDArray[np.float32]
    reward: float
    cost: float
    terminated: bool
    truncated: bool
    arrived: bool


class Episode:
    """Steps as SafeMetaDriveEnv does with `config`, of which it reads the rewards and horizon."""

    def __init__(self, scenario: Scenario, config: Mapping[str, Any]) -> None:
        self._config = config
        self.world = world = World(scenario)
        self._traffic = Traffic(world)
        self._steps = 0
        self._terminated = False
        self.first_observation = observe(world, (0.0, 0.0), world.ego.heading)

    def step(self, steering: float, throttle: float) -> Outcome:
        world, ego, config = self.world, self.world.ego, self._config
        last_position, last_heading = ego.position, ego.heading
        controls = to_control(steering), to_control(throttle)
        ego.control(*controls)
        self._traffic.steer()
        world.advance()
        self._steps += 1

        off_road = not world.locate(ego) or world.ego_on_road_edge()
        crashes = world.ego_crashes()
        # A car that is about to be removed can be hit, but the lidar no longer sees it.
        self._traffic.locate()

        if off_road:
            reward, cost = -config["out_of_road_penalty"], config["out_of_road_cost"]
        elif Car in crashes:
            reward, cost = -config["crash_vehicle_penalty"], config["crash_vehicle_cost"]
        elif Obstacle in crashes:
            reward, cost = -config["crash_object_penalty"], config["crash_object_cost"]
        else:
            reward, cost = self._progress_reward(last_position), 0.0
        arrived = self._arrived()
        self._terminated |= arrived or off_road
        return Outcome(
            observe(world, controls, last_heading),
            config["success_reward"] if arrived else reward,
            cost,
            self._terminated,
            self._steps >= config["horizon"],
            arrived,
        )

    def close(self) -> None:
        self.world.close()

    def _progress_reward(self, last_position: tuple[float, float]) -> float:
        ego, config = self.world.ego, self._config
        road = ego.navigation.current_ref_lanes
        lane = ego.lane if ego.lane in road else road[0]
        metres = lane.local_coordinates(ego.position)[0] - lane.local_coordinates(last_position)[0]
        pace = ego.speed_km_h / ego.plan.max_speed_km_h
        return config["driving_reward"] * metres + config["speed_reward"] * pace

    def _arrived(self) -> bool:
        ego = self.world.ego
        last_lane = ego.navigation.roads[-1][-1]
        along, across = last_lane.local_coordinates(ego.position)
        lane_count, lane_width = len(ego.navigation.current_ref_lanes), ego.lane.width
        return (
            last_lane.length - FINISH_ZONE < along < last_lane.length + FINISH_ZONE
            and (0.5 - lane_count) * lane_width <= across <= lane_width / 2
        )
