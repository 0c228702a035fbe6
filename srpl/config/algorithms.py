"""The built-in algorithms' groups of settings."""

from typing import Annotated, Literal

from srpl.config.schema import AUTHORS, LIBRARY, OURS, PAPER, Group, setting
from srpl.config.values import AnyCase, Count


class TrustRegionSettings(Group):
    target_kl: float = setting(0.01, LIBRARY, "Bound on KL, averaged over action dimensions", gt=0)
    cg_iterations: Count = setting(15, LIBRARY, "Conjugate-gradient iterations", ge=1, le=10**4)
    damping: float = setting(0.1, LIBRARY, "Added to the Fisher matrix's diagonal", gt=0)
    search_steps: Count = setting(
        15, LIBRARY, "Step sizes that the line search tries", ge=1, le=10**4
    )
    search_decay: float = setting(0.8, LIBRARY, "Ratio between those step sizes", gt=0, lt=1)


class CriticSettings(Group):
    gae_lambda: float = setting(0.95, LIBRARY, "GAE's λ, for reward and cost", ge=0, le=1)
    learning_rate: float = setting(1e-3, LIBRARY, "Adam's rate", gt=0)
    passes: Count = setting(10, LIBRARY, "Shuffled passes over each epoch", ge=1, le=1000)
    batch_size: Count = setting(128, LIBRARY, "Samples per gradient step", ge=1, le=10**6)
    l2: float = setting(1e-3, LIBRARY, "Weight of the squared parameters in the loss", ge=0)
    max_gradient_norm: float = setting(40, LIBRARY, "Gradients are clipped to this norm", gt=0)


class CPOSettings(Group):
    dual_step: Annotated[Literal["omnisafe", "textbook"], AnyCase] = setting(
        "omnisafe", LIBRARY, "`textbook` solves CPO's subproblem, which OmniSafe's step does not"
    )


class PIDSettings(Group):
    kp: float = setting(0.1, LIBRARY, "Proportional gain", ge=0)
    ki: float = setting(0.01, LIBRARY, "Integral gain", ge=0)
    kd: float = setting(0.01, LIBRARY, "Derivative gain", ge=0)
    delay: Count = setting(10, LIBRARY, "Epochs over which the derivative is taken", ge=1, le=10**4)
    smoothing: float = setting(0.95, LIBRARY, "Decay of the P and D terms' averages", ge=0, lt=1)
    initial_integral: float = setting(0.001, LIBRARY, "The integral term at the start", ge=0)


class SauteSettings(Group):
    gamma: float = setting(0.999, LIBRARY, "The safety budget's discount", gt=0, lt=1)
    unsafe_reward: float = setting(-1, LIBRARY, "Training reward once the budget is spent")
    horizon: Count = setting(
        1000, LIBRARY, "Episode length assumed in scaling the budget", ge=1, le=10**10
    )


class CRPOSettings(Group):
    tolerance: float = setting(0.2, OURS, "Tolerated excess cost, as a share of the limit", ge=0)


class ReplaySettings(Group):
    size: Count = setting(200_000, LIBRARY, "Transitions that the replay keeps", ge=1, le=10**7)
    batch_size: Count = setting(256, LIBRARY, "Transitions per update", ge=1, le=10**5)
    updates_per_step: float = setting(0.2, LIBRARY, "Updates per environment step", gt=0, le=100)
    n_step: Count = setting(3, LIBRARY, "Steps of real return before bootstrapping", ge=1, le=1000)
    learning_rate: float = setting(1e-3, LIBRARY, "Adam's rate for the Q networks", gt=0)


class CVPOSettings(Group):
    weights: Annotated[Literal["fsrl", "textbook"], AnyCase] = setting(
        "fsrl", LIBRARY, "`textbook` subtracts the weighted cost once, where FSRL does it twice"
    )
    learning_rate: float = setting(5e-4, LIBRARY, "Adam's rate for the policy", gt=0)
    target_rate: float = setting(0.05, LIBRARY, "The target networks' pace", gt=0, le=1)
    samples: Count = setting(16, LIBRARY, "Actions scored per state", ge=2, le=1024)
    estep_kl: float = setting(0.02, LIBRARY, "The E-step's KL bound", gt=0)
    mean_kl: float = setting(0.005, LIBRARY, "The M-step's KL bound for the mean", gt=0)
    std_kl: float = setting(0.0005, LIBRARY, "The M-step's KL bound for σ", gt=0)


class CSCSettings(Group):
    conservatism: float = setting(0.5, OURS, "α, the push to overestimate the policy's risk", ge=0)
    samples: Count = setting(100, OURS, "Actions that the filter draws; 1 is off", ge=1, le=1024)
    initial_multiplier: float = setting(1, OURS, "λ at the start", ge=0)
    multiplier_rate: float = setting(0.04, OURS, "λ's learning rate", ge=0)
    step_fraction: float = setting(0.7, OURS, "The line search's first step", gt=0, le=1)


class DQNSettings(Group):
    learning_rate: float = setting(5e-4, AUTHORS, "Adam's rate", gt=0)
    batch_size: Count = setting(64, AUTHORS, "Transitions in each step's update", ge=1, le=10**5)
    target_rate: float = setting(1e-3, AUTHORS, "The target network's pace", gt=0, le=1)
    epsilon_decay: float = setting(0.99, AUTHORS, "ε's factor per episode, from 1", ge=0, le=1)
    epsilon_floor: float = setting(0.01, AUTHORS, "The lowest ε", ge=0, le=1)
    replay_size: Count = setting(10**5, OURS, "Transitions that the replay keeps", ge=1, le=10**7)
    reset_every: Count = setting(
        0, PAPER, "Episodes between fresh networks; 0 is never", ge=0, le=10**10
    )


class C51Settings(Group):
    atoms: Count = setting(51, AUTHORS, "Points of the return distribution", ge=2, le=1000)
    bound: float = setting(50, AUTHORS, "They span ± this value", gt=0)


class BootstrapSettings(Group):
    members: Count = setting(5, AUTHORS, "Networks; one acts in each episode", ge=1, le=100)
    prior_scale: float = setting(10, AUTHORS, "Weight of each member's fixed random prior", ge=0)
    share: float = setting(0.5, OURS, "Chance that a member learns from a transition", gt=0, le=1)
