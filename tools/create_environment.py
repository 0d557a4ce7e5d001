"""Installs from conda-forge into a folder, with no conda on the machine.

`create_environment.py FOLDER` installs environment.yml, and `FOLDER VERSION [PLATFORM]` a bare
Python. The Makefile provides py-rattler and PyYAML.
"""

import asyncio
import subprocess
import sys
from pathlib import Path

import rattler
import yaml  # type: ignore[import-untyped]

WANTED = yaml.safe_load((Path(__file__).parents[1] / "environment.yml").read_text("utf-8"))


async def install(prefix: Path, specs: list[str], platform: str | None = None) -> None:
    packages = await rattler.solve(
        WANTED["channels"],
        specs,
        platforms=[platform, "noarch"] if platform else None,
        virtual_packages=[] if platform else rattler.VirtualPackage.detect(),
    )
    print(f"Installing {len(packages)} packages into {prefix}", flush=True)
    target = rattler.Platform(platform) if platform else None
    await rattler.install(packages, prefix, platform=target, show_progress=sys.stderr.isatty())


def main(folder: str, version: str | None = None, platform: str | None = None) -> None:
    prefix = Path(folder).resolve()
    if version:
        asyncio.run(install(prefix, [f"python={version}"], platform))
        return
    *from_conda, last = WANTED["dependencies"]  # the last entry lists what pip installs
    asyncio.run(install(prefix, from_conda))
    pip = [str(prefix / "bin" / "python"), "-m", "pip", "install", "--quiet"]
    subprocess.run([*pip, *last["pip"]], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
