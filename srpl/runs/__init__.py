"""Resolving, storing and finding runs."""
