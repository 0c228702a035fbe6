"""Usage: install-python.py VERSION FOLDER. Debian 12 has no Python 3.10, but conda-forge does."""

import asyncio
import sys
from pathlib import Path

import rattler


async def install(version: str, folder: str) -> None:
    packages = await rattler.solve(
        ["conda-forge"], [f"python =={version}"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(packages, Path(folder).resolve(), show_progress=False)


asyncio.run(install(*sys.argv[1:]))
