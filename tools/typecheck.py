"""Runs mypy. The plugin's relative imports need the checkout under its plugin name."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def main() -> int:
    mypy = [
        sys.executable,
        "-m",
        "mypy",
        "--config-file",
        str(ROOT / "pyproject.toml"),
        "--cache-dir",
        str(ROOT / ".mypy_cache"),
    ]
    plain = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "hsi_toolbox").symlink_to(ROOT)
        for package in ("hsi_processing", "benchmarks", "tools"):
            (Path(folder) / package).symlink_to(ROOT / package)
        parts = [
            "hsi_toolbox/__init__.py",
            "hsi_toolbox/algorithms",
            "hsi_processing",
            "benchmarks",
            "tools",
        ]
        return subprocess.run([*mypy, *parts], cwd=folder, env=plain).returncode


if __name__ == "__main__":
    sys.exit(main())
