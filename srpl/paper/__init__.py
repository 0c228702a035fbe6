"""Which runs each of the paper's results needs, and the values that it published."""
