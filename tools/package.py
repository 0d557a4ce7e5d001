"""Builds the ZIP that QGIS's "Install from ZIP" takes."""

import sys
import zipfile
from pathlib import Path

from hsi_processing.core.version import VERSION

ROOT = Path(__file__).resolve().parents[1]
FILES = [
    "__init__.py",
    "metadata.txt",
    "requirements.txt",
    "constraints.txt",
    "icon.svg",
    "LICENSE",
    "README.md",
    "CHANGELOG.md",
]
FOLDERS = ["algorithms", "hsi_processing", "docs"]
SUFFIXES = {".py", ".json", ".html", ".model3", ".md", ".png", ".txt"}


def build(folder: Path) -> Path:
    found = [
        path
        for name in FOLDERS
        for path in sorted((ROOT / name).rglob("*"))
        if path.suffix in SUFFIXES
    ]
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(
        target := folder / f"hsi_toolbox-{VERSION}.zip", "w", zipfile.ZIP_DEFLATED
    ) as archive:
        for path in [*(ROOT / name for name in FILES), *found]:
            archive.write(path, Path("hsi_toolbox") / path.relative_to(ROOT))
    return target


if __name__ == "__main__":
    print(build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist"))
