"""Copying runs that have ended into an archive."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

from srpl.config.settings import Settings
from srpl.core.errors import UserError
from srpl.core.files import write_json, write_text
from srpl.paper.request import Request
from srpl.runs.store import Entry, RunStore
from srpl.runs.stored import (
    CHECKSUMS,
    DIAGNOSTICS,
    DIVERGED,
    EVALUATION,
    PROGRESS,
    RECORD,
    SETTINGS,
    SHIPPED,
    WEIGHTS,
    DivergedRun,
    StoredRun,
    read_checksums,
    sha256,
)
from srpl.training.backfill import diagnostics_of

FIRST_EXPLORATION_SEED = 200


class Outcome(NamedTuple):
    """What became of one folder. `refused` needs the user's attention, and `skipped` does not."""

    folder: Path
    action: Literal["added", "completed", "present", "skipped", "refused"]
    reason: str = ""


def archive_runs(folders: Iterable[Path], archive: Path, any_settings: bool) -> Iterator[Outcome]:
    """Keep the targets' runs at any seed and the study's exploration, or else any run.

    The folders are only read, and nothing archived is replaced.
    """
    store, request = RunStore([SHIPPED, archive]), Request()
    for folder in folders:
        try:
            if (folder / RECORD).exists():
                run: StoredRun | DivergedRun = StoredRun.open(folder)
            elif (folder / DIVERGED).exists():
                run = DivergedRun.open(folder)
            else:
                yield Outcome(folder, "refused" if any_settings else "skipped", "it has not ended")
                continue
            if present := store.locate(run.settings.name):
                yield Outcome(folder, *_complete(run, present, archive))
            elif any_settings or _is_wanted(run.settings, request):
                _add(run, archive)
                yield Outcome(folder, "added", _remark(run, archive))
            else:
                reason = "no target has these settings; name its folder to keep it anyway"
                yield Outcome(folder, "skipped", reason)
        except UserError as error:
            yield Outcome(folder, "refused", str(error))


def _is_wanted(settings: Settings, request: Request) -> bool:
    if _is_exploration(settings):
        return True
    try:
        return request.find_run(settings.name) == settings
    except UserError:
        return False


def _is_exploration(settings: Settings) -> bool:
    """The study lists every candidate that it tried, whatever its settings."""
    plugins = settings.task_code or settings.algorithm_code or settings.plugin_code
    return settings.env == "PointGoal1" and settings.seed >= FIRST_EXPLORATION_SEED and not plugins


def _add(run: StoredRun | DivergedRun, archive: Path) -> None:
    sittings = [*run.record.get("earlier", []), run.record]
    # A divergence is kept even if it is from before its commit was recorded.
    if any((each.get("commit", "old") or "-dirty").endswith("-dirty") for each in sittings):
        raise UserError("it was trained from uncommitted code, so nobody could retrain it")
    if isinstance(run, DivergedRun):
        files = [p for name in (SETTINGS, DIVERGED, PROGRESS) if (p := run.folder / name).exists()]
    else:
        weights = [run.verified(WEIGHTS)] if _weights_are_needed(run.settings) else []
        files = [run.folder / RECORD, run.verified(PROGRESS), *weights]
    with _staging(archive) as scratch:
        for file in files:
            shutil.copyfile(file, Path(scratch, file.name))
        if isinstance(run, StoredRun):
            _stage_measurements(run, Path(scratch), (EVALUATION, DIAGNOSTICS))
        _move_in(Path(scratch), archive, run.settings.name)


def _remark(run: StoredRun | DivergedRun, archive: Path) -> str:
    if isinstance(run, DivergedRun):
        return "it diverged"
    if run.settings.s2c and not (archive / run.settings.name / DIAGNOSTICS).exists():
        return f"without diagnostics, since {run.other_code() or 'its weights give none'}"
    return ""


def _complete(
    run: StoredRun | DivergedRun, present: Entry, archive: Path
) -> tuple[Literal["completed", "present", "skipped"], str]:
    """An archived run gains the measurements that were made of it later."""
    kept = present.open()
    if _result(kept) != _result(run):
        return "skipped", f"{present.folder} holds another result for these settings, and stays"
    missing = [name for name in (EVALUATION, DIAGNOSTICS) if not (kept.folder / name).exists()]
    if isinstance(run, StoredRun) and present.folder.resolve().is_relative_to(archive.resolve()):
        with _staging(archive) as scratch:
            if gained := _stage_measurements(run, Path(scratch), missing):
                _move_in(Path(scratch), archive, present.name)
                return "completed", f"with {' and '.join(gained)}"
    return "present", ""


def _result(run: StoredRun | DivergedRun) -> object:
    if isinstance(run, DivergedRun):
        return run.reason
    return [run.record["sha256"].get(name) for name in (PROGRESS, WEIGHTS)]


def _stage_measurements(run: StoredRun, scratch: Path, names: Iterable[str]) -> list[str]:
    staged = []
    for name in names:
        if made := run.evaluation() if name == EVALUATION else diagnostics_of(run, store=False):
            write_json(scratch / name, made)
            staged.append(name)
    return staged


def _staging(archive: Path) -> TemporaryDirectory[str]:
    archive.mkdir(parents=True, exist_ok=True)
    return TemporaryDirectory(prefix=".adding-", dir=archive)


def _move_in(scratch: Path, archive: Path, name: str) -> None:
    """Only new files get new checksums, so an edit to an old one stays visible."""
    listed = read_checksums(archive) if (archive / CHECKSUMS).exists() else {}
    listed = {path: value for path, value in listed.items() if (archive / path).parent.exists()}
    # The file that says a run has ended arrives last.
    files = sorted(scratch.iterdir(), key=lambda file: file.name in (RECORD, DIVERGED))
    listed |= {f"{name}/{file.name}": sha256(file) for file in files}
    lines = (f"{listed[path]}  {path}\n" for path in sorted(listed, key=Path))
    write_text(archive / CHECKSUMS, "".join(lines))
    (archive / name).mkdir(parents=True, exist_ok=True)
    for file in files:
        file.replace(archive / name / file.name)


def _weights_are_needed(settings: Settings) -> bool:
    """Transfer starts from the first kind, and Figures 1 and 3 look inside the second."""
    return (settings.env, settings.algo) in (("PointButton1", "CPO"), ("Island", "DQN"))
