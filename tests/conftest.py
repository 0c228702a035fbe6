import re
import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[1]
SRPL = [sys.executable, "-m", "srpl"]
SLOW_FILES = "test_miniature.py", "test_interruptions.py", "test_workflow.py"


def pytest_collection_modifyitems(items):
    """Slow files go first, or one worker would be left alone with them at the end."""
    items.sort(key=lambda item: item.path.name not in SLOW_FILES)


def run_srpl(*arguments, **options):
    return subprocess.run([*SRPL, *map(str, arguments)], capture_output=True, text=True, **options)


def set_arguments(changes):
    return [f"--set={key}={value}" for key, value in changes.items()]


@pytest.fixture
def snakemake(tmp_path):
    """Runs the workflow in an empty folder whose name has a space and braces."""
    folder = tmp_path / "my {work}"
    folder.mkdir()

    def run(*arguments):
        command = [sys.executable, "-m", "snakemake", "--snakefile", PROJECT / "Snakefile"]
        return subprocess.run([*command, *arguments], cwd=folder, capture_output=True, text=True)

    run.folder = folder
    return run


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SRPL_DEVICE", raising=False)


@pytest.fixture
def dry_run(in_empty_folder, capfd):
    """What `srpl run -n` prints. It runs in this process, which loads Snakemake only once."""
    from srpl.pipeline.launch import run_workflow

    def run(*arguments):
        succeeded = run_workflow(["--dry-run", *arguments])
        printed = "".join(capfd.readouterr())
        assert succeeded, printed
        return printed

    return run


def jobs_of(rule, printed):
    """From Snakemake's table of jobs."""
    found = re.search(rf"^{rule} +(\d+)", printed, re.MULTILINE)
    return int(found[1]) if found else 0
