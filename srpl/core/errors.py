"""Errors that the command line shows as one line, without a traceback."""


class UserError(Exception):
    """Something that the user can put right: bad input, a missing package, a folder in use."""


class DivergedError(Exception):
    """Training reached NaN or infinity."""
