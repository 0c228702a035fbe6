"""An earlier commit of this project, with the packages of its own lock, kept in the cache."""

import hashlib
import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from srpl.config.settings import Settings
from srpl.core.cache import cache_lock, cache_root
from srpl.core.errors import UserError
from srpl.core.project import PROJECT
from srpl.training.provenance import installed_versions

LOCK, CUDA_LOCK, METADRIVE_LOCK = (
    "requirements.lock",
    "workflow/cuda.lock",
    "workflow/metadrive.lock",
)
READY = "ready"


class Rebuild:
    """The code and packages of one sitting of a run. Nothing is made before `prepare`."""

    def __init__(
        self, sitting: Mapping[str, Any], settings: Settings, repository: Path = PROJECT
    ) -> None:
        self.commit, self._settings, self._repository = (
            sitting["commit"] or "",
            settings,
            repository,
        )
        version = re.match(r"3\.\d+", str(sitting.get("python")))
        self.python = version[0] if version else ""

    @cached_property
    def obstacle(self) -> str:
        """Why it cannot be built. Empty if it can."""
        if not (re.fullmatch(r"[0-9a-f]{40}", self.commit) and self.python):
            return "it was not trained from a commit"
        if self._settings.engine == "reference":
            return "the reference environment is never rebuilt"
        if not (self._repository / ".git").exists():
            return "only a git clone of srpl-repro has the earlier commits"
        # A run's record must not be able to name code that its reader has not already accepted.
        if self._git("merge-base", "--is-ancestor", self.commit, "HEAD").returncode:
            return "this clone's history lacks it; if the clone is shallow, git fetch --unshallow"
        return ""

    @property
    def downloads(self) -> bool:
        return not (self._is_running_environment() or (self._environment / READY).exists())

    def prepare(self, python: Path | None = None) -> tuple[Path, Path]:
        """The Python to run, and the folder that holds the package."""
        source = cache_root() / "commits" / self.commit
        with cache_lock("rebuild"):
            if not (source / READY).exists():
                packed = io.BytesIO(self._git("archive", self.commit, "srpl").stdout)
                with tarfile.open(fileobj=packed) as files:
                    files.extractall(source, filter="data")
                (source / READY).touch()
            if self.downloads:
                self._install(python)
        own = self._is_running_environment()
        return Path(sys.executable) if own else self._environment / "bin/python", source

    @cached_property
    def _locks(self) -> list[str]:
        """PyTorch and its CUDA libraries are most of the download, and only cameras need them."""

        def read(name: str) -> str:
            return self._git("show", f"{self.commit}:{name}").stdout.decode()

        main = read(LOCK)
        if self._settings.has_camera:
            main += read(CUDA_LOCK)
        else:
            main = re.sub(r"(?m)^(torch|triton|nvidia-.*|cuda-.*)==.*\n", "", main)
        # Its lock has hashes, so pip takes it only by itself.
        driving = read(METADRIVE_LOCK) if self._settings.env == "SafeMetaDrive" else ""
        return [lock for lock in (main, driving) if lock]

    @property
    def _environment(self) -> Path:
        """Commits with one lock share it."""
        digest = hashlib.sha256("".join(self._locks).encode()).hexdigest()[:12]
        return cache_root() / "environments" / f"{self.python}-{digest}"

    def _is_running_environment(self) -> bool:
        pins = re.findall(r"(?m)^([\w.-]+)==([^\s;]+)", "\n".join(self._locks))
        installed = installed_versions()
        return sys.version.startswith(f"{self.python}.") and all(
            installed.get(name, "").partition("+")[0] == version for name, version in pins
        )

    def _install(self, python: Path | None) -> None:
        folder, wanted = self._environment, f"python{self.python}"
        base = str(python or shutil.which(wanted) or wanted)
        # pyenv's shims run only the versions that it is told to use.
        variables = os.environ | {"PYENV_VERSION": self.python, "PYTHONPATH": ""}

        def succeeds(*command: str | Path, **options: Any) -> bool:
            return subprocess.run(command, env=variables, **options).returncode == 0

        check = f"import ensurepip, sys; assert sys.version.startswith('{self.python}.')"
        if not (shutil.which(base) and succeeds(base, "-c", check, capture_output=True)):
            raise UserError(
                f"commit {self.commit[:7]} needs Python {self.python}, with venv; install it "
                f"(`uv python install {self.python}`), or give its path with --python"
            )
        print(f"Installing the lock of commit {self.commit[:7]} in {folder}", file=sys.stderr)
        pip = folder / "bin/python", "-m", "pip", "install", "--quiet", "--no-compile", "--no-deps"
        done = succeeds(base, "-m", "venv", "--clear", folder)
        for lock in self._locks:
            (folder / LOCK).write_text(lock)
            done = done and succeeds(*pip, "--ignore-requires-python", "-r", folder / LOCK)
        if not done:
            raise UserError(f"could not install the lock of commit {self.commit[:7]}; see above")
        (folder / READY).touch()

    def _git(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(["git", *arguments], cwd=self._repository, capture_output=True)
