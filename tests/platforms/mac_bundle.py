"""Run by .ci/check_mac_bundle, on Linux.

The bundle's Python is a wrapper that exports PYTHONHOME, and its environments cannot start.
"""

import hashlib
import json
import os
import platform
import sys
import tarfile
from pathlib import Path

import stand_in

WORK = Path(sys.argv[1])
WRAPPER = f"""#!/bin/sh
export PYTHONHOME="{sys.prefix}"
"{sys.executable}" "$@" || exit
if [ "$2" = venv ]; then
    rm "$4/bin/python"
    printf '#!/bin/sh\\necho "Fatal Python error: no encodings"; exit 1' >"$4/bin/python"
    chmod +x "$4/bin/python"
fi
"""


def offer_python(checksum):
    """To uv, in place of its list of downloads."""
    major, minor, patch = sys.version_info[:3]
    entry = {
        "name": "cpython",
        "arch": {"family": platform.machine(), "variant": None},
        "os": "linux",
        "libc": "gnu",
        "major": major,
        "minor": minor,
        "patch": patch,
        "prerelease": "",
        "url": archive.as_uri(),
        "sha256": checksum,
        "variant": None,
    }
    (WORK / "downloads.json").write_text(json.dumps({"python": entry}))
    os.environ["UV_PYTHON_DOWNLOADS_JSON_URL"] = str(WORK / "downloads.json")


def refusal(**choices):
    try:
        stand_in.set_up(stand_in.Feedback(), torch="none", **choices)
    except RuntimeError as error:
        print(error)
        return str(error)
    raise AssertionError("the set-up succeeded")


archive = WORK / "python.tar.gz"
with tarfile.open(archive, "w:gz", compresslevel=0) as packed:
    for part in ("bin", "lib"):
        packed.add(Path(sys.prefix) / part, f"python/{part}")
wrapper = WORK / "MacOS" / "python"
wrapper.parent.mkdir()
wrapper.write_text(WRAPPER)
wrapper.chmod(0o755)
os.environ["PYTHONHOME"] = sys.prefix
stand_in.install(WORK / "plugins", WORK / "profile", wrapper.parent)

from hsi_toolbox.algorithms import interpreter  # noqa: E402
from hsi_toolbox.algorithms.setup import creating, fetching  # noqa: E402

creating.qgis_python = fetching.qgis_python = lambda: wrapper
creating.shutil.which = lambda *_, **__: None  # a stock Mac has no other Python

offer_python("0" * 64)
assert "wrong checksum" in refusal()
offer_python(hashlib.sha256(archive.read_bytes()).hexdigest())
python = Path(stand_in.set_up(stand_in.Feedback(), torch="none"))
assert interpreter.environments_folder() / "python" in python.resolve().parents

assert "BASE_PYTHON" in refusal(base_python=str(wrapper))
assert interpreter.find_interpreter()[0] == python
assert not interpreter.spare_folder().exists()
outputs = {"output": str(WORK / "cube.tif"), "labels": str(WORK / "labels.gpkg")}
stand_in.run_step("sample_data", stand_in.Feedback(), size=64, **outputs)
assert (WORK / "cube.tif").exists()
