"""A scripted driver for tests and benchmarks. It keeps its lane and avoids nothing."""

import numpy as np
from numpy.typing import NDArray

# Positions in the observation. MetaDrive scales each to [0, 1].
HEADING_ERROR = 2
SPEED = 3
LANE_OFFSET = 8

CRUISING_SPEED = 0.45  # of the top speed; a little faster than the traffic


def drive(observation: NDArray[np.floating]) -> NDArray[np.float64]:
    """Steering and throttle for one observation."""
    heading_error = float(observation[HEADING_ERROR]) - 0.5
    lane_offset = float(observation[LANE_OFFSET]) - 0.5
    steering = 5.0 * heading_error + 1.0 * lane_offset
    throttle = 8.0 * (CRUISING_SPEED - float(observation[SPEED]))
    return np.clip([steering, throttle], -1.0, 1.0)
