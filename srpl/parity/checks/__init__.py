"""Replaying recordings of the paper's libraries through our engine, and measuring the gap."""
