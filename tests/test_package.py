import subprocess
import zipfile

from tools import package


def test_the_zip_meets_the_rules_of_the_plugin_repository(tmp_path):
    path = package.build(tmp_path)
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        archive.extractall()
    assert path.stat().st_size < 25e6
    assert {"hsi_toolbox/LICENSE", "hsi_toolbox/icon.svg", "hsi_toolbox/metadata.txt"} <= set(names)
    assert not [
        name for name in names if "__pycache__" in name or "/tests/" in name or "/." in name
    ]
    bandit = subprocess.run(["bandit", "-q", "-r", "hsi_toolbox"], capture_output=True, text=True)
    assert bandit.returncode == 0, bandit.stdout
