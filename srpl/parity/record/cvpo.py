"""FSRL's own CVPO updates, with the replay, rows and sampled actions that went into each."""

from typing import Any

import numpy as np

from srpl.core.arrays import Arrays
from srpl.parity.checks.scenarios import cvpo_scenario
from srpl.parity.record.learner import Drifter
from srpl.reference.fsrl_agent import FSRLAgent


def updates(name: str, full: bool) -> Arrays:
    settings = cvpo_scenario(full)
    agent = FSRLAgent(settings, None if full else [Drifter(6, costly=True)])
    rows, noises = [], []
    sample_rows, distribution = agent.buffer.sample, agent.policy.dist_fn

    def watched_rows(count: int) -> Any:
        batch, indices = sample_rows(count)
        rows.append(indices)
        return batch, indices

    def watched_distribution(mean: Any, std: Any) -> Any:
        normal = distribution(mean, std)
        sample = normal.sample

        def watched_sample(*shape: Any) -> Any:
            actions = sample(*shape)
            if agent.policy.updating:
                noises.append(((actions - mean) / std).detach().numpy())
            return actions

        normal.sample = watched_sample
        return normal

    agent.buffer.sample, agent.policy.dist_fn = watched_rows, watched_distribution
    snapshots, logs = [agent.weights()], []
    for epoch in range(settings.epochs):
        logs.append(agent.train_epoch(epoch))
        snapshots.append(agent.weights())
    stored = agent.buffer[: len(agent.buffer)]
    columns = {key: stored[key] for key in ("obs", "obs_next", "act", "rew", "terminated", "done")}
    # An update draws four times: for the critics' targets, unused, for the E-step, and unused.
    draws = {"target_noise": noises[0::4], "action_noise": noises[2::4], "rows": rows}
    duals = {key: [log[key] for log in logs] for key in ("steps", "temperature", "multiplier")}
    weights = {key: [snapshot[key] for snapshot in snapshots] for key in snapshots[0]}
    recording = columns | draws | duals | weights | {"cost": stored.info.cost, "full": full}
    return {key: np.array(values) for key, values in recording.items()}
