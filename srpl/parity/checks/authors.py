"""`recipe=authors` on three recorded epochs of the first author's code, from its initial weights.

The recordings are of manila95/Safe-Policy-Optimization at f6e6c7f, run unmodified with the S2C of
montrealrobotics/risk_aware_exploration at d3d5fd6 or, for the small one, 3e10045. They hold numbers
only. Epochs list environment 0 first, and matrices are (outputs, inputs).
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import cycle
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy.linalg import block_diag

from srpl.agents.batch import Batch
from srpl.agents.on_policy.agent import OnPolicyAgent
from srpl.config.settings import Settings
from srpl.core.arrays import Arrays, restore
from srpl.envs.base import BatchedTask, Step
from srpl.nets.affine import AffineFitter
from srpl.parity.checks.finding import Finding, largest_gap, relative_gap
from srpl.runs.resolve import resolve

TOLERANCE = 1e-4
EXACT = ("cpo_case", "accepted_step", "S2C's labels", "S2C's steps")
NETWORKS = {"policy": "actor", "reward_critic": "critic_r", "cost_critic": "critic_c"}
TITLES = {"policy": "actor", "reward": "reward critic", "cost": "cost critic", "s2c": "S2C"}


class Tape(BatchedTask):
    """Plays back what their environments returned, whatever the actions."""

    def __init__(self, recorded: Arrays) -> None:
        _, count, size = recorded["raw_obs"].shape
        super().__init__(count, size, recorded["action"].shape[-1])
        self._recorded, self._played = recorded, 0
        self._first = [cycle(own) for own in recorded["raw_reset_obs"].swapaxes(0, 1)]
        self._before_resets = recorded["raw_obs"].copy()
        self._before_resets[tuple(recorded["final_at"].T)] = recorded["raw_final_obs"]

    def reset(
        self, index: int, rng: np.random.Generator, options: Mapping[str, Any] | None = None
    ) -> None:
        latest = self._recorded["raw_obs"][self._played - 1, index]
        self.result.observations[index] = latest if self._played else next(self._first[index])

    def step(self, actions: np.ndarray) -> Step:
        self.result.observations[:] = self._before_resets[self._played]
        names = "reward", "cost", "terminated", "truncated"
        for column, name in zip(self.result[1:5], names, strict=True):
            column[:] = self._recorded[name][self._played]
        self._played += 1
        return self.result


class Draws:
    """Takes the place of a run's random streams, and gives what theirs drew."""

    def __init__(self, recorded: Arrays, their_rows: np.ndarray) -> None:
        self._noise = iter(np.split(recorded["noise"], len(recorded["critic_order"])))
        orders = np.argsort(their_rows)[recorded["critic_order"]]
        self._orders = iter(orders.reshape(-1, len(their_rows)))
        self._batches = cycle(recorded.get("s2c_rows", np.zeros(0)).astype(np.int64))

    def standard_normal(self, shape: tuple[int, ...], dtype: type) -> np.ndarray:
        return next(self._noise).copy()

    def permutation(self, count: int) -> np.ndarray:
        return next(self._orders)

    def integers(self, low: int, high: int, count: int) -> np.ndarray:
        return low + (next(self._batches) - 1) % (high - low)  # their range starts at 1


def settings_of(name: str, recorded: Arrays, changes: Mapping[str, Any]) -> Settings:
    """The recipe, with only the values that the recording was launched with."""
    launched = {"environments": "num_envs"} | {k: k for k in ("steps_per_epoch", "cost_limit")}
    if srpl := name.startswith("SR-"):
        launched |= {
            "s2c.learning_rate": "s2c_lr",
            "s2c.batch_size": "s2c_batch",
            "s2c.update_every": "s2c_period",
        }
    values = {key: recorded[f"set_{theirs}"].item() for key, theirs in launched.items()}
    values |= {"recipe": "authors", "lidar": "separate", "steps": recorded["cost"].size}
    if name.endswith("small"):
        values["s2c.variant"] = "authors-small"
    return resolve("PointGoal1", "CPO", srpl, changes=values | dict(changes))


