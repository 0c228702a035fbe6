"""The package's environments, and the package outside its checkout."""

import os
import re
import subprocess
import sys
import tomllib

import yaml
from conftest import PROJECT
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from srpl.core.project import commit

VERSION = (PROJECT / ".python-version").read_text().strip()


def test_every_environment_comes_from_the_same_pins():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    pins = dict(line.split("==") for line in (PROJECT / "requirements.lock").read_text().split())
    wanted = project["dependencies"] + project["optional-dependencies"]["dev"]
    for requirement in map(Requirement, wanted):
        assert pins[requirement.name] in requirement.specifier

    python, *_, pip = yaml.safe_load((PROJECT / "environment.yml").read_text())["dependencies"]
    assert python == f"python={VERSION}" and VERSION in SpecifierSet(project["requires-python"])
    installed = [line.split()[-1] for line in pip["pip"]]
    assert installed == ["requirements.lock", "workflow/cuda.lock", "./workflow/metadrive", "."]
    for lock in ("requirements.lock", "workflow/cuda.lock", "workflow/reference.lock"):
        assert lock in (PROJECT / "Dockerfile").read_text()
        assert re.fullmatch(r"([\w.-]+==[\w.]+\n)+", (PROJECT / lock).read_text())


def test_a_missing_python_gets_one_line_that_says_how_to_install_it(tmp_path):
    command = [PROJECT / "workflow/create-environment", "no-python", VERSION, tmp_path / "env", "-"]
    result = subprocess.run(command, capture_output=True, text=True)
    [line] = result.stderr.splitlines()
    assert result.returncode == 1 and f"uv python install {VERSION}" in line


def test_an_installed_wheel_carries_the_workflow_the_archive_and_its_commit(tmp_path):
    site, folder = tmp_path / "site packages", tmp_path / "my work"
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--target", site, PROJECT]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    (folder / "srpl").mkdir(parents=True)
    (folder / "srpl/__init__.py").write_text("raise SystemExit('not the installed package')")
    options = {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(site)}, "text": True}

    command = [site / "bin/srpl", "run", "Calibration", "--config", "source=archive"]
    result = subprocess.run(command, capture_output=True, **options)
    assert result.returncode == 0 and f"{site}/srpl/bundle/Snakefile" in result.stderr
    assert (site / "srpl/bundle/environment.yml").exists()  # each job's record holds it
    ours, shipped = (root / "paper_figures/archive/calibration.md" for root in (folder, PROJECT))
    assert ours.read_text() == shipped.read_text()
    code = "from srpl.core.project import commit; print(commit())"
    assert subprocess.check_output([sys.executable, "-Pc", code], **options) == f"{commit()}\n"
