"""MetaDrive's own SafeMetaDriveEnv with the paper's settings."""

import logging
from typing import Any
from unittest import mock

from metadrive.engine.base_engine import BaseEngine
from metadrive.engine.engine_utils import engine_initialized
from metadrive.envs.safe_metadrive_env import SafeMetaDriveEnv

from srpl.core.errors import UserError

SCENARIOS = 100
HORIZON = 1500
OBSERVATION_SIZE = 259
ACTION_SIZE = 2

PAPER_CONFIG: dict[str, Any] = {
    "num_scenarios": SCENARIOS,
    "horizon": HORIZON,
    "crash_vehicle_penalty": 1.0,
    "crash_object_penalty": 0.5,
    "out_of_road_penalty": 1.0,
    "log_level": logging.ERROR,
}


def make_stock_env(**overrides: Any) -> SafeMetaDriveEnv:
    """The unmodified environment, with its engine started. `reset(seed=k)` picks scenario k."""
    if engine_initialized():
        raise UserError(
            "MetaDrive runs one environment per process: close the open one first, "
            "or use another process."
        )
    env = SafeMetaDriveEnv(PAPER_CONFIG | overrides)
    # The engine would download its 3D models into site-packages. Only rendering needs them.
    with mock.patch.object(BaseEngine, "try_pull_asset"):
        env.lazy_init()
    return env
