"""Finding runs by name, among the user's own and those in archives."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from srpl.config.schema import flatten
from srpl.config.settings import Settings
from srpl.core.errors import UserError
from srpl.runs.stored import (
    ARCHIVE,
    DIVERGED,
    RECORD,
    RUNS,
    SHIPPED,
    WEIGHTS,
    DivergedRun,
    Origin,
    StoredRun,
    located,
    origin_of,
)

# The roots that each `source` searches. The user's archive adds to the shipped one.
SOURCES = {"runs": (RUNS,), "archive": (SHIPPED, ARCHIVE), "both": (RUNS, SHIPPED, ARCHIVE)}


class Entry(NamedTuple):
    """Where a run that has ended lies. Nothing in it has been read yet."""

    name: str
    folder: Path
    state: Literal["done", "diverged"]

    @property
    def origin(self) -> Origin:
        return origin_of(self.folder)

    def open(self) -> StoredRun | DivergedRun:
        return (StoredRun if self.state == "done" else DivergedRun).open(self.folder)


class RunStore:
    """Runs in ordered roots. One that has ended in several counts once, as the first has it.

    A name covers every setting and version, so runs of different versions never meet.
    """

    def __init__(self, roots: Iterable[Path]) -> None:
        distinct: dict[Path, Path] = {}
        for root in roots:  # in a checkout, the user's archive is the shipped one
            distinct.setdefault(root.resolve(), root)
        self.roots = list(distinct.values())
        self._opened: dict[str, StoredRun | DivergedRun] = {}

    @classmethod
    def of(cls, source: str) -> "RunStore":
        return cls(SOURCES[source])

    def locate(self, name: str) -> Entry | None:
        """None unless that run is done or has diverged."""
        return next(iter(self._copies(name)), None)

    def entries(self) -> list[Entry]:
        """Every run that has ended, by name."""
        names = {
            path.relative_to(root).as_posix() for root in self.roots for path in root.glob("*/*/*")
        }
        return [entry for name in sorted(names) if (entry := self.locate(name))]

    def open(self, settings: Settings) -> StoredRun | DivergedRun | None:
        """The run with exactly these settings. It is read and checked once."""
        name = settings.name
        if name not in self._opened:
            copies = [entry.open() for entry in self._copies(name)]  # so no damage goes unseen
            for run in copies:
                if difference := first_difference(run.settings, settings):
                    raise UserError(
                        f"{run.folder} holds a run with other settings ({difference}); move it away"
                    )
            for hidden in copies[1:]:
                if isinstance(hidden, StoredRun):
                    hidden.evaluation()
                    hidden.diagnostics()
            if not copies:
                return None
            self._opened[name] = copies[0]
        return self._opened[name]

    def source_of(self, settings: Settings) -> StoredRun | DivergedRun | None:
        """The run that `transfer.source` gives the folder or the name of, if it has ended."""
        if (typed := settings.transfer.source) is None:
            return None
        path = located(Path(typed).expanduser())
        entry = RunStore([Path()]).locate(str(path)) or self.locate(typed)
        return entry.open() if entry else None

    def source_was_replaced(self, run: StoredRun) -> bool:
        """Whether a transfer's source now has other weights than those it started from."""
        taken = run.record.get("source_sha256")
        return bool(taken) and weights_sha256(self.source_of(run.settings)) not in (taken, None)

    def _copies(self, name: str) -> list[Entry]:
        return [
            Entry(name, folder, "done" if done else "diverged")
            for folder in (root / name for root in self.roots)
            if (done := (folder / RECORD).exists()) or (folder / DIVERGED).exists()
        ]


def weights_sha256(run: StoredRun | DivergedRun | None) -> str | None:
    if isinstance(run, DivergedRun):
        return "diverged"
    return run.record["sha256"].get(WEIGHTS) if run else None


def first_difference(theirs: Settings, ours: Settings) -> str:
    """As "gamma is 0.99, not 0.9". Empty if the settings are equal."""
    found, wanted = flatten(theirs), flatten(ours)
    unequal = (key for key in wanted | found if found.get(key) != wanted.get(key))
    return next((f"{key} is {found.get(key)}, not {wanted.get(key)}" for key in unequal), "")
