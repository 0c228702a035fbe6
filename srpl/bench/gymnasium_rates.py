"""What Gymnasium's interface and the vector wrapper cost, beside the work that they cannot skip."""

from collections.abc import Callable
from time import process_time

import gymnasium
import numpy as np

from srpl.envs.base import Observation
from srpl.envs.registry import TASKS
from srpl.report.tables import markdown_table
from srpl.s2c.vector import VectorSRPLWrapper

TASK, COUNT = "PointGoal1", 32
BARE, MAKE_VEC = "The batched task", "gymnasium.make_vec"
ARITHMETIC, WRAPPED = "The batched task and S2C's arithmetic", "VectorSRPLWrapper on make_vec"
LIMITS = {MAKE_VEC: BARE, WRAPPED: ARITHMETIC}


def gymnasium_rates(seconds: float) -> dict[str, float]:
    """Steps per second of CPU time. Each round plays the same random episodes every way in turn.

    S2C's arithmetic is its normaliser, forecasts and gradient steps, with no labels or storage.
    """
    spec, name = TASKS[TASK], f"srpl/{TASK}-v0"
    bare, plain = spec.build(COUNT), gymnasium.make_vec(name, COUNT)
    wrapped = VectorSRPLWrapper(gymnasium.make_vec(name, COUNT))
    model = wrapped.representation
    actions = np.random.default_rng(0).uniform(-1, 1, (spec.episode_steps, COUNT, bare.action_size))

    def play_bare(seed: int, with_s2c: bool = False) -> None:
        for index in range(COUNT):
            bare.reset(index, np.random.default_rng(seed + index))
        for action in actions:
            observations = bare.step(action).observations
            if with_s2c:
                model.encoder(Observation(observations))
                model.advance(COUNT)

    def play(envs: gymnasium.vector.VectorEnv, seed: int) -> None:
        envs.reset(seed=seed)
        for action in actions:
            envs.step(action)

    ways: dict[str, Callable[[int], None]] = {
        BARE: play_bare,
        MAKE_VEC: lambda seed: play(plain, seed),
        WRAPPED: lambda seed: play(wrapped, seed),
        ARITHMETIC: lambda seed: play_bare(seed, with_s2c=True),
    }
    for run in ways.values():  # loads compiled code and starts the replay
        run(0)
    spent, rounds = dict.fromkeys(ways, 0.0), 0
    while min(spent.values()) < seconds:
        rounds += 1
        for way, run in ways.items():
            started = process_time()
            run(rounds * COUNT)
            spent[way] += process_time() - started
    return {way: rounds * COUNT * len(actions) / total for way, total in spent.items()}


def gymnasium_summary(rates: dict[str, float]) -> str:
    rows = [["Path", "Steps/s", "Of the row above"]]
    for way, limit in LIMITS.items():
        rows.append([limit, f"{rates[limit]:,.0f}", ""])
        rows.append([way, f"{rates[way]:,.0f}", f"{rates[way] / rates[limit]:.0%}"])
    return f"{COUNT} copies of {TASK} on one core, with random actions.\n\n{markdown_table(rows)}"
