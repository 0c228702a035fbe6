"""The on-policy loop and its update rules."""
