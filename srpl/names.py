"""Matching the names that people type."""

import difflib
import re
from collections.abc import Mapping

from srpl.errors import UserError


def lookup(kind: str, typed: str, spellings: Mapping[str, str]) -> str:
    """The canonical name for `typed`, whatever its letter case, hyphens and underscores."""
    folded = {_fold(spelling): name for spelling, name in spellings.items()}
    if _fold(typed) in folded:
        return folded[_fold(typed)]
    near = difflib.get_close_matches(_fold(typed), folded, n=1, cutoff=0.55)
    near = near or [spelling for spelling in folded if spelling.endswith("." + _fold(typed))]
    names = list(dict.fromkeys(spellings.values()))
    hint = f"; did you mean {folded[near[0]]}?" if near else "."
    choices = f" Choose from {', '.join(names)}." if len(names) <= 12 or not near else ""
    raise UserError(f"unknown {kind} {typed!r}{hint}{choices}")


def _fold(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()