def updates(
    name: str, recorded: Arrays, changes: Mapping[str, Any] | None = None
) -> Iterator[Finding]:
    """Nothing is set right between epochs, so gaps add up. `changes` departs from the recipe."""
    settings = settings_of(name, recorded, changes or {})
    agent = OnPolicyAgent(settings, Tape(recorded))
    start = _their_weights(recorded, 0)
    if _sizes(_our_weights(agent)) != _sizes(start):
        yield Finding("the networks' shapes differ", np.inf, 0)
        return
    restore(lambda: _our_weights(agent), start)
    if agent.s2c and isinstance(agent.s2c.fitter, AffineFitter):
        agent.s2c.fitter.fold()

    their_rows = np.arange(settings.steps_per_epoch).reshape(settings.environments, -1).T.ravel()
    gaps, draws = defaultdict(list), Draws(recorded, their_rows)
    with patch.object(Settings, "rng", return_value=draws):
        for epoch in range(settings.epochs):
            for quantity, gap in _compare_epoch(agent, recorded, epoch, their_rows):
                gaps[quantity].append(gap)
    if agent.s2c:
        replay, steps = agent.s2c.replay, agent.s2c.fitter.adam.arrays()["steps"].item()
        states, classes = (replay[column][: len(replay)] for column in ("states", "classes"))
        gaps["S2C's labels"] = [largest_gap(classes, recorded["replay_class"])]
        gaps["S2C's states (relative)"] = [_gap(states[49::50], recorded["replay_obs_sample"])]
        gaps["S2C's steps"] = [abs(steps - len(recorded["s2c_at"]))]
    for quantity, values in gaps.items():
        yield Finding(quantity, float(np.max(values)), 0 if quantity in EXACT else TOLERANCE)


def _compare_epoch(
    agent: OnPolicyAgent, recorded: Arrays, epoch: int, their_rows: np.ndarray
) -> Iterator[tuple[str, float]]:
    learner, update = agent.learner, agent.learner.update
    seen: list[Any] = []

    def watched(batch: Batch, episode_cost: float, *rest: Any) -> dict[str, float]:
        seen.extend([batch, episode_cost, *learner.estimate(batch)])
        return update(batch, episode_cost, *rest)

    with patch.object(learner, "update", watched):
        log = agent.train_epoch(epoch)
    batch, episode_cost, advantages, targets = seen
    normaliser = agent.encoder.normaliser
    assert normaliser
    yield "normaliser (relative)", _gap(normaliser.moments[0], recorded["norm_mean"][epoch + 1])
    yield "actions (relative)", _gap(batch.actions, np.split(recorded["action"], 3)[epoch])
    for signal, ours in advantages._asdict().items():
        theirs = (recorded[f"{kind}_{signal[0]}"][epoch, their_rows] for kind in ("adv", "target"))
        yield "advantages (relative)", _gap(ours, next(theirs))
        yield "critics' targets (relative)", _gap(targets[signal], next(theirs))
    excess = episode_cost - agent.settings.cost_limit
    yield "episodic cost", abs(excess - recorded["cpo_c"][epoch])
    yield "cpo_case", abs(log["cpo_case"] - recorded["cpo_case"][epoch])
    yield "accepted_step", abs(log["accepted_step"] - recorded["cpo_accepted"][epoch])

    weights = _our_weights(agent), *(_their_weights(recorded, at) for at in (epoch + 1, 0))
    for part in list(TITLES)[: 3 + bool(agent.s2c)]:
        ours, after, start = (
            np.concatenate([each[key] for key in sorted(each) if key.startswith(part)])
            for each in weights
        )
        gap = relative_gap(ours - start, after - start)
        yield f"{TITLES[part]}'s weights (gap over change)", gap


def _gap(ours: np.ndarray, theirs: np.ndarray) -> float:
    return largest_gap(ours, theirs) / np.abs(theirs).max()


def _sizes(weights: Arrays) -> dict[str, int]:
    return {name: array.size for name, array in weights.items()}


def _our_weights(agent: OnPolicyAgent) -> Arrays:
    weights = agent.learner.weights()
    if agent.s2c:
        own = agent.s2c.weights()
        weights["s2c"] = own.get("s2c.affine.factors", own["s2c.parameters"])
    return weights


def _their_weights(recorded: Arrays, at: int) -> Arrays:
    """After that many epochs, laid out as ours are."""

    def layers(network: str) -> list[np.ndarray]:
        count = sum(key.startswith(f"{network}_w_") and key[-1].isdigit() for key in recorded)
        parts = []
        for layer in range(1, count + 1):
            # Our first layer holds their side layer too.
            names = [n for n in (layer, *["side"] * (layer == 1)) if f"{network}_w_{n}" in recorded]
            parts.append(block_diag(*(recorded[f"{network}_w_{n}"][at].T for n in names)).ravel())
            parts += [recorded[f"{network}_b_{n}"][at] for n in names]
        for layer in range(1, count if network == "s2c" else 0):
            parts += [recorded[f"s2c_{factor}_{layer}"][at] for factor in ("scale", "shift")]
        return parts

    weights = {f"{ours}.parameters": np.concatenate(layers(own)) for ours, own in NETWORKS.items()}
    weights["policy.log_std"] = recorded["actor_log_std"][at]
    return weights | ({"s2c": np.concatenate(layers("s2c"))} if "s2c_w_1" in recorded else {})
