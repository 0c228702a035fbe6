"""Which of a sweep's series are set against which, from its `compare` and `against` lines."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import groupby

from srpl.core.errors import UserError
from srpl.core.names import fold
from srpl.paper.series import Series

VERSUS = re.compile(r"\s+(?:vs\.?|versus)\s+", re.IGNORECASE)
Pair = tuple[Series, Series]


def pair_up(series: Sequence[Series], compare: Sequence[str], against: str) -> tuple[Pair, ...]:
    """Within each task. A name without its varied values stands for every series that has it."""
    lines = [VERSUS.split(line) for line in compare]
    for line, sides in zip(compare, lines, strict=True):
        if len(sides) != 2:
            raise UserError(
                f"compare takes lines like `- SR-CPO, s2c.horizon=20 vs CPO`, not {line!r}"
            )
    tasks = [list(group) for _, group in groupby(series, lambda each: each.env)]
    pairs: dict[tuple[str, str, str], Pair] = {}
    for left, right in [*lines, *[["", against]] * bool(against)]:
        for name in filter(None, (left, right)):
            if not _named(name, series):
                raise UserError(f"no series is named {name!r}; choose from {_names(series)}")
        found = [pair for task in tasks for pair in _pairs(task, left, right)]
        if not found:
            raise UserError(f"{left or 'the sweep'} has no other series to set against {right}")
        pairs |= {(one.env, one.name, other.name): (one, other) for one, other in found}
    return tuple(pairs.values())


def _pairs(task: list[Series], left: str, right: str) -> list[Pair]:
    """With no `left`, every series but those that `right` names."""
    references, pairs = _named(right, task), []
    for one in _named(left, task) if left else [s for s in task if s not in references]:
        others = references
        if len(references) > 1:
            others = [other for other in references if _alike(one, other, right)]
        if len(others) > 1:
            raise UserError(f"{right} could be any of {_names(others)}; name one")
        pairs += [(one, other) for other in others if other != one]
    return pairs


def _alike(one: Series, other: Series, typed: str) -> bool:
    """Whether they agree in all that both have and that the name typed for `other` leaves open."""
    (head, values), (other_head, other_values) = _parts(one.name), _parts(other.name)
    typed_head, typed_values = _parts(typed)
    open_keys = values.keys() & other_values.keys() - typed_values.keys()
    same_values = all(values[key] == other_values[key] for key in open_keys)
    return same_values and bool(typed_head or head == other_head)


def _named(name: str, series: Sequence[Series]) -> list[Series]:
    head, values = _parts(name)
    return [
        each
        for each in series
        if head in ("", (parts := _parts(each.name))[0]) and values.items() <= parts[1].items()
    ]


@cache
def _parts(name: str) -> tuple[str, dict[str, str]]:
    """'SR-CPO, s2c.horizon=20' as its head and its varied values, however it is spaced or cased."""
    head, *items = re.split(r"[\s,]+(?=[\w.-]+\s*=)", f" {name}")
    values = (item.partition("=") for item in items)
    return fold(head), {fold(key): value.replace(" ", "").lower() for key, _, value in values}


def _names(series: Sequence[Series]) -> str:
    names = list(dict.fromkeys(each.name for each in series))
    return "; ".join(names[:12] + ["..."] * (len(names) > 12))
