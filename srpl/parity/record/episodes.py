"""Whole episodes of a stock simulator, under a random policy and a trained one."""

import numpy as np

from srpl.core.arrays import Arrays
from srpl.envs.adapter import GymnasiumTask
from srpl.parity.checks.episodes import EPISODES, play_both_policies
from srpl.reference.stock import make_stock


def episodes(name: str, full: bool) -> Arrays:
    rng = np.random.default_rng(0)
    return dict(play_both_policies(name, GymnasiumTask([make_stock(name)]), EPISODES[name], rng))
