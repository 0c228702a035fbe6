"""Keeping each request's outputs apart, so that no experiment's replace another's."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from srpl.core.files import replacing, write_text
from srpl.paper.request import Request
from srpl.pipeline.progress import config_arguments

BY_REQUEST = "by-request"


def own_folder(request: Request) -> Path:
    """The whole, unchanged experiment needs none beyond its usual one."""
    shared = request.output_folder
    return shared / BY_REQUEST / request.digest if request.is_partial_or_changed else shared


@contextmanager
def kept_apart(request: Request) -> Iterator[None]:
    """Outputs go to the request's own folder, and the new ones are then copied to the usual one."""
    shared, own = request.output_folder, own_folder(request)
    before = _write_times(own)
    request.output_folder = own
    try:
        yield
    finally:
        request.output_folder = shared
    new = [path for path, time in _write_times(own).items() if time != before.get(path)]
    if own == shared or not new:
        return
    for path in new:
        copy = shared / path.relative_to(own)
        copy.parent.mkdir(exist_ok=True)
        with replacing(copy) as file:
            file.write(path.read_bytes())
    write_text(own / "request.txt", shlex.join(config_arguments(request)) + "\n")
    print(f"Copied to {shared}, which has the latest of each")


def _write_times(folder: Path) -> dict[Path, int]:
    files = (path for path in folder.rglob("[!.]*") if path.name != "request.txt")
    return {path: path.stat().st_mtime_ns for path in files if path.is_file()}
