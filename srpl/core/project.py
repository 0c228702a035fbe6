"""Where the workflow and the archive are, and which code this is."""

import hashlib
import subprocess
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# A wheel carries in this folder what a checkout has beside the package.
BUNDLE = PACKAGE / "bundle"
PROJECT = BUNDLE if BUNDLE.is_dir() else PACKAGE.parent
COMMIT = "commit.txt"


def commit() -> str | None:
    """With -dirty if the package's source differs from it. None if built outside a checkout."""
    if (PROJECT / COMMIT).exists():
        return (PROJECT / COMMIT).read_text() or None
    if not (PROJECT / ".git").exists():
        return None

    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], cwd=PROJECT, capture_output=True).stdout.decode()

    head = git("rev-parse", "HEAD").strip()
    edited = git("--no-optional-locks", "status", "--porcelain", "srpl")
    return (head + "-dirty" * bool(edited)) or None


def source_digest(part: str) -> str:
    """Of one of the package's files, or of those directly in one of its folders, as "srpl/s2c"."""
    path = PACKAGE.parent / part
    files = sorted(path.glob("*.py")) if path.is_dir() else [path] * path.is_file()
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]
