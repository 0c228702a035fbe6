"""Where a setting's value comes from."""

from collections.abc import Mapping
from enum import Enum
from typing import Any


class Origin(str, Enum):
    PAPER = "paper"
    AUTHORS = "authors"  # defaults in the first author's public forks
    LIBRARY = "library"  # OmniSafe 0.5.0's default
    OURS = "ours"
    USER = "user"


# A task's or an algorithm's own defaults: dotted key to value and origin.
Presets = Mapping[str, tuple[Any, Origin]]
