"""Usage: install-python.py VERSION FOLDER. Debian 12 has neither Python that we need."""

import asyncio
import sys
from pathlib import Path

import rattler


async def install(version: str, folder: str) -> None:
    packages = await rattler.solve(
        ["conda-forge"], [f"python {version}.*"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(packages, Path(folder).resolve(), show_progress=False)


asyncio.run(install(*sys.argv[1:]))
