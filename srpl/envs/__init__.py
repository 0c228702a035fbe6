"""The tasks: batched simulators and their Gymnasium faces."""
