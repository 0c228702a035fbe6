"""Safety Representations for Safer Policy Learning (ICLR 2025), replicated."""

from srpl.envs.registry import register_with_gymnasium
from srpl.s2c.labels import steps_to_cost

__all__ = ["steps_to_cost"]

register_with_gymnasium()
