"""Whole episodes of a stock simulator, under a random policy and a trained one."""

import numpy as np

from srpl.envs.adapter import GymnasiumTask
from srpl.reference.checks.episodes import EPISODES, play_both_policies
from srpl.reference.stock import make_stock
from srpl.runs.state import Arrays


def episodes(name: str, full: bool) -> Arrays:
    rng = np.random.default_rng(0)
    return play_both_policies(name, GymnasiumTask([make_stock(name)]), EPISODES[name], rng)
