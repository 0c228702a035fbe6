"""Our rollout and update on OmniSafe's recorded experience, from OmniSafe's weights."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from srpl.agents.batch import flat
from srpl.agents.on_policy.agent import OnPolicyAgent
from srpl.core.arrays import Arrays, restore
from srpl.envs.base import BatchedTask, Step
from srpl.parity.checks.finding import Finding, largest_gap, relative_gap
from srpl.parity.checks.scenarios import scenario

LIMITS = {
    "policy inputs": 1e-3,
    "episodic cost": 1e-4,
    "reward advantages (relative)": 1e-4,
    "cost advantages (relative)": 1e-4,
    "multiplier": 1e-5,
    "cpo_case": 0,
    "accepted_step": 0,
    "passes": 0,
    "kl": 1e-5,
    "actor's change (relative)": 1e-3,
    "critics' change (relative)": 1e-3,
}
# PPO solves no linear system, which is what magnifies rounding in a trust-region step.
PPO_LIMITS = LIMITS | {"actor's change (relative)": 1e-4, "critics' change (relative)": 1e-4}
COUNTS = "cpo_case", "accepted_step", "passes"


class Tape(BatchedTask):
    """Plays back what OmniSafe's environments returned, whatever the actions."""

    def __init__(self, recorded: Arrays) -> None:
        count, _, width = recorded["steps"].shape
        super().__init__(count, width - 4, recorded["act"].shape[-1])
        self._steps = iter(recorded["steps"].swapaxes(0, 1))
        self._starts = [iter(recorded[f"starts{index}"]) for index in range(count)]

    def reset(
        self, index: int, rng: np.random.Generator, options: Mapping[str, Any] | None = None
    ) -> None:
        self.result.observations[index] = next(self._starts[index])

    def step(self, actions: np.ndarray) -> Step:
        rows, result = next(self._steps), self.result
        result.observations[:] = rows[:, :-4]
        result.rewards[:], result.costs[:], result.terminated[:], result.truncated[:] = rows[
            :, -4:
        ].T
        return result


def updates(name: str, recorded: Arrays) -> Iterator[Finding]:
    settings = scenario(name).settings
    agent, gaps = OnPolicyAgent(settings, Tape(recorded)), defaultdict(list)
    for epoch in range(settings.epochs):
        for quantity, gap in _compare_epoch(agent, recorded, epoch):
            gaps[quantity].append(gap)
    limits = PPO_LIMITS if settings.ppo else LIMITS
    for quantity, values in gaps.items():
        label = quantity
        if quantity in COUNTS:
            met = ", ".join(str(int(value)) for value in np.unique(recorded[quantity]))
            label = f"{quantity} (met: {met})"
        yield Finding(label, float(np.max(values)), limits[quantity])


def _compare_epoch(
    agent: OnPolicyAgent, recorded: Arrays, epoch: int
) -> Iterator[tuple[str, float]]:
    learner, size = agent.learner, agent.settings.steps_per_epoch
    before, after = (
        {key: recorded[key][at] for key in learner.weights()} for at in (epoch, epoch + 1)
    )
    restore(learner.weights, before)
    # OmniSafe lists a batch by environment, and we by step.
    their_row = np.arange(size).reshape(agent.task.count, -1).T.ravel()
    theirs = {key: recorded[key][epoch][their_row] for key in ("obs", "act", "adv_r", "adv_c")}

    batch = agent.rollout.collect(learner.policy.behaviour(), epoch)
    episode_cost = agent.rollout.episodes.statistics()["episode_cost"]
    yield "policy inputs", largest_gap(flat(batch.inputs), theirs["obs"])
    yield "episodic cost", abs(episode_cost - recorded["episode_cost"][epoch])

    flat(batch.inputs)[:], flat(batch.actions)[:] = theirs["obs"], theirs["act"]
    advantages, _ = learner.estimate(batch)
    yield "reward advantages (relative)", relative_gap(advantages.reward, theirs["adv_r"])
    if "cost" in learner.critics:
        yield "cost advantages (relative)", relative_gap(advantages.cost, theirs["adv_c"])

    limit = float(recorded["cost_limit"][epoch])
    learner.rule.settings = agent.settings.model_copy(update={"cost_limit": limit})
    shuffles = np.argsort(their_row)[recorded["order"][epoch]].reshape(-1, size)
    log = learner.update(
        batch,
        float(recorded["episode_cost"][epoch]),
        list(shuffles),
        agent.settings.rng("actor", epoch),
    )
    for column in ("multiplier", "kl", *COUNTS):
        if column in recorded:
            yield column, abs(log[column] - recorded[column][epoch])
    for quantity, part in (("actor's change", "policy"), ("critics' change", "critic")):
        changes = (
            np.concatenate([weights[key] - before[key] for key in before if part in key])
            for weights in (learner.weights(), after)
        )
        yield f"{quantity} (relative)", relative_gap(*changes)
