"""Settings that a plugin declares. A run stores them as plain values, so reading it needs none."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from srpl.config.origins import Origin
from srpl.config.schema import Declaration, invalid
from srpl.config.values import Count, Flag, Listed
from srpl.core.errors import UserError
from srpl.core.names import fold

# A plugin's code, as the setting and the value that choose it: ("env", "Ledge").
Owner = tuple[str, str]
# Besides the task and the algorithm, these settings can choose a plugin's code.
CHOOSERS = "features", "s2c.labels"

_KINDS: dict[type, Any] = {bool: Flag, int: Count, float: float, str: str}


@dataclass(frozen=True)
class Option:
    """A setting of the same type as its default: a flag, a number, text, or a list of one of those.

    Bounds and choices hold for each member of a list.
    """

    default: Any
    meaning: str = ""
    _: KW_ONLY
    gt: float | None = None
    ge: float | None = None
    lt: float | None = None
    le: float | None = None
    choices: tuple[str, ...] = ()

    def parse(self, key: str, value: Any) -> Any:
        try:
            return self._adapter.validate_python(value)
        except ValidationError as error:
            raise invalid(key, value, error) from None

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        kind: Any = Literal[tuple(self.choices)] if self.choices else _KINDS[_type_of(self.default)]
        kind = Annotated[kind, Field(gt=self.gt, ge=self.ge, lt=self.lt, le=self.le)]
        if isinstance(self.default, list | tuple):
            kind = Annotated[tuple[kind, ...], Listed, Field(min_length=1)]
        return TypeAdapter(kind, config=ConfigDict(allow_inf_nan=False))


OPTIONS: dict[str, Option] = {}  # by dotted key
DECLARED: dict[str, Declaration] = {}
PREFIXES: dict[Owner, str] = {}


def declare(owner: Owner, options: Mapping[str, Any], taken: Iterable[str]) -> None:
    """Each option, or bare default, becomes the setting `name.option`. `taken` has every key."""
    if not options:
        return
    prefix = owner[1].lower()
    keys: dict[str, tuple[Option, Any]] = {}
    if fold(prefix) in (fold(key.partition(".")[0]) for key in taken):
        raise UserError(f"{owner[1]} cannot have options: other settings are named {prefix}")
    for name, given in options.items():
        key, option = f"{prefix}.{name}", given if isinstance(given, Option) else Option(given)
        if not re.fullmatch(r"[a-z]\w*", name, re.IGNORECASE | re.ASCII):
            raise UserError(f"{name!r} cannot name an option: use letters, digits and _")
        if fold(key) in map(fold, keys):
            raise UserError(f"{key} differs from another option only in letter case or _")
        if _type_of(option.default) not in _KINDS:
            raise UserError(
                f"{key}'s default must be a bool, int, float or str, or a list of one of those, "
                f"not {option.default!r}"
            )
        keys[key] = option, option.parse(key, option.default)
    PREFIXES[owner] = prefix
    for key, (option, default) in keys.items():
        OPTIONS[key], DECLARED[key] = option, Declaration(default, Origin.USER, option.meaning)


def options_of(owner: Owner, values: Mapping[str, Any]) -> dict[str, Any]:
    """The keyword arguments for that code: `values`, by dotted key, or else their defaults."""
    return {key.partition(".")[2]: values.get(key, DECLARED[key].default) for key in keys_of(owner)}


def keys_of(owner: Owner) -> list[str]:
    return [key for key in OPTIONS if key.partition(".")[0] == PREFIXES.get(owner)]


def _type_of(default: Any) -> Any:
    if not isinstance(default, list | tuple):
        return type(default)
    kinds = set(map(type, default))
    return float if kinds == {int, float} else kinds.pop() if len(kinds) == 1 else None
