"""What a target is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Series:
    """Runs that differ only in their seed: a table's cell or a figure's curve."""

    env: str
    algo: str
    srpl: bool = False
    changes: Mapping[str, Any] = field(default_factory=dict)
    label: str = ""  # in a legend, where the method's name is not enough
    panel: str = ""  # the title of its column in a figure, where that is not the task
    smoke: Mapping[str, Any] = field(default_factory=dict)  # further changes at the smoke budget
    source: "Series | None" = None  # each run transfers from this one's run of the same seed
    seeds: tuple[int, ...] = ()  # its own, in place of the paper's five

    @property
    def method(self) -> str:
        return f"SR-{self.algo}" if self.srpl else self.algo

    @property
    def name(self) -> str:
        return self.label or self.method


@dataclass(frozen=True)
class Target:
    name: str
    title: str
    series: tuple[Series, ...]
    kind: str = "curves"  # how its runs are shown: a key of the report's WRITERS
    evaluated: bool = False  # whether it needs each policy played with its mean action
    archived: bool = False  # `all` does not train it, and reports it from the archive
    # Each a series and the one it is set against. By default, each SR series meets its baseline.
    comparisons: tuple[tuple[Series, Series], ...] = ()
