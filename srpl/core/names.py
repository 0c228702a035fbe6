"""Names: matching those that people type, and loading those that registries hold."""

import difflib
import re
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from srpl.core.errors import UserError


def lookup(kind: str, typed: str, spellings: Mapping[str, str]) -> str:
    """The canonical name for `typed`, whatever its letter case, hyphens and underscores."""
    folded = {fold(spelling): name for spelling, name in spellings.items()}
    if fold(typed) in folded:
        return folded[fold(typed)]
    near = [spelling for spelling in folded if spelling.endswith("." + fold(typed))]
    near = near or difflib.get_close_matches(fold(typed), folded, n=1, cutoff=0.55)
    names = list(dict.fromkeys(spellings.values()))
    hint = f"; did you mean {' or '.join(folded[each] for each in near)}?" if near else "."
    choices = f" Choose from {', '.join(names)}." if len(names) <= 12 or not near else ""
    raise UserError(f"unknown {kind} {typed!r}{hint}{choices}")


def load(reference: Any) -> Any:
    """Registries name our code as "module:attribute", to load it late. Plugins give objects."""
    return resolve_name(reference) if isinstance(reference, str) else reference


def fold(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()
