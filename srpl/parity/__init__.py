"""Checks of our engine against recordings of the paper's libraries."""
