"""A verdict with its evidence, and what it becomes at a guessed setting's other value."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from srpl.paper.series import Series
from srpl.paper.targets import TARGETS
from srpl.report.gains import withheld
from srpl.report.results import Cell, StudyResults
from srpl.report.statistics import Difference
from srpl.report.verdict_rules import Verdict

Lookup = Callable[[Series], Cell]


@dataclass(kw_only=True)
class Judged:
    verdict: Verdict
    cells: list[Cell]
    difference: Difference | None = None
    elsewhere: dict[str, Verdict] = field(default_factory=dict)  # by choice, as "key=value"

    @property
    def depends_on(self) -> list[str]:
        """The choices that would give another verdict."""
        differing = (c for c, other in self.elsewhere.items() if other.name != self.verdict.name)
        return list(differing) if self.verdict.given else []

    @property
    def notes(self) -> list[str]:
        detail = self.verdict.detail.removeprefix("uninformative: ")
        others = [
            f"{'depends on a setting: ' * self.verdict.given}{other.label} with {choice}"
            for choice, other in self.elsewhere.items()
            if other.name != self.verdict.name
        ]
        return [detail, *others] if detail else others


def choice_of(alternative: Series) -> str:
    ((key, value),) = alternative.changes.items()
    return f"{key}={value}"


def other_choices(library: StudyResults) -> Iterator[tuple[str, Lookup]]:
    """For each, Table 1 with the sensitivity runs in place of every pair that they complete."""
    pairs = TARGETS["sensitivity"].comparisons
    for choice in dict.fromkeys(choice_of(other) for other, _ in pairs):
        own = [pair for pair in pairs if choice_of(pair[0]) == choice]
        swaps = {
            repr(usual): other
            for other, usual in own
            if not withheld([library.cell(each) for each, _ in own if each.env == other.env])
        }
        if swaps:
            yield choice, _swapping(library, swaps)


def _swapping(library: StudyResults, swaps: dict[str, Series]) -> Lookup:
    return lambda series: library.cell(swaps.get(repr(series), series))


def marked[T: Judged](judge: Callable[[Lookup], Sequence[T]], library: StudyResults) -> list[T]:
    """Each verdict, with what the sensitivity runs make of it."""
    found = list(judge(library.cell))
    for choice, lookup in other_choices(library):
        for usual, other in zip(found, judge(lookup), strict=True):
            swapped = [cell.key for cell in usual.cells] != [cell.key for cell in other.cells]
            if swapped and other.verdict.given:
                usual.elsewhere[choice] = other.verdict
    return found
