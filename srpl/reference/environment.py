"""Finding and entering the reference environment."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from srpl.core.errors import UserError
from srpl.core.project import BUNDLE, PACKAGE, PROJECT

DEFAULT_PYTHON = PROJECT / ".venv-reference/bin/python"
LAUNCHER = PACKAGE / "cli/in_reference.py"


def reference_command() -> list[str]:
    """The `srpl` command, run by the reference environment's Python."""
    python = Path(os.environ.get("SRPL_REFERENCE_PYTHON") or DEFAULT_PYTHON)
    if not python.exists():
        remedy = "build it with `make reference`"
        if PROJECT == BUNDLE:
            lock = PROJECT / "workflow/reference.lock"
            remedy = f"install {lock} under Python 3.10, and name that in SRPL_REFERENCE_PYTHON"
        raise UserError(f"the reference environment is missing ({python}); {remedy}")
    return [str(python), "-I", str(LAUNCHER)]


def enter_reference() -> None:
    """Start this command again in the reference environment, unless it is already there."""
    if find_spec("omnisafe"):
        return
    if Path(sys.argv[0]).name == LAUNCHER.name:
        raise UserError(f"{sys.executable} lacks OmniSafe; build it again with `make reference`")
    command = reference_command()
    os.execv(command[0], command + sys.argv[1:])
