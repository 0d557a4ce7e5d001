"""Install environment.yml from conda-forge into a folder, with no conda on the machine.

Usage: create_environment.py FOLDER. The Makefile provides py-rattler and PyYAML.
"""

import asyncio
import subprocess
import sys
from pathlib import Path

import rattler
import yaml  # type: ignore[import-untyped]


async def create(prefix: Path) -> None:
    wanted = yaml.safe_load((Path(__file__).parents[1] / "environment.yml").read_text("utf-8"))
    *from_conda, last = wanted["dependencies"]  # the last entry lists what pip installs
    packages = await rattler.solve(
        wanted["channels"],
        from_conda,
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    print(f"Installing {len(packages)} packages into {prefix}", flush=True)
    await rattler.install(packages, prefix, show_progress=sys.stderr.isatty())
    pip = [str(prefix / "bin" / "python"), "-m", "pip", "install", "--quiet"]
    subprocess.run([*pip, *last["pip"]], check=True)


if __name__ == "__main__":
    asyncio.run(create(Path(sys.argv[1]).resolve()))
