"""Playing episodes with a saved policy, and testing its S2C model's forecasts."""

from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from srpl.agents.registry import ALGORITHMS
from srpl.config.identity import CODE_KEYS
from srpl.config.options import keys_of
from srpl.config.schema import flatten
from srpl.config.settings import Settings
from srpl.config.values import show
from srpl.core.arrays import Arrays, restore
from srpl.core.errors import UserError
from srpl.core.names import load
from srpl.envs.base import Actor, BatchedTask, Step
from srpl.envs.registry import TASKS, build_task
from srpl.runs.resolve import adjustable, changes_from_paper, resolve
from srpl.runs.stored import WEIGHTS, StoredRun
from srpl.s2c.diagnostics import knowledge

TOTALS = "episode_return", "episode_cost", "episode_successes", "episode_length"
OBSERVED = "lidar", "sensor", "gt_safety"  # the task options that give an observation its meaning


def saved_agent(settings: Settings, weights: Arrays, task: BatchedTask) -> Any:
    agent = load(ALGORITHMS[settings.algo].loop)(settings, task)
    try:
        restore(agent.acting_weights, weights)
    except (KeyError, ValueError) as error:
        raise UserError(
            f"the saved policy does not fit the observations or actions that {settings.env} has now"
        ) from error
    return agent


def check_code(run: StoredRun, allow_edited: bool = False) -> str:
    """Refuse to play a run under other plugins. Returns what a result must say of other edits."""
    reason = run.other_code(key for key in CODE_KEYS if not key.endswith("version"))
    if run.lacks_plugin:
        raise UserError(f"cannot play {run.folder}: {reason}")
    if reason and not allow_edited:
        raise UserError(
            f"cannot play {run.folder}: {reason}; load that code, or add --allow-edited "
            "(in Python, allow_edited=True)"
        )
    edited = run.edited_code() if run.origin == "own" else []
    since = f"{', '.join(edited)} changed after it was trained" if edited else ""
    return reason or run.other_code() or since


def play_episode(
    task: BatchedTask,
    act: Actor,
    rng: np.random.Generator,
    watch: Callable[[Step], None] | None = None,
) -> np.ndarray:
    """An episode's TOTALS. `watch` sees each step's outcome."""
    task.reset(0, rng)
    step, totals = task.result, np.zeros(len(TOTALS))
    while True:
        step = task.step(act(step, not totals[-1], rng))
        totals += step.rewards[0], step.costs[0], step.successes[0], 1
        if watch:
            watch(step)
        if step.terminated[0] or step.truncated[0]:
            return totals


class Trial(NamedTuple):
    """How to play a policy. Without a seed, each run has episodes of its own."""

    episodes: int = 100
    sample: bool = False
    seed: int | None = None
    task_options: Mapping[str, Any] = {}
    allow_edited: bool = False


def one_copy(settings: Settings) -> BatchedTask:
    return build_task(settings.model_copy(update={"environments": 1}))


def action_noise(seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, 1])


def _with_options(settings: Settings, options: Mapping[str, Any]) -> Settings:
    """The settings of the task to play in."""
    task, cell = TASKS[settings.env], (settings.env, settings.algo, settings.srpl)
    own = [k for k in adjustable(*cell) if k in task.options or k.split(".")[0] in task.settings]
    own += keys_of(("env", task.name))
    for key in options:
        if key not in own or key in OBSERVED:
            free = ", ".join(key for key in own if key not in OBSERVED) or "nothing"
            reason = "changes what the policy sees" if key in own else "is no option of the task"
            raise UserError(f"{key} {reason}; on {task.name}, evaluate can set {free}")
    if not options:
        return settings
    return resolve(*cell, settings.seed, changes_from_paper(settings) | dict(options))


def evaluate(
    run: StoredRun, trial: Trial, draw: Callable[..., None] | None = None
) -> dict[str, Any]:
    """`draw` gets the first episode's scenes, forecasts, rewards and costs."""
    episodes, sample, seed, options, allow_edited = trial
    caveat = check_code(run, allow_edited)
    settings, weights = run.settings, run.weights()
    played = _with_options(settings, options)
    noise = None if seed is None else action_noise(seed)
    totals: list[np.ndarray] = []
    with closing(one_copy(played)) as task:
        agent = saved_agent(settings, weights, task)
        choose, row = agent.actor(sample), np.empty((1, agent.encoder.size), np.float32)
        foretold: list[tuple[np.ndarray, np.ndarray]] = []
        scenes: list[np.ndarray | None] = []
        forecasts: list[np.ndarray] = []
        outcomes: list[tuple[float, float]] = []

        def act(step: Step, first: bool, rng: np.random.Generator) -> np.ndarray:
            if agent.s2c:
                read = agent.encoder.encode(task.observation, row, learn=False)
                forecasts.append(agent.s2c.forecast(read["s2c"])[0].copy())
            if draw and not totals:
                scenes.append(task.picture(0))
            return choose(step, first, noise or rng)

        for episode in range(episodes):
            rng = settings.rng("evaluation", episode)
            if seed is not None:  # as Gymnasium's reset(seed=seed + episode)
                rng = np.random.default_rng(seed + episode)
            totals.append(
                play_episode(task, act, rng, lambda s: outcomes.append((s.rewards[0], s.costs[0])))
            )
            rewards, costs = np.array(outcomes).T
            if agent.s2c:
                foretold.append((np.array(forecasts), costs))
            if draw and episode == 0:
                draw(scenes, np.array(forecasts), rewards, costs)
            forecasts.clear()
            outcomes.clear()
    means, errors = np.mean(totals, axis=0), np.std(totals, axis=0, ddof=1) / np.sqrt(episodes)
    return {
        "weights_sha256": run.record["sha256"][WEIGHTS],
        **({"edited_code": caveat} if caveat else {}),
        **({} if seed is None else {"seed": seed}),
        **({"task_options": {key: flatten(played)[key] for key in options}} if options else {}),
        "episodes": episodes,
        "actions": "sampled" if sample else "mean",
        "mean": dict(zip(TOTALS, means.tolist(), strict=True)),
        "standard_error": dict(zip(TOTALS, errors.tolist(), strict=True)),
    } | ({"s2c": knowledge(settings.s2c, foretold)} if settings.s2c else {})


def describe(result: dict[str, Any]) -> str:
    lines = [
        f"{result['episodes']} episodes with {result['actions']} actions, mean ± standard error"
    ]
    lines += [
        f"{name:18} {result['mean'][name]:.3f} ± {result['standard_error'][name]:.3f}"
        for name in TOTALS
    ]
    if options := result.get("task_options"):
        lines.append(f"Played with {', '.join(f'{k}={show(v)}' for k, v in options.items())}.")
    if caveat := result.get("edited_code"):
        lines.append(f"EDITED code: {caveat}.")
    s2c = result.get("s2c")
    if s2c and s2c["loss"] is None:
        lines.append("\nNo state came near enough to a cost for S2C to have a class for it.")
    elif s2c:
        event = s2c.get("event", "a cost within the horizon")
        lines += [
            f"\nS2C's cross-entropy is {s2c['loss']:.3f}; "
            f"the class frequencies' is {s2c['frequency_loss']:.3f}.",
            f"Its chance of {event} errs by {s2c['calibration_error']:.3f}:",
            "  forecast  observed    states",
            *(f"{b['forecast']:10.3f}{b['observed']:10.3f}{b['states']:10,}" for b in s2c["bins"]),
        ]
    return "\n".join(lines)
