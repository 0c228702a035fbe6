"""From --configfile and --config, in every form that they are typed, to dotted keys and values."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from srpl.config.values import dotted
from srpl.core.errors import UserError
from srpl.core.names import fold
from srpl.paper.documents import expanded, parse_mapping, read_mapping

Pairs = list[tuple[str, Any]]


def split_words(words: Iterable[str]) -> tuple[list[str], list[str]]:
    """Targets and KEY=VALUE items, which may come in any order."""
    typed = list(dict.fromkeys(words))
    return [word for word in typed if "=" not in word], [word for word in typed if "=" in word]


def gather(files: Iterable[Path], items: Iterable[str], earlier: Pairs | None = None) -> Pairs:
    """A file overrides those before it, and the items override every file."""
    layers = [list(dotted(read_mapping(expanded(path)).items())) for path in files]
    pairs = earlier or []
    for layer in (*layers, list(dotted(_pairs(items)))):
        keys = {fold(key) for key, _ in layer}
        pairs = [pair for pair in pairs if fold(pair[0]) not in keys] + layer
    return pairs


def _pairs(items: Iterable[str]) -> Iterator[tuple[str, Any]]:
    for item in items:
        key, _, value = (part.strip() for part in item.partition("="))
        if not value.startswith("{") or fold(key) == "sweep":
            yield key, value.strip("'\"")
            continue
        try:  # Snakemake's own form for nested keys
            yield key, parse_mapping(value) or ""
        except UserError as error:
            raise UserError(f"{key}: {error}") from None
