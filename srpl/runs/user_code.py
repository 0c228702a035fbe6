"""Digests of the user's own code, which join the names of the runs that it could affect."""

import ast
import hashlib
import site
import sys
import sysconfig
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

from srpl.core.project import PACKAGE

# Each loaded plugin's digest, in the order of loading.
PLUGINS: dict[Path, str] = {}


def plugin_code(counted: Collection[object]) -> str | None:
    """For the plugins that a run has not counted as its task's or algorithm's: any can patch us."""
    others = [digest for digest in PLUGINS.values() if digest not in counted]
    return _short("".join(others).encode()) if others else None


def code_digest(source: Path, also: Iterable[Path] = ()) -> str:
    """Of a file and every file of the user's that it imports, at any depth and wherever it lies.

    `also` adds files that it is known to have loaded in some other way.
    """
    files = {source.resolve(): source.read_bytes()}
    _add_imports(source, "", files)
    for path in sorted(filter(_is_users, also)):
        files.setdefault(path.resolve(), path.read_bytes())
    return _short(b"\0".join(files.values()))


def _add_imports(source: Path, package: str, files: dict[Path, bytes]) -> None:
    for name in _imported_names(source, package):
        for spec in _specs(name):
            path = Path(spec.origin or "").resolve()
            if path not in files and _is_users(path):
                files[path] = path.read_bytes()
                _add_imports(path, spec.parent or "", files)


def _imported_names(source: Path, package: str) -> Iterator[str]:
    """From the text, so that an import inside a function counts before it has run."""
    with suppress(SyntaxError, ValueError):  # compiled code, or a file that Python will refuse
        for node in ast.walk(ast.parse(source.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and (package or not node.level):
                with suppress(ImportError):
                    module = resolve_name("." * node.level + (node.module or ""), package)
                    yield from (f"{module}.{alias.name}" for alias in node.names)


def _specs(name: str) -> Iterator[ModuleSpec]:
    """Of a, a.b and a.b.c, as far as they are modules. Nothing is imported."""
    top, *rest = name.split(".")
    if top in ("__main__", "srpl") or (top in sys.modules and not sys.modules[top].__spec__):
        return
    spec, name = find_spec(top), top
    while spec:
        yield spec
        if not (rest and spec.submodule_search_locations):
            return
        folders, part = list(spec.submodule_search_locations), rest.pop(0)
        spec, name = PathFinder.find_spec(part, folders), f"{name}.{part}"
        if spec and spec.origin:
            spec.name = name
        elif spec:  # a folder without __init__.py
            spec.submodule_search_locations = [str(Path(folder, part)) for folder in folders]


def _is_users(path: Path) -> bool:
    return path.is_file() and not any(path.resolve().is_relative_to(root) for root in _installed())


@cache
def _installed() -> list[Path]:
    libraries = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    return [*(Path(folder).resolve() for folder in libraries), PACKAGE.resolve()]


def _short(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()[:12]
