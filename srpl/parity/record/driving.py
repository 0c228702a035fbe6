"""Traces of the stock SafeMetaDriveEnv under a driver that crashes, strays and arrives."""

import numpy as np

from srpl.core.arrays import Arrays
from srpl.envs.adapter import GymnasiumTask
from srpl.envs.driving.driver import drive
from srpl.parity.checks.driving import fingerprint
from srpl.reference.stock import StockMetaDrive


def traces(name: str, full: bool) -> Arrays:
    # By default MetaDrive reuses objects, which makes an episode depend on those before it.
    task = GymnasiumTask([StockMetaDrive(force_destroy=True)])
    rng, recording = np.random.default_rng(0), {}
    for scenario in range(40 if full else 6):
        task.reset(0, rng, {"scenario": scenario})
        step, rows = task.result, []
        while True:
            action = drive(step.observations[0]) + rng.normal(0, 0.3 * (scenario % 3), 2)
            step = task.step(action[None])
            rows.append([*action, *fingerprint(step)])
            if step.terminated[0] or step.truncated[0]:
                break
        recording[str(scenario)] = np.array(rows)
    task.close()
    return recording
