"""The same runs on OmniSafe and the stock simulators, in their own Python 3.10 environment."""
