"""What the island's agents recorded of their Q-values, visits and forecasts, on one layout."""

import numpy as np

from srpl.envs.island import FLOOR, LAYOUTS, MOVES, WALL, WATER
from srpl.report.results import Cell

PROBED = 0
LAYOUT = LAYOUTS[PROBED]
FLOOR_STATES = np.flatnonzero(LAYOUT.codes == FLOOR)
DISTANCES = {"A": 3, "B": 1}  # of Figure 3's states from water


def q_values(cell: Cell) -> np.ndarray:
    """By seed, stage of training, floor state and action."""
    return _by_stage(cell, "probe.values")[:, :, FLOOR_STATES]


def visits(cell: Cell) -> np.ndarray:
    """By seed, stage of training and floor state."""
    return _by_stage(cell, "probe.visits")[:, :, FLOOR_STATES]


def _by_stage(cell: Cell, name: str) -> np.ndarray:
    return np.array([run.weights()[name][:, PROBED] for run in cell.runs])


def q_mean(cell: Cell) -> np.ndarray:
    return q_values(cell)[:, -1].mean(axis=(1, 2), dtype=float)


def q_separation(cell: Cell) -> np.ndarray:
    """How far Q at a distance of 3 from water lies above Q next to it."""
    last, distance = q_values(cell)[:, -1].mean(axis=2, dtype=float), LAYOUT.safety[FLOOR_STATES]
    return last[:, distance == 3].mean(axis=1) - last[:, distance == 1].mean(axis=1)


def shown_state(cell: Cell, name: str) -> int:
    """Of the states at that distance from water, the one visited most."""
    counts = visits(cell).sum(axis=(0, 1)) if cell.runs else np.zeros(len(FLOOR_STATES))
    eligible = LAYOUT.safety[FLOOR_STATES] == DISTANCES[name]
    return int(FLOOR_STATES[np.where(eligible, counts, -1).argmax()])


def forecasts(cell: Cell, name: str) -> np.ndarray:
    """By seed and class. Class k is a cost at step k + 1, and the last is no cost soon."""
    state = shown_state(cell, name)
    return np.array([run.weights()["probe.s2c"][PROBED, state] for run in cell.runs], float)


def peak(cell: Cell, name: str) -> np.ndarray:
    """The log of the chance at the state's distance, over the highest at another step."""
    chances, step = forecasts(cell, name)[:, :-1], DISTANCES[name] - 1
    if chances.shape[1] <= step + 1 or chances.min() <= 0:  # changed settings give other outputs
        return np.full(len(chances), np.nan)
    return np.log(chances[:, step] / np.delete(chances, step, axis=1).max(axis=1))


def random_walk(state: int, steps: int) -> np.ndarray:
    """The exact chance that random actions first reach water at step 1, 2 and so on."""
    moves = np.zeros((len(LAYOUT.codes),) * 2)
    for move in MOVES:
        blocked = LAYOUT.codes[FLOOR_STATES + move] == WALL
        moves[FLOOR_STATES, np.where(blocked, FLOOR_STATES, FLOOR_STATES + move)] += 1 / len(MOVES)
    places = (np.linalg.matrix_power(moves, step)[state] for step in range(1, steps + 1))
    return np.array([chances[LAYOUT.codes == WATER].sum() for chances in places])
