"""The reference engine: OmniSafe and FSRL on the stock simulators."""
