"""Our locomotion tasks against Gymnasium's -v4 on MuJoCo 2.3.3, from equal states."""

from collections.abc import Iterator

import numpy as np

from srpl.core.arrays import Arrays
from srpl.envs.locomotion import Locomotion
from srpl.envs.registry import TASKS
from srpl.parity.checks.finding import Finding, largest_gap, same_distribution


def steps(name: str, recorded: Arrays) -> Iterator[Finding]:
    task, rng, gaps, unequal = TASKS[name].build(1), np.random.default_rng(0), [], 0
    assert isinstance(task, Locomotion)
    data = task.datas[0]
    for index, action in enumerate(recorded["action"]):
        data.qpos, data.qvel = recorded["qpos"][index], recorded["qvel"][index]
        data.qacc_warmstart, data.body("torso").xpos = (
            recorded["warmstart"][index],
            recorded["torso"][index],
        )
        step = task.step(action[None])
        gaps.append(
            largest_gap(np.append(step.observations, step.rewards), recorded["outcome"][index])
        )
        unequal += not step.costs[0] == step.terminated[0] == recorded["fell"][index]
    label = f"{len(gaps):,} steps"
    # MuJoCo's RK4 now integrates a free body's orientation to a higher order, with no way back.
    limit = 1e-3 if name == "Ant" else 1e-9
    yield Finding(
        f"{label}: observation and reward, 90th percentile", np.quantile(gaps, 0.9).item(), limit
    )
    yield Finding(f"{label}: largest", max(gaps), None)
    yield Finding(f"{recorded['fell'].sum()} falls: unequal", unequal, 0)
    starts = []
    for _ in recorded["starts"]:
        task.reset(0, rng)
        starts.append(task.result.observations[0].astype(np.float32))
    yield same_distribution("starting states", np.array(starts), recorded["starts"])
