import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[1]
SRPL = [sys.executable, "-m", "srpl"]


def run_srpl(*arguments, **options):
    return subprocess.run([*SRPL, *map(str, arguments)], capture_output=True, text=True, **options)


def set_arguments(changes):
    return [f"--set={key}={value}" for key, value in changes.items()]


@pytest.fixture
def snakemake(tmp_path):
    """Runs the workflow in an empty folder whose name has a space."""
    folder = tmp_path / "my work"
    folder.mkdir()

    def run(*arguments):
        command = [sys.executable, "-m", "snakemake", "--snakefile", PROJECT / "Snakefile"]
        return subprocess.run([*command, *arguments], cwd=folder, capture_output=True, text=True)

    run.folder = folder
    return run
