"""How a setting is declared, and settings as a flat mapping of dotted keys."""

from functools import cache
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from srpl.config.origins import Origin
from srpl.core.errors import UserError

PAPER, AUTHORS, LIBRARY, OURS = Origin.PAPER, Origin.AUTHORS, Origin.LIBRARY, Origin.OURS


def setting(default: Any, origin: Origin, meaning: str, **bounds: Any) -> Any:
    """A new setting's default is what runs did without it, and stays fixed: presets replace it."""
    return Field(default, description=meaning, json_schema_extra={"origin": origin}, **bounds)


class Group(BaseModel):
    """Settings that share a prefix."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True, defer_build=True
    )


class Declaration(NamedTuple):
    """A setting's value before the user changes it, where that comes from, and what it means."""

    default: Any
    origin: Origin
    meaning: str


# The groups that a task's or an algorithm's spec brings with it, by prefix.
ADDED_GROUPS: dict[str, type[Group]] = {}


@cache
def declared_in(group: type[Group], prefix: str = "") -> dict[str, Declaration]:
    """A group's settings by dotted key, those of the groups inside it included."""
    found = {}
    for name, field in group.model_fields.items():
        extra = field.json_schema_extra
        if isinstance(extra, dict):
            origin = Origin(extra["origin"])
            found[prefix + name] = Declaration(field.default, origin, field.description or "")
        elif not field.is_required():
            kinds: tuple[Any, ...] = (*get_args(field.annotation), field.annotation)
            found |= declared_in(kinds[0], f"{prefix}{name}.")
    return found


def invalid(key: str, value: Any, error: ValidationError) -> UserError:
    reason = error.errors()[0]["msg"].removeprefix("Value error, ")
    return UserError(f"{key}={value} is not valid: {reason[0].lower()}{reason[1:]}")


def flatten(group: Group) -> dict[str, Any]:
    """The settings that apply, by dotted key."""
    flat = {}
    for name, value in group:
        if isinstance(value, Group):
            flat.update({f"{name}.{key}": member for key, member in flatten(value).items()})
        elif value is not None:
            flat[name] = value
    return flat
