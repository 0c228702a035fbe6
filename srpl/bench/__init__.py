"""`srpl bench`: training speed beside the reference engine and the bare simulators."""
