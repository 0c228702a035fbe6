"""Checking for MetaDrive, which pip cannot install with the other dependencies."""

from importlib.util import find_spec

from srpl.core.errors import UserError


def require_metadrive() -> None:
    if not find_spec("metadrive"):
        raise UserError("SafeMetaDrive needs MetaDrive: add it with `srpl install-metadrive`")
