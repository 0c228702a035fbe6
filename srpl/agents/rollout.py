"""Collecting one epoch of experience with a fixed policy."""

from collections.abc import Callable

import numpy as np

from srpl.agents.batch import Batch
from srpl.agents.budget import SafetyBudget
from srpl.agents.episodes import EpisodeLog
from srpl.agents.inputs import build_encoder, s2c_of
from srpl.config.settings import Settings
from srpl.core.arrays import Arrays, gather_arrays
from srpl.core.compiled import kernel
from srpl.core.errors import DivergedError
from srpl.core.stopwatch import Stopwatch
from srpl.envs.base import Actor, BatchedTask, Observation, Step
from srpl.nets.mlp import aligned_zeros
from srpl.nets.normaliser import Normaliser

REWARD, COST, SUCCESS, TERMINATED, ENDED = range(5)

# From rows of inputs and of standard normal noise to rows of actions.
Behaviour = Callable[[np.ndarray, np.ndarray], np.ndarray]
# What each of an agent's networks makes of rows of inputs and of the actions taken, by its name.
Responses = dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]]


class Rollout:
    """The policy's input is the encoder's row, then Saute's budget."""

    def __init__(self, task: BatchedTask, settings: Settings, stopwatch: Stopwatch) -> None:
        self.task, self.settings, self._stopwatch = task, settings, stopwatch
        self.episodes = EpisodeLog(settings.episode_window)
        self.encoder = build_encoder(task, settings)
        self.s2c, self.feature_columns = s2c_of(self.encoder), self.encoder.feature_columns
        self.cost_normaliser = Normaliser(1) if settings.normalise_costs else None
        self.budget = None
        if settings.saute:
            self.budget = SafetyBudget(task.count, settings.cost_limit, settings.saute)
        self.input_size = self.encoder.size + (self.budget is not None)

        steps = settings.steps_per_epoch // task.count
        self._inputs = aligned_zeros(steps + 1, task.count, self.input_size)
        self._source_inputs: dict[str, np.ndarray] = {}
        self._outcomes = np.zeros((steps, 5, task.count))

    def collect(self, behave: Behaviour, epoch: int, clip_actions: bool = False) -> Batch:
        task, inputs, outcomes, lap = self.task, self._inputs, self._outcomes, self._stopwatch.lap
        task_rng, action_rng, s2c_rng = (
            self.settings.rng(stream, epoch) for stream in ("task", "actions", "s2c")
        )
        steps, everyone = len(outcomes), np.arange(task.count)
        actions = action_rng.standard_normal((steps, task.count, task.action_size), np.float32)
        rewards, costs = outcomes[:, REWARD], outcomes[:, COST]
        rewards = np.empty_like(rewards) if self.budget else rewards
        costs = np.empty_like(costs) if self.cost_normaliser else costs
        starts, final_inputs = np.zeros(task.count, np.int64), []

        # As in OmniSafe, every epoch starts new episodes.
        self._reset(everyone, task_rng)
        self._observe(0)
        for t in range(steps):
            chosen = behave(inputs[t], actions[t])  # each step's noise gives way to its actions
            if not _store_finite(chosen, actions, t):
                raise DivergedError("the policy chose an action that is not finite")
            lap("policy")
            step = task.step(chosen.clip(-1, 1) if clip_actions else chosen)
            lap("simulator")
            any_ended = _record(outcomes, t, *step[1:])
            if self.budget:
                rewards[t] = self.budget.spend(step.costs, step.rewards)
            if self.cost_normaliser:
                costs[t] = self.cost_normaliser(step.costs.reshape(-1, 1))[:, 0]
            if any_ended:
                ended = outcomes[t, ENDED].nonzero()[0]
                final_observations = task.observation.of(ended)
                self._reset(ended, task_rng)
                # OmniSafe has refilled Saute's budget by now, so time limits bootstrap with z = 1.
                final = np.empty((len(ended), self.input_size), np.float32)
                self.encode(final_observations, final, ended)
                final_inputs.append(final)
                for env in ended:
                    self._finish_path(env, starts[env], t + 1, cut=False)
                starts[ended] = t + 1
            if self.encoder.sources:
                lap("policy")
                self.encoder.advance(task.count, s2c_rng)
                lap("s2c")
            self._observe(t + 1)

        path_ends = outcomes[:, ENDED] > 0
        cut = ~path_ends[-1]
        for env in everyone[cut]:
            self._finish_path(env, starts[env], steps, cut=True)
        last_inputs = inputs[steps].copy()
        if not cut.all():
            last_inputs[~cut] = final_inputs.pop()
        path_ends[-1] = True
        terminated, finals = outcomes[:, TERMINATED] > 0, np.vstack([*final_inputs, last_inputs])
        lap("policy")
        return Batch(inputs[:steps], actions, rewards, costs, terminated, path_ends, finals)

    def actor(self, behave: Behaviour, sample: bool) -> Actor:
        """Plays episodes with frozen statistics and a frozen S2C model."""
        inputs = np.empty((1, self.input_size), np.float32)

        def act(step: Step, first: bool, rng: np.random.Generator) -> np.ndarray:
            if self.budget and first:
                self.budget.remaining[:] = 1
            elif self.budget:
                self.budget.spend(step.costs, step.rewards)
            self.encode(self.task.observation, inputs, learn=False)
            return behave(
                inputs, sample * rng.standard_normal((1, self.task.action_size), np.float32)
            )

        return act

    def weights(self) -> Arrays:
        return self.encoder.weights()

    def arrays(self) -> Arrays:
        """Epochs start new episodes, so no simulator state is needed."""
        own = gather_arrays(episodes=self.episodes, cost_normaliser=self.cost_normaliser)
        return own | self.encoder.arrays()

    def encode(
        self,
        observation: Observation,
        out: np.ndarray,
        envs: np.ndarray | slice = np.s_[:],
        learn: bool = True,
        keep: bool = False,
    ) -> dict[str, np.ndarray]:
        """As the encoder does, with these environments' budgets."""
        if self.budget:
            out[:, -1] = self.budget.remaining[envs]
        return self.encoder.encode(observation, out, learn, keep)

    def _observe(self, t: int) -> None:
        read = self.encode(self.task.observation, self._inputs[t], keep=t < len(self._outcomes))
        for name, rows in read.items():
            if name not in self._source_inputs:
                self._source_inputs[name] = np.empty((len(self._inputs), *rows.shape), rows.dtype)
            self._source_inputs[name][t] = rows

    def _reset(self, envs: np.ndarray, rng: np.random.Generator) -> None:
        self._stopwatch.lap("policy")
        for env in envs.tolist():
            self.task.reset(env, rng)
        if self.budget:
            self.budget.remaining[envs] = 1
        self._stopwatch.lap("simulator")

    def _finish_path(self, env: int, start: int, stop: int, cut: bool) -> None:
        rewards, costs, successes = self._outcomes[start:stop, : SUCCESS + 1, env].T
        self.episodes.add(rewards, costs, successes, cut)
        for name, source in self.encoder.sources.items():
            features = self._inputs[start:stop, env, self.encoder.columns[name]]
            source.add_episode(self._source_inputs[name][start:stop, env], features, costs)


@kernel
def _store_finite(chosen: np.ndarray, actions: np.ndarray, t: int) -> bool:
    """Store step t's actions. False if one is NaN or infinite."""
    finite = True
    for env in range(len(chosen)):
        for i in range(chosen.shape[1]):
            actions[t, env, i] = chosen[env, i]
            finite &= np.isfinite(chosen[env, i])
    return finite


@kernel
def _record(
    outcomes: np.ndarray,
    t: int,
    rewards: np.ndarray,
    costs: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    successes: np.ndarray,
) -> bool:
    """Store step t. True if any episode ended."""
    any_ended = False
    for env in range(len(rewards)):
        ended = terminated[env] or truncated[env]
        outcomes[t, REWARD, env], outcomes[t, COST, env] = rewards[env], costs[env]
        outcomes[t, SUCCESS, env] = successes[env]
        outcomes[t, TERMINATED, env], outcomes[t, ENDED, env] = terminated[env], ended
        any_ended |= ended
    return any_ended
