"""Reading a saved S2C model, with the settings that give its numbers their meaning."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np

from srpl.config.identity import implied_by_variant
from srpl.config.s2c import MEANING_KEYS, S2CSettings
from srpl.core.arrays import Arrays

DESCRIPTION = "description"  # the entry of a saved representation that holds JSON
RELU_GROUPS = ("dqn.", "cvpo.")  # a run with these settings has ReLU networks


class SavedModel(NamedTuple):
    weights: Arrays
    description: dict[str, Any] | None  # release 0.1.0's `save` wrote none


def describe(
    settings: S2CSettings, hidden_sizes: Any, relu: bool, normalise: bool | str
) -> dict[str, Any]:
    """By the names that `SafetyRepresentation.create` takes, and as JSON would give them back."""
    names = [key.removeprefix("s2c.") for key in MEANING_KEYS if key != "s2c.side_units"]
    return {name: getattr(settings, name) for name in names} | {
        "hidden_sizes": [int(width) for width in hidden_sizes],
        "activation": "relu" if relu else "tanh",
        "normalise": normalise,
    }


def read_model(path: Path) -> SavedModel:
    """From `SafetyRepresentation.save`, or from a run's folder or its weights.npz."""
    path = path / "weights.npz" if path.is_dir() else path
    try:
        with np.load(path) as saved:
            arrays = dict(saved)
        description = json.loads(arrays.pop(DESCRIPTION).item()) if DESCRIPTION in arrays else None
    except (ValueError, TypeError, EOFError, BadZipFile):
        raise ValueError(f"{path} is damaged, or is not a saved model") from None
    weights = {key: each for key, each in arrays.items() if key.startswith(("s2c", "normaliser."))}
    if "s2c.parameters" not in weights:
        raise ValueError(f"{path} holds no S2C model: only SR runs have one")
    if len(weights) < len(arrays):  # a policy's too
        description = _described_by_run(path)
    return SavedModel(weights, description)


def _described_by_run(path: Path) -> dict[str, Any]:
    try:
        record = json.loads(path.with_name("run.json").read_bytes())
        values, digest = record["settings"], record["sha256"]["weights.npz"]
    except (OSError, ValueError, KeyError, TypeError):
        digest = None
    if digest != hashlib.sha256(path.read_bytes()).hexdigest():
        raise ValueError(f"{path} needs its run's run.json beside it, to say what its weights mean")
    values = implied_by_variant(values) | values
    own = {key.removeprefix("s2c."): v for key, v in values.items() if key.startswith("s2c.")}
    settings = S2CSettings(**own)
    relu = settings.activation == "relu" or (
        settings.activation == "policy" and any(key.startswith(RELU_GROUPS) for key in values)
    )
    kind = values.get("loop.normaliser", "clipped")
    normalise = values["normalise_observations"] and (kind == "clipped" or kind)
    return describe(settings, settings.hidden_sizes or values["hidden_sizes"], relu, normalise)
