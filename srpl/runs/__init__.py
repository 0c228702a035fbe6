"""Typed settings, the run folder, checkpoints and the trainer."""
