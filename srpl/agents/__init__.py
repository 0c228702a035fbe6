"""The training loop and a short file for each update rule."""
