"""The command line without the seconds that a new process takes, in a folder with a plugin."""

import shutil
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import pytest
from conftest import PROJECT
from typer.testing import CliRunner

from srpl.agents.registry import ALGORITHMS
from srpl.cli.main import app
from srpl.config.options import DECLARED, OPTIONS, PREFIXES
from srpl.envs.registry import TASKS
from srpl.runs.user_code import PLUGINS
from srpl.s2c.features import FEATURES
from srpl.s2c.labels import LABELS

REGISTRIES = TASKS, ALGORITHMS, FEATURES, LABELS, OPTIONS, DECLARED, PREFIXES, PLUGINS
LEDGE = "--plugin ledge.py train --env Ledge --algo SR-CPO"
TRAIN = f"{LEDGE} --steps 3k --out a"


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new, 1))


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Each call loads its plugins afresh, and leaves them loaded until the next."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(sys, "path", list(sys.path))
    shutil.copy(PROJECT / "examples/ledge.py", tmp_path)

    def forget():
        registered.close()
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
                del sys.modules[name]
        sys.path_importer_cache.pop(str(tmp_path), None)

    def run(command, status=0):
        forget()
        for registry in REGISTRIES:
            registered.enter_context(patch.dict(registry))
        result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    registered = ExitStack()
    yield run
    forget()
