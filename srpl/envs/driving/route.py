"""A car's progress along its sequence of roads."""

from collections.abc import Sequence
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

from srpl.envs.driving.lanes import Lane, Point

ROAD_ENTRY_LENGTH = 5.0  # a road counts as entered only within its first metres


class Route:
    """`map`, `current_ref_lanes` and `next_ref_lanes` are named as MetaDrive's driver expects."""

    def __init__(self, network: Any, nodes: Sequence[str], stage: int) -> None:
        self.map = SimpleNamespace(road_network=network)
        self.roads: list[list[Lane]] = [network.graph[start][end] for start, end in pairwise(nodes)]
        self._stage_from_node = {node: number for number, node in enumerate(nodes[:-1])}
        self._enter(stage)

    def _enter(self, stage: int) -> None:
        self._stage = stage
        self.current_ref_lanes = self.roads[stage]
        self.next_ref_lanes = self.roads[stage + 1] if stage + 1 < len(self.roads) else None

    def follow(self, lane: Lane, beneath: list[Lane], position: Point, heading: Point) -> Lane:
        """Move on to the road that the car has entered, if any, and return the car's lane.

        Of the lanes beneath the car that run its way, the nearest on the current road wins, then
        the nearest on the next road, then any. Without one the car keeps `lane`.
        """
        best = None
        for candidate in beneath:
            along, across = candidate.local_coordinates(position)
            if candidate.runs_with(heading, along):
                rank = (
                    candidate not in self.current_ref_lanes,
                    candidate not in (self.next_ref_lanes or ()),
                    abs(across) + max(along - candidate.length, 0) + max(-along, 0),
                )
                if best is None or rank < best:
                    best, lane = rank, candidate
        stage = self._stage_from_node.get(lane.index[0], 0)
        if stage > self._stage and lane.local_coordinates(position)[0] < ROAD_ENTRY_LENGTH:
            self._enter(stage)
        return lane
