"""What the reference environment imports must run on its Python 3.10."""

import ast
import re
import subprocess
import tomllib

import pytest
from conftest import PROJECT

from srpl.reference.environment import DEFAULT_PYTHON

FILES = {
    ".".join(path.relative_to(PROJECT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PROJECT.glob("srpl/**/*.py")
}
# The command line, and what its commands `train`, `record` and `measure` load there.
ENTRIES = r"srpl\.(cli\.main|plugins|training\.(train|display|backfill)|bench\.measure|parity\.run"
ENTRIES += r"|(reference|parity\.record)\..*)"


def imports_of(module):
    """Each command imports what it needs when it is called, and most never are there."""
    tree = ast.parse(FILES[module].read_text())
    yield module.rpartition(".")[0]
    for node in tree.body if module.startswith("srpl.cli") else ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def imported():
    found = [module for module in FILES if re.fullmatch(ENTRIES, module)]
    for module in found:
        found += {each for each in imports_of(module) if each in FILES} - set(found)
    return found


def test_ruff_holds_all_of_it_to_that_version():
    ruff = tomllib.loads((PROJECT / "pyproject.toml").read_text())["tool"]["ruff"]
    globs = [glob for glob, python in ruff["per-file-target-version"].items() if python == "py310"]
    as_regex = str.maketrans({"{": "(", ",": "|", "}": ")", "*": ".*", ".": r"\."})
    held = "|".join(globs).translate(as_regex)
    paths = [str(FILES[module].relative_to(PROJECT)) for module in imported()]
    assert [path for path in paths if not re.fullmatch(held, path)] == []


@pytest.mark.skipif(not DEFAULT_PYTHON.exists(), reason="needs `make reference`")
def test_it_imports_there(monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "disabled")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    command = [DEFAULT_PYTHON, "-c", f"import {', '.join(imported())}"]
    result = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
