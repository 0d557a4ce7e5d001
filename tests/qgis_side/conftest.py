import pytest

from tools.headless import QgisProcess, start_qgis


@pytest.fixture(scope="session")
def qgis_process(tmp_path_factory):
    return QgisProcess(tmp_path_factory.mktemp("qgis_process"))


@pytest.fixture(scope="session")
def qgis(tmp_path_factory):
    """QGIS in this process, for what only the desktop can hand to an algorithm."""
    application = start_qgis(tmp_path_factory.mktemp("qgis"))
    start_qgis.kept = application  # taking QGIS down before the process ends can crash it
    return application


@pytest.fixture
def run(qgis):
    import processing
    from qgis.core import QgsProject

    def run(algorithm, feedback=None, load=False, **values):
        values = {name: str(v) if hasattr(v, "is_file") else v for name, v in values.items()}
        return (processing.runAndLoadResults if load else processing.run)(
            algorithm, values, feedback=feedback
        )

    yield run
    QgsProject.instance().clear()
