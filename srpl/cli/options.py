"""Options that several commands share."""

from typing import Annotated

from typer import Option

from srpl.core.errors import UserError

Env = Annotated[str, Option(metavar="TASK", help="For example PointGoal1.")]
Algo = Annotated[str, Option(metavar="NAME", help="For example CPO. SR-CPO means CPO --srpl.")]
Srpl = Annotated[bool, Option("--srpl", help="Append the S2C model's output to observations.")]
Changes = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting; `srpl settings` lists them."),
]


def split_pairs(pairs: list[str] | None) -> list[tuple[str, str]]:
    for pair in pairs or []:
        if "=" not in pair:
            raise UserError(f"expected KEY=VALUE, not {pair!r}")
    return [(key.strip(), value.strip()) for key, value in (p.split("=", 1) for p in pairs or [])]
