"""Shipped policies that ignore cost and so meet many objects, for parity and the benchmark."""

from contextlib import closing
from pathlib import Path

from srpl.agents.on_policy.agent import OnPolicyAgent
from srpl.core.arrays import Arrays
from srpl.parity.recordings import FIXTURES, load, save
from srpl.runs.resolve import resolve


def policy_path(task: str) -> Path:
    return FIXTURES / f"policy-{task}.npz"


def trained_policy(task: str) -> Arrays:
    return load(policy_path(task))


def train_policy(task: str) -> None:
    """A hundred epochs of CPO under a limit that never binds."""
    settings = resolve(task, "CPO", changes={"cost_limit": 1000, "trust_region.target_kl": 0.01})
    with closing(OnPolicyAgent(settings)) as agent:
        for epoch in range(100):
            agent.train_epoch(epoch)
        save(policy_path(task), agent.acting_weights())
