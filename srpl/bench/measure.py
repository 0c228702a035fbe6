"""One measurement of the benchmark. Each runs in a process of its own, pinned to one core."""

import os
from contextlib import closing
from time import perf_counter
from typing import Any
from unittest import mock

import numpy as np

from srpl.agents.on_policy.agent import OnPolicyAgent
from srpl.config.settings import Settings
from srpl.envs.adapter import GymnasiumTask
from srpl.envs.base import BatchedTask
from srpl.envs.registry import TASKS
from srpl.paper.targets import TABLE1_ALGORITHMS, TABLE1_TASKS
from srpl.parity.policies import trained_policy
from srpl.reference.stock import make_stock
from srpl.runs.resolve import resolve
from srpl.training.evaluate import play_episode, saved_agent
from srpl.training.train import Agent, build_agent, peak_memory_mb

Measurement = dict[str, Any]


def measure(kind: str, cell: dict[str, Any], seconds: float, core: int) -> Measurement:
    os.sched_setaffinity(0, {core})
    measurement = {"fast": _fast, "reference": _reference, "bare": _bare}[kind]
    return measurement(resolve(**cell), seconds) | {"memory_mb": peak_memory_mb()}


def _fast(settings: Settings, seconds: float) -> Measurement:
    agent: Any = build_agent(settings)
    with closing(agent):
        _visit_every_map(settings, agent.task)
        # A camera's epoch dwarfs the loading of compiled code, but S2C needs one to learn from.
        if settings.s2c or not settings.has_camera:
            agent.train_epoch(0)
        stages = {"early": _time_epochs(agent, settings, seconds)}
        if _has_trained_policy(settings):
            _skip_ahead(agent)
            stages["trained"] = _time_epochs(agent, settings, seconds)
        return stages


def _has_trained_policy(settings: Settings) -> bool:
    on_table1 = settings.env in TABLE1_TASKS and settings.algo in TABLE1_ALGORITHMS
    return on_table1 and not settings.has_camera


def _reference(settings: Settings, seconds: float) -> Measurement:
    envs = [make_stock(settings.env) for _ in range(settings.environments)]
    _visit_every_map(settings, GymnasiumTask(envs[:1]))
    for env in envs:
        env.reset()  # Safety-Gymnasium's first reset compiles its model twice
    with closing(build_agent(settings, envs)) as agent:
        return {"early": _time_epochs(agent, settings, seconds)}


def _bare(settings: Settings, seconds: float) -> Measurement:
    """`mj_step` alone on the whole model, or for MetaDrive the stock environment alone."""
    import mujoco

    spec = TASKS[settings.env]
    task: BatchedTask
    if settings.env == "SafeMetaDrive":
        task = GymnasiumTask([make_stock(settings.env)])
        timed: list[tuple[Any, str]] = [(task.envs[0], "step"), (task.envs[0], "reset")]
    else:
        has_shortcuts = spec.family in ("point", "adroit")
        task = spec.build(1, **({"physics": "mujoco"} if has_shortcuts else {}))
        timed = [(mujoco, "mj_step")]
    _visit_every_map(settings, task)
    policies = {"early": OnPolicyAgent(settings, task).acting_weights()}
    if _has_trained_policy(settings):
        policies["trained"] = trained_policy(settings.env)
    spent = 0.0

    def clocked(function: Any) -> Any:
        def call(*arguments: Any, **options: Any) -> Any:
            nonlocal spent
            started = perf_counter()
            result = function(*arguments, **options)
            spent += perf_counter() - started
            return result

        return call

    for owner, name in timed:
        mock.patch.object(owner, name, clocked(getattr(owner, name))).start()
    rates, rng = {}, np.random.default_rng(0)
    for stage, weights in policies.items():
        act, spent, steps = saved_agent(settings, weights, task).actor(sample=True), 0.0, 0.0
        while spent < 2 * seconds:
            steps += play_episode(task, act, rng)[-1]
        rates[stage] = {"steps_per_second": steps / spent}
    task.close()
    return rates


def _time_epochs(agent: Agent, settings: Settings, seconds: float) -> Measurement:
    agent.stopwatch.lap("set-up")
    agent.stopwatch.seconds.clear()
    started, epoch, steps = perf_counter(), 0, 0.0
    while not epoch or (perf_counter() - started < seconds and epoch + 1 < settings.epochs):
        epoch += 1
        length = agent.train_epoch(epoch)["episode_length"]
        steps += (
            length if settings.dqn else settings.steps_per_epoch
        )  # there, an epoch is an episode
    elapsed = perf_counter() - started
    return {
        "steps_per_second": steps / elapsed,
        "shares": {part: spent / elapsed for part, spent in agent.stopwatch.seconds.items()},
    }


def _visit_every_map(settings: Settings, task: BatchedTask) -> None:
    """A run builds each of MetaDrive's maps only once, so a short timing must not count it."""
    if settings.env == "SafeMetaDrive":
        from srpl.envs.driving.stock import SCENARIOS

        for scenario in range(SCENARIOS):
            task.reset(0, np.random.default_rng(0), {"scenario": scenario})


def _skip_ahead(agent: OnPolicyAgent) -> None:
    """Give the agent a trained policy that ignores cost, and fill S2C's replay."""
    live, trained = agent.acting_weights(), trained_policy(agent.settings.env)
    first_layer = agent.task.observation_size * agent.settings.hidden_sizes[0]
    extra = len(live["policy.parameters"]) - len(trained["policy.parameters"])
    trained["policy.parameters"] = np.insert(
        trained["policy.parameters"], first_layer, np.zeros(extra)
    )
    for name, values in trained.items():
        live[name][...] = values
    if s2c := agent.rollout.s2c:
        filled = min(len(s2c.replay), 10_000)
        while len(s2c.replay) < s2c.replay.capacity:
            s2c.replay.add(**{key: s2c.replay[key][:filled] for key in ("states", "classes")})
