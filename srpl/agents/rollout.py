"""Collecting one epoch of experience with a fixed policy."""

from collections.abc import Callable

import numpy as np

from srpl.agents.batch import Batch
from srpl.agents.budget import SafetyBudget
from srpl.agents.episodes import EpisodeLog
from srpl.agents.inputs import build_encoder, s2c_of
from srpl.agents.paths import PathFeed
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
        self._outcomes = np.zeros((steps, 5, task.count))
        self.paths = PathFeed(self.encoder, self._inputs, self._outcomes[:, COST])
        self._recent_costs: list[float] = []  # the window's mean as each episode ends
        # S2C learns after a step's episodes are labelled, unless its settings need it earlier.
        s2c = settings.s2c
        self._learn_first = bool(s2c and (s2c.schedule != "steps" or s2c.states == "after"))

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
        starts, final_inputs, loop = np.zeros(task.count, np.int64), [], self.settings.loop

        self._start(epoch, task_rng)
        for t in range(steps):
            chosen = behave(inputs[t], actions[t])  # each step's noise gives way to its actions
            if not _store_finite(chosen, actions, t):
                raise DivergedError("the policy chose an action that is not finite")
            lap("policy")
            step = task.step(chosen.clip(-1, 1) if clip_actions else chosen)
            lap("simulator")
            any_ended = _record(outcomes, t, *step[1:])
            if any_ended and not loop.last_cost:
                outcomes[t, COST, outcomes[t, ENDED] > 0] = 0
            if self.budget:
                rewards[t] = self.budget.spend(outcomes[t, COST], step.rewards)
            if self.cost_normaliser:
                costs[t] = self.cost_normaliser(outcomes[t, COST].reshape(-1, 1))[:, 0]
            if self._learn_first:
                self._advance(s2c_rng)
            if any_ended:
                ended = outcomes[t, ENDED].nonzero()[0]
                if t + 1 == steps and not loop.epoch_resets:
                    task_rng = self.settings.rng("task", epoch + 1)  # as `_start` will
                final_inputs.append(self._restart(ended, task_rng))
            if self._learn_first:
                self._observe(t + 1)
            if any_ended:
                self._finish_paths(ended, starts, t + 1, cut=False)
            if not self._learn_first:
                self._advance(s2c_rng)
                self._observe(t + 1)

        path_ends = outcomes[:, ENDED] > 0
        cut = ~path_ends[-1]
        assert loop.epoch_resets or not cut.any(), "an episode outlasted its task's fixed length"
        self._finish_paths(everyone[cut], starts, steps, cut=True)
        last_inputs = inputs[steps].copy()
        if not cut.all():
            last_inputs[~cut] = final_inputs.pop()
        path_ends[-1] = True
        terminated, finals = outcomes[:, TERMINATED] > 0, np.vstack([*final_inputs, last_inputs])
        lap("policy")
        return Batch(inputs[:steps], actions, rewards, costs, terminated, path_ends, finals)

    def cost_signal(self, epoch: int) -> float:
        """The episodic cost that the constraint sees, after that epoch's `collect`."""
        if epoch == 0 and not self.settings.loop.first_cost_signal:
            return 0.0
        if self.settings.loop.cost_signal == "epoch-mean":
            return float(np.mean(self._recent_costs))
        return self.episodes.statistics()["episode_cost"]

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
        raw: bool = False,
    ) -> dict[str, np.ndarray]:
        """As the encoder does, with these environments' budgets."""
        if self.budget:
            out[:, -1] = self.budget.remaining[envs]
        return self.encoder.encode(observation, out, learn, keep, raw)

    def _start(self, epoch: int, rng: np.random.Generator) -> None:
        """Every epoch starts new episodes, so that a checkpoint needs no simulator state.

        Without `epoch_resets`, these repeat the resets that closed the last epoch, which the
        normaliser has seen.
        """
        loop, everyone = self.settings.loop, np.arange(self.task.count)
        self._recent_costs.clear()
        for _ in range(0 if epoch else loop.extra_resets):
            self._reset(everyone, rng)
            self.encode(self.task.observation, self._inputs[0])
        self._reset(everyone, rng)
        self._observe(0, learn=loop.epoch_resets or epoch == 0)

    def _restart(self, envs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Reset these environments, and return the inputs for their final observations."""
        observations = self.task.observation.of(envs)
        self._reset(envs, rng)
        # OmniSafe has refilled Saute's budget by now, so time limits bootstrap with z = 1.
        final = np.empty((len(envs), self.input_size), np.float32)
        raw = self.settings.loop.final_observation == "raw"
        self.encode(observations, final, envs, learn=not raw, raw=raw)
        return final

    def _advance(self, rng: np.random.Generator) -> None:
        if self.encoder.sources:
            self._stopwatch.lap("policy")
            self.encoder.advance(self.task.count, rng)
            self._stopwatch.lap("s2c")

    def _observe(self, t: int, learn: bool = True) -> None:
        keep = t < len(self._outcomes)
        self.paths.note(
            t, self.encode(self.task.observation, self._inputs[t], np.s_[:], learn, keep)
        )

    def _reset(self, envs: np.ndarray, rng: np.random.Generator) -> None:
        self._stopwatch.lap("policy")
        for env in envs.tolist():
            self.task.reset(env, rng)
        if self.budget:
            self.budget.remaining[envs] = 1
        self._stopwatch.lap("simulator")

    def _finish_paths(self, envs: np.ndarray, starts: np.ndarray, stop: int, cut: bool) -> None:
        for env in envs:
            rewards, costs, successes = self._outcomes[starts[env] : stop, : SUCCESS + 1, env].T
            self.episodes.add(rewards, costs, successes, cut)
            if not cut and self.settings.loop.cost_signal == "epoch-mean":
                self._recent_costs.append(self.episodes.statistics()["episode_cost"])
        self.paths.hand_over(envs, starts, stop)
        starts[envs] = stop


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
