"""Errors, files, arrays and compilation: what every other layer may use."""
