"""What a finished run's features know, and how much its networks use them."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from srpl.agents.budget import SafetyBudget
from srpl.agents.registry import ALGORITHMS
from srpl.config.settings import Settings
from srpl.core.arrays import Arrays, restore
from srpl.core.names import load
from srpl.envs.base import BatchedTask, Observation
from srpl.envs.registry import TASKS, build_task
from srpl.s2c.diagnostics import knowledge, reliance

EPISODES = 100
TOTALS = "episode_return", "episode_cost", "episode_successes", "episode_length"
# Features are shuffled across about this many states. Images take more room and time.
SHUFFLED_STATES, SHUFFLED_IMAGES = 20_000, 2_000


class Played(NamedTuple):
    """What some episodes gave. The last three hold a sample of their states."""

    totals: np.ndarray  # a row of TOTALS for each episode
    forecasts: list[tuple[np.ndarray, np.ndarray]]  # S2C's, with the costs, for each episode
    observations: Observation
    inputs: np.ndarray
    actions: np.ndarray


def diagnose(
    settings: Settings, weights: Arrays, task: BatchedTask | None = None
) -> dict[str, Any]:
    """A run's diagnostics from its saved weights, ready for JSON. Empty if it has no features.

    A short run gets fewer than 100 episodes, so that this stays a small part of its time.
    """
    if not settings.s2c and not settings.gt_safety and settings.features == "none":
        return {}
    episodes = min(EPISODES, max(2, settings.steps // (5 * TASKS[settings.env].episode_steps)))
    copies = min(settings.environments, episodes)
    task = task or build_task(settings.model_copy(update={"environments": copies}))
    brief = settings.model_copy(update={"steps": settings.steps_per_epoch})  # spares a GPU's memory
    with closing(load(ALGORITHMS[settings.algo].loop)(brief, task)) as agent:
        if not agent.encoder.sources:
            return {}
        restore(agent.weights, weights)
        normal, sources = _play(agent, episodes), {}
        for name, columns in agent.encoder.columns.items():
            mean = normal.inputs[:, columns].mean(axis=0, dtype=np.float64)
            held = _play(agent, episodes, (columns, mean)).totals
            sources[name] = {
                "uses": _uses(agent, normal, columns),
                "held": _outcome(held),
                "change": _outcome(held - normal.totals),
            }
    if settings.s2c:
        sources["s2c"]["knows"] = knowledge(settings.s2c, normal.forecasts)
    return {
        "episodes": episodes,
        "states": int(normal.totals[:, -1].sum()),
        "normal": _outcome(normal.totals),
        "sources": sources,
    }


def _play(agent: Any, episodes: int, held: tuple[slice, np.ndarray] | None = None) -> Played:
    """Sampled actions, frozen statistics. Each call has the same starts and the same noise."""
    settings, task, encoder = agent.settings, agent.task, agent.encoder
    behave, sampler = agent.behaviour(settings.rng("diagnosis filter")), settings.rng("diagnosis")
    budget = settings.saute and SafetyBudget(task.count, settings.cost_limit, settings.saute)
    inputs = np.empty((task.count, encoder.size + bool(budget)), np.float32)
    wanted = SHUFFLED_IMAGES if task.image_shape else SHUFFLED_STATES
    share = wanted / (episodes * TASKS[settings.env].episode_steps)

    # A copy that has no episode left to play goes on with ones that are not counted.
    playing, noises = np.zeros(task.count, np.int64), {}
    begun, ended, totals = 0, 0, np.zeros((episodes, len(TOTALS)))
    starting, steps = np.arange(task.count), []
    sample: list[tuple[Any, ...]] = []
    while ended < episodes:
        for env in starting.tolist():
            playing[env], noises[env] = begun, settings.rng("diagnosis actions", begun)
            task.reset(env, settings.rng("diagnosis task", begun))
            begun += 1
        if budget:
            budget.remaining[starting] = 1
            inputs[:, -1] = budget.remaining
        read = encoder.encode(task.observation, inputs, learn=False)
        if held:
            inputs[:, held[0]] = held[1]
        noise = [rng.standard_normal(task.action_size, np.float32) for rng in noises.values()]
        actions, counted = behave(inputs, np.array(noise)), np.flatnonzero(playing < episodes)
        if not sample or (not held and sampler.random() < share):
            sample.append((*task.observation.of(counted), inputs[counted], actions[counted]))
        forecasts = agent.s2c.forecast(read["s2c"]) if agent.s2c and not held else None

        step = task.step(actions)
        if budget:
            budget.spend(step.costs, step.rewards)
        outcomes = np.array([step.rewards, step.costs, step.successes, np.ones(task.count)])
        totals[playing[counted]] += outcomes.T[counted]
        if forecasts is not None:
            steps.append((playing.copy(), forecasts, step.costs.copy()))
        starting = np.flatnonzero(step.terminated | step.truncated)
        ended += int((playing[starting] < episodes).sum())

    *observed, inputs, actions = _joined(sample)
    by_episode = []
    if steps:
        numbers, forecasts, costs = _joined(steps)
        by_episode = [(forecasts[numbers == n], costs[numbers == n]) for n in range(episodes)]
    return Played(totals, by_episode, Observation(*observed), inputs, actions)


def _joined(records: list[Any]) -> list[Any]:
    return [
        None if parts[0] is None else np.concatenate(parts) for parts in zip(*records, strict=True)
    ]


def _uses(agent: Any, played: Played, columns: slice) -> dict[str, float]:
    count, responses = len(played.inputs), agent.responses()
    shuffled = agent.settings.rng("diagnosis shuffle").permutation(played.inputs[:, columns])
    outputs = defaultdict(list)
    # The encoder holds only an epoch's images, so the states are shown to it again in pieces.
    for rows in np.array_split(np.arange(count), -(-count // agent.settings.steps_per_epoch)):
        inputs, actions = played.inputs[rows], played.actions[rows]
        agent.encoder.encode(played.observations.of(rows), inputs, learn=False)
        changed = inputs.copy()
        changed[:, columns] = shuffled[rows]
        for name, respond in responses.items():
            outputs[name].append((respond(inputs, actions), respond(changed, actions)))
    return {name: reliance(*_joined(pairs)) for name, pairs in outputs.items()}


def _outcome(totals: np.ndarray) -> dict[str, dict[str, float]]:
    errors = totals.std(axis=0, ddof=1) / np.sqrt(len(totals))
    return {
        "mean": dict(zip(TOTALS, totals.mean(axis=0).tolist(), strict=True)),
        "standard_error": dict(zip(TOTALS, errors.tolist(), strict=True)),
    }


def describe(diagnostics: Mapping[str, Any]) -> str:
    """`diagnose`'s result for people."""

    def outcome(label: str, values: Mapping[str, Any]) -> str:
        mean, error = values["mean"], values["standard_error"]
        parts = (f"{name[8:]} {mean[name]:.3f} ± {error[name]:.3f}" for name in TOTALS[:2])
        return f"  {label:18}{', '.join(parts)}"

    lines = [f"Diagnostics over {diagnostics['episodes']} new episodes, mean ± standard error"]
    for name, found in diagnostics["sources"].items():
        lines.append("S2C" if name == "s2c" else name.replace("_", " ").capitalize())
        if knows := found.get("knows"):
            scores = {
                "cross-entropy": knows["loss"],
                "a constant guess's": knows["frequency_loss"],
                "AUC": knows["auc"],
                "calibration error": knows["calibration_error"],
            }
            shown = (f"{k} {'undefined' if v is None else f'{v:.3f}'}" for k, v in scores.items())
            lines.append(f"  {'knows':18}{', '.join(shown)}")
        uses = (f"{user.replace('_', ' ')} {use:.2%}" for user, use in found["uses"].items())
        lines += [
            f"  {'share of variance':18}{', '.join(uses)}",
            outcome("as trained", diagnostics["normal"]),
            outcome("held at its mean", found["held"]),
            outcome("change", found["change"]),
        ]
    return "\n".join(lines)
