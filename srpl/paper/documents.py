"""Reading the YAML that people write: sweep files, config files and nested --config values."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from srpl.core.errors import UserError

MAX_BYTES, MAX_VALUES, MAX_DEPTH = 100_000, 20_000, 8
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1f\ud800-\udfff]")  # YAML's escapes can spell these
_TOO_DEEP = f"lists and mappings nest at most {MAX_DEPTH} deep"


def expanded(path: str | Path) -> Path:
    """Unlike Path.expanduser, this leaves a ~name that is no user's as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_mapping(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise UserError(f"the limit is {MAX_BYTES:,} bytes")
        data = data.replace(b":\xc2\xa0", b": ")  # a no-break space, as pasted from a web page
        # JSON is YAML too, except that it may be indented with tabs.
        return parse_mapping(data.replace(b"\t", b" ") if path.suffix == ".json" else data)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def parse_mapping(text: str | bytes) -> dict[str, Any]:
    """Every value stays text for our own parsing: YAML takes 1e-5 for a word, and 010 for 8."""
    try:
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise UserError(line + ", ".join(filter(None, [error.context, error.problem]))) from None
    except yaml.YAMLError:
        raise UserError("this is not text in UTF-8; save it as that") from None
    except RecursionError:
        raise UserError(_TOO_DEEP) from None
    if not isinstance(root, yaml.MappingNode):
        raise UserError("expected `key: value` lines")
    return _plain(root, 0, iter(range(MAX_VALUES))) or {}


def _plain(node: yaml.Node, depth: int, allowance: Iterator[int]) -> Any:
    """Each use of an anchor draws on the allowance anew, so a short file stays a small value."""
    if next(allowance, None) is None:
        raise UserError(f"it stands for more than {MAX_VALUES:,} values")
    if depth > MAX_DEPTH:
        raise UserError(_TOO_DEEP)
    if isinstance(node, yaml.ScalarNode):
        if _NOT_TEXT.search(node.value):
            raise UserError(f"line {node.start_mark.line + 1}: {node.value!r} is not plain text")
        return "" if node.value in ("~", "null") and not node.style else node.value.strip()
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, depth + 1, allowance) for item in node.value]
    mapping, seen = {}, set()
    for key, value in node.value:
        name, line = _plain(key, depth + 1, allowance), key.start_mark.line + 1
        if not isinstance(name, str):
            raise UserError(f"line {line}: a key must be a name")
        if name.lower() in seen:
            raise UserError(f"line {line}: {name} is given twice")
        seen.add(name.lower())
        mapping[name] = _plain(value, depth + 1, allowance)
    return mapping or ""  # or its key would vanish unchecked once keys are dotted
