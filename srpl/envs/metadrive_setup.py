"""Checking for and adding MetaDrive, which pip cannot install with the other dependencies."""

import subprocess
import sys
from importlib.util import find_spec

from srpl.core.errors import UserError
from srpl.core.project import PROJECT

SOURCE = PROJECT / "workflow/metadrive"


def require_metadrive() -> None:
    if not find_spec("metadrive"):
        _require_panda3d()
        raise UserError("SafeMetaDrive needs MetaDrive: add it with `srpl install-metadrive`")


def install_metadrive() -> None:
    _require_panda3d()
    if not find_spec("pip"):
        raise UserError(f"this environment has no pip; run `uv pip install {SOURCE}`")
    if subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", SOURCE]).returncode:
        raise UserError("pip could not install MetaDrive; its reason is above")


def _require_panda3d() -> None:
    if not find_spec("panda3d"):
        version = (PROJECT / ".python-version").read_text().strip()
        raise UserError(
            "SafeMetaDrive needs Panda3D, which has no build for this Python; "
            f"install srpl-repro under Python {version}"
        )
