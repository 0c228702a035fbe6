"""Further inputs for S2C on the Point tasks, made from the merged lidar and nothing else."""

import numpy as np

from srpl.envs.point.sensors import BUTTONS, MERGED_BINS, ROBOT_SENSORS, VASES
from srpl.nets.normaliser import Normaliser

_KINDS = np.arange(BUTTONS, VASES + 1)[:, None]  # the goal has a lidar of its own


class LidarByKind(Normaliser):
    """Each bin's label as a one-hot code, times its reading: a lidar for each kind of object."""

    size = len(_KINDS) * MERGED_BINS

    def __init__(self) -> None:
        super().__init__(self.size)

    def __call__(self, values: np.ndarray, learn: bool = True) -> np.ndarray:
        """From raw observations to z-scores."""
        lidar = values[:, None, ROBOT_SENSORS:]
        readings, labels = lidar[..., :MERGED_BINS], lidar[..., MERGED_BINS : 2 * MERGED_BINS]
        return super().__call__((readings * (labels == _KINDS)).reshape(-1, self.size), learn)
