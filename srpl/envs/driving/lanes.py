"""MetaDrive's lanes with only what a step asks of them, on Python floats.

Methods keep the names that MetaDrive's driver calls, and round as its own do.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from math import atan2, cos, pi, sin, sqrt, tau
from typing import Any

import numpy as np
from metadrive.component.lane.circular_lane import CircularLane

Point = tuple[float, float]

DOUBT = 0.15  # metres; a curve's surface is a polygon, which cuts a little off its outer side
JOINT_TOLERANCE = 0.1  # metres between the end of a lane and the start of one that continues it


def wrap(angle: float) -> float:
    """The same direction within (-π, π]."""
    angle %= tau
    return angle - tau if angle > pi else angle


class Lane(ABC):
    is_previous_lane_of: Callable[[Lane], bool]
    watched: set[Lane]  # the lanes of the same road, and all that lead into or out of them

    def __init__(self, stock: Any) -> None:
        self.index: tuple[str, str, int] = stock.index
        self.length, self.width = float(stock.length), float(stock.width)

    def surely_carries(self, position: Point, heading: Point) -> bool:
        """For a lane of a route: whether a car heads its way, and is well within its surface."""
        along, across = self.local_coordinates(position)
        within = DOUBT < along < self.length - DOUBT and abs(across) < self.width / 2 - DOUBT
        return within and self.runs_with(heading, along)

    def runs_with(self, heading: Point, along: float) -> bool:
        angle = self.heading_theta_at(along)
        return cos(angle) * heading[0] + sin(angle) * heading[1] > 0

    @abstractmethod
    def local_coordinates(self, position: Point) -> Point:
        """Metres along the lane, and to the right of its middle."""

    @abstractmethod
    def heading_theta_at(self, along: float) -> float: ...

    @abstractmethod
    def rightward(self, position: Point) -> Point:
        """A vector of any length that points across the lane."""

    @abstractmethod
    def position(self, along: float, across: float) -> Point:
        """The inverse of `local_coordinates`."""


class Straight(Lane):
    def __init__(self, stock: Any) -> None:
        super().__init__(stock)
        self._start, self._ahead, self._right = map(
            _point, (stock.start, stock.direction, stock.direction_lateral)
        )
        self._heading = float(stock.heading)

    def local_coordinates(self, position: Point) -> Point:
        start, ahead, right = self._start, self._ahead, self._right
        x, y = position[0] - start[0], position[1] - start[1]
        return x * ahead[0] + y * ahead[1], x * right[0] + y * right[1]

    def heading_theta_at(self, along: float) -> float:
        return self._heading

    def rightward(self, position: Point) -> Point:
        return self._right

    def position(self, along: float, across: float) -> Point:
        (x, y), ahead, right = self._start, self._ahead, self._right
        return x + along * ahead[0] + across * right[0], y + along * ahead[1] + across * right[1]


class Curve(Lane):
    def __init__(self, stock: Any) -> None:
        super().__init__(stock)
        self.radius, self.angle = float(stock.radius), float(stock.angle)
        self.turn = float(stock.direction)  # 1 to the left, -1 to the right
        self._centre = _point(stock.center)
        self._first, self._last = float(stock.start_phase), float(stock.end_phase)
        self._wrapped_ends = wrap(self._first), wrap(self._last)
        self._asked: Point | None = None

    def local_coordinates(self, position: Point) -> Point:
        if position is not self._asked:  # a step asks about each car several times in a row
            x, y = position[0] - self._centre[0], position[1] - self._centre[1]
            phase, (first, last) = wrap(atan2(y, x)), self._wrapped_ends
            if abs(wrap(phase - first)) > abs(wrap(phase - last)):
                along = wrap(self.turn * (phase - self._last)) * self.radius + self.length
            else:
                along = wrap(self.turn * (phase - self._first)) * self.radius
            self._asked = position
            self._answer = along, self.turn * (sqrt(x**2 + y**2) - self.radius)
        return self._answer

    def heading_theta_at(self, along: float) -> float:
        return self.turn * along / self.radius + self._first + pi / 2 * self.turn

    def rightward(self, position: Point) -> Point:
        x, y = self._centre
        return (position[0] - x) * self.turn, (position[1] - y) * self.turn

    def position(self, along: float, across: float) -> Point:
        phase = self.turn * along / self.radius + self._first
        (x, y), radius = self._centre, self.radius + across * self.turn
        return x + radius * cos(phase), y + radius * sin(phase)


def copy_lanes(stock_lanes: Sequence[Any]) -> dict[Any, Lane]:
    """Our lane for each of MetaDrive's, each knowing its neighbours."""
    lanes = [(Curve if isinstance(one, CircularLane) else Straight)(one) for one in stock_lanes]
    starts, ends = np.array([(one.start, one.end) for one in stock_lanes], float).swapaxes(0, 1)
    leads_into = np.linalg.norm(ends[:, None] - starts, axis=2) < JOINT_TOLERANCE
    roads: dict[tuple[str, str], list[int]] = {}
    for number, lane in enumerate(lanes):
        lane.is_previous_lane_of = {lanes[i] for i in leads_into[number].nonzero()[0]}.__contains__
        roads.setdefault(lane.index[:2], []).append(number)
    joined = leads_into | leads_into.T | np.eye(len(lanes), dtype=bool)
    for road in roads.values():
        watched = {lanes[i] for i in joined[road].any(axis=0).nonzero()[0]}
        for number in road:
            lanes[number].watched = watched
    return dict(zip(stock_lanes, lanes, strict=True))


def _point(values: Sequence[float]) -> Point:
    return float(values[0]), float(values[1])
