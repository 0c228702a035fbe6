"""Running the parity checks, and recording what they compare with."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

from srpl.core.errors import UserError
from srpl.paper.targets import TABLE1_TASKS
from srpl.parity.checks.finding import Finding
from srpl.parity.policies import policy_path, train_policy
from srpl.parity.recordings import FIXTURES, RECORDINGS, Recording, load, save
from srpl.reference.environment import reference_command


def select(patterns: list[str] | None) -> list[Recording]:
    for pattern in patterns or []:
        if not any(pattern.lower() in recording.name.lower() for recording in RECORDINGS):
            names = ", ".join(recording.name for recording in RECORDINGS)
            raise UserError(f"no check has {pattern!r} in its name. The checks: {names}")
    return [r for r in RECORDINGS if any(p.lower() in r.name.lower() for p in patterns or [""])]


def check(recording: Recording, folder: Path = FIXTURES) -> Iterator[Finding]:
    compare = resolve_name(f"srpl.parity.checks.{recording.function}")
    recorded = [load(folder / f"{recording.name}.npz")] if recording.stored else []
    return iter(compare(recording.subject, *recorded))


def check_all(recordings: list[Recording], live: bool) -> Iterator[tuple[str, list[Finding]]]:
    for recording in recordings:
        if live and recording.full:
            with TemporaryDirectory() as folder:
                record_in_reference(recording, Path(folder), full=True)
                yield recording.name, list(check(recording, Path(folder)))
        elif recording.small:
            yield recording.name, list(check(recording))


def renew_fixture(recording: Recording) -> None:
    if not (recording.stored and recording.renewable):
        return
    if recording.subject in TABLE1_TASKS and not policy_path(recording.subject).exists():
        train_policy(recording.subject)
    record_in_reference(recording, FIXTURES, full=False)


def record_in_reference(recording: Recording, folder: Path, full: bool) -> None:
    command = [*reference_command(), "record", recording.name, str(folder), *["--full"] * full]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise UserError(f"recording {recording.name} failed:\n{result.stderr}")


def record(name: str, folder: Path, full: bool) -> None:
    """The reference environment's side of `record_in_reference`."""
    recording = next(recording for recording in RECORDINGS if recording.name == name)
    recorder = resolve_name(f"srpl.parity.record.{recording.function}")
    save(folder / f"{name}.npz", recorder(recording.subject, full))
