"""Puts the workflow, the archive and the commit into a built package."""

import runpy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUNDLED = (
    ".python-version",
    "Snakefile",
    "environment.yml",
    "profiles",
    "results/archive",
    "workflow",
)


class BundleHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        project = runpy.run_path(f"{self.root}/srpl/core/project.py")
        self._scratch = TemporaryDirectory()
        commit = Path(self._scratch.name, project["COMMIT"])
        commit.write_text(project["commit"]() or "")
        if self.target_name == "wheel":
            files = {str(commit): commit.name, **{name: name for name in BUNDLED}}
            build_data["force_include"] |= {
                source: f"srpl/bundle/{name}" for source, name in files.items()
            }
        else:
            build_data["force_include"][str(commit)] = commit.name
