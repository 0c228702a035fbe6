"""A build backend that gives MetaDrive's own wheel, without the bounds that it declares.

They rule out this Python, although it runs here, and a requirements file cannot tell pip to ignore
them. The project's own dependencies cover what MetaDrive imports. None of its code is changed.
"""

import hashlib
import re
import subprocess
import sys
from base64 import urlsafe_b64encode
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

LOCK = Path(__file__).parents[1] / "metadrive.lock"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    with TemporaryDirectory() as scratch:
        download = ["download", "--no-deps", "--ignore-requires-python", "--require-hashes"]
        pip = [sys.executable, "-m", "pip", *download, "--requirement", LOCK, "--dest", scratch]
        subprocess.run(pip, check=True)
        [wheel] = Path(scratch).iterdir()
        without_bounds(wheel, Path(wheel_directory, wheel.name))
    return wheel.name


def without_bounds(wheel: Path, copy: Path) -> None:
    info = "-".join(wheel.name.split("-")[:2]) + ".dist-info"
    with ZipFile(wheel) as source:
        files = {name: source.read(name) for name in source.namelist()}
    metadata = re.sub(rb"(?m)^Requires-(Python|Dist):.*\n", b"", files[f"{info}/METADATA"])
    digest = urlsafe_b64encode(hashlib.sha256(metadata).digest()).rstrip(b"=")
    entry = b"%s/METADATA,sha256=%s,%d" % (info.encode(), digest, len(metadata))
    record = re.sub(rb"(?m)^[^/\n]*/METADATA,[^\r\n]*", entry, files[f"{info}/RECORD"])
    with ZipFile(copy, "w") as target:
        for name, data in (
            files | {f"{info}/METADATA": metadata, f"{info}/RECORD": record}
        ).items():
            target.writestr(name, data)
