"""Single steps of Gymnasium 0.28.1's -v4 locomotion tasks on MuJoCo 2.3.3."""

from typing import Any

import numpy as np

from srpl.core.arrays import Arrays
from srpl.reference.stock import StockLocomotion


def steps(name: str, full: bool) -> Arrays:
    env, rng, rows = StockLocomotion(name), np.random.default_rng(0), []
    stock: Any = env.unwrapped
    data = stock.data
    env.reset(seed=0)
    for _ in range(10_000 if full else 300):
        row = {
            "qpos": data.qpos.copy(),
            "qvel": data.qvel.copy(),
            "torso": data.body("torso").xpos.copy(),
        }
        row |= {
            "warmstart": data.qacc_warmstart.copy(),
            "action": rng.standard_normal(stock.model.nu),
        }
        observation, reward, terminated, truncated, _ = env.step(row["action"])
        rows.append(row | {"outcome": np.append(observation, reward), "fell": terminated})
        if terminated or truncated:
            env.reset()
    starts = np.array([env.reset()[0] for _ in range(1000)], np.float32)
    return {key: np.array([row[key] for row in rows]) for key in rows[0]} | {"starts": starts}
