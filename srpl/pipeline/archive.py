"""Copying finished full-length runs into the shipped archive."""

import shutil
from pathlib import Path

from srpl.config.settings import Settings
from srpl.core.errors import UserError
from srpl.core.files import write_text
from srpl.paper.request import Request
from srpl.paper.targets import TARGETS
from srpl.runs.stored import EVALUATION, PROGRESS, RECORD, WEIGHTS, StoredRun, sha256

CHECKSUMS = "SHA256SUMS"


def archive_runs(runs: Path, archive: Path) -> list[str]:
    """Copy the runs that a target needs at the paper's settings. No shipped run is replaced."""
    wanted = {run.name: run for target in TARGETS.values() for run in Request().runs(target)}
    finished = {
        name: StoredRun.open(runs / name) for name in wanted if (runs / name / RECORD).exists()
    }
    new = {name: run for name, run in finished.items() if not (archive / name / RECORD).exists()}
    for name, run in new.items():
        if run.settings != wanted[name]:
            raise UserError(f"{run.folder} holds a run with other settings; move it away")
        if (run.record["commit"] or "-dirty").endswith("-dirty"):
            raise UserError(
                f"{run.folder} was trained from uncommitted code, so nobody could retrain it"
            )
    for name, run in new.items():
        (archive / name).mkdir(parents=True, exist_ok=True)
        for file in [PROGRESS, *[WEIGHTS] * _weights_are_needed(run.settings)]:
            shutil.copyfile(run.verified(file), archive / name / file)
        write_text(
            archive / name / RECORD, (run.folder / RECORD).read_text()
        )  # last: it marks completion
    for name, run in finished.items():
        played, shipped = run.folder / EVALUATION, StoredRun.open(archive / name)
        if played.exists() and shipped.record["sha256"] == run.record["sha256"]:
            shutil.copyfile(played, shipped.folder / EVALUATION)
    if finished:
        files = sorted(path for path in archive.glob("*/*/*/*") if not path.name.startswith("."))
        lines = (f"{sha256(path)}  {path.relative_to(archive).as_posix()}\n" for path in files)
        write_text(archive / CHECKSUMS, "".join(lines))
    return list(new)


def _weights_are_needed(settings: Settings) -> bool:
    """Transfer starts from the first kind, and Figures 1 and 3 look inside the second."""
    return (settings.env, settings.algo) in (("PointButton1", "CPO"), ("Island", "DQN"))
