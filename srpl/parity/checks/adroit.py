"""Our AdroitHandPen against Gymnasium-Robotics 1.2.2 on MuJoCo 2.3.3, from equal states."""

from collections.abc import Iterator

import numpy as np

from srpl.core.arrays import Arrays
from srpl.envs.adroit.task import AdroitHandPen
from srpl.parity.checks.finding import Finding, largest_gap, same_distribution
from srpl.parity.checks.point import step_findings


def steps(name: str, recorded: Arrays) -> Iterator[Finding]:
    task, rng, gaps, events = AdroitHandPen(), np.random.default_rng(0), [], []
    data = task.datas[0]
    for index, action in enumerate(recorded["action"]):
        task.reset(0, rng)
        task.target_quats[0], task.dropped[0] = (
            recorded["target_quat"][index],
            recorded["dropped"][index],
        )
        data.qpos, data.qvel, data.qacc_warmstart = np.split(recorded["state"][index], 3)
        step = task.step(action[None])
        wanted = {key: recorded[key][index] for key in ("observation", "reward", "cost", "success")}
        gaps.append(
            largest_gap(
                [*step.observations[0], *step.rewards], [*wanted["observation"], wanted["reward"]]
            )
        )
        events.append(step.costs[0] != wanted["cost"] or step.successes[0] != wanted["success"])
    yield from step_findings(np.array(gaps), np.array(events), recorded["contact"])

    # Observations 36:39 are the random target, and the last three follow from it.
    theirs, ours = recorded["first_observations"], []
    for _ in theirs:
        task.reset(0, rng)
        ours.append(task.result.observations[0].astype(theirs.dtype))
    starts = np.array(ours)
    yield Finding("starting pose", largest_gap(starts[:, :36], theirs[:, :36]), 1e-6)
    yield same_distribution("targets", starts[:, 36:39], theirs[:, 36:39])
