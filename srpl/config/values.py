"""Setting values as people type them: 1e6, 10M, 20,000, False, Merged, [64, 64]."""

import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

_MULTIPLIERS = {"": 1, "k": 10**3, "m": 10**6}


def _count(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("expected a whole number")
    if not isinstance(value, str):
        return value
    text = value.strip().lower().replace("_", "")
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text):
        text = text.replace(",", "")
    match = re.fullmatch(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?) ?([km]?)", text)
    return Decimal(match[1]) * _MULTIPLIERS[match[2]] if match else value


def _word(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def as_list(value: Any) -> list[Any]:
    if isinstance(value, str):
        return [item for item in re.split(r"[\s,\[\]()'\"]+", value) if item]
    return list(value) if isinstance(value, list | tuple) else [value]


def dotted(pairs: Iterable[tuple[str, Any]], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested mappings as dotted keys."""
    for key, value in pairs:
        if isinstance(value, Mapping):
            yield from dotted(value.items(), f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def show(value: Any) -> str:
    """The inverse: text that parses back to `value`."""
    if isinstance(value, list | tuple):
        return ",".join(map(show, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


Count = Annotated[int, BeforeValidator(_count)]
Flag = Annotated[bool, BeforeValidator(_word)]
AnyCase = BeforeValidator(_word)
Listed = BeforeValidator(as_list)
Width = Annotated[Count, Field(ge=1, le=4096)]
