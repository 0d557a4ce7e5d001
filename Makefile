# Needs only Python 3.10 or later and make. The first target that needs QGIS installs it, with
# everything else in environment.yml, into .conda/.
PYTHON ?= python3
READY := .conda/.ready
RUN := tools/run

.PHONY: demo test test-windows pins lint reproduce quality bench zip wheel reference environment

demo: $(READY)
	$(RUN) python -m tools.demo

test: $(READY)
	OMP_NUM_THREADS=1 $(RUN) pytest -q -n auto --maxprocesses 4 --dist loadfile $(ARGS)

# Needs Debian 12, and root or sudo to install Wine.
test-windows: $(READY)
	.ci/check_windows

# Needs uv. Run .ci/run afterwards.
pins:
	echo "# The versions that hsi:setup installs. \`make pins\` renews them, and .ci/run tests them." >constraints.txt
	echo distributed | uv pip compile --quiet --universal --python-version 3.10 --only-binary :all: \
		--no-annotate --no-header requirements.txt - >>constraints.txt

# Of flake8-qgis, QGS105 wants a global iface, and QGS2 is experimental.
lint: $(READY)
	$(RUN) flake8 --select QGS --ignore QGS105,QGS2 __init__.py algorithms
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) lint-imports --no-cache
	$(RUN) python -m tools.typecheck

reproduce: $(READY)
	$(RUN) python -m benchmarks.reproduce $(ARGS)

quality: $(READY)
	$(RUN) python -m benchmarks.quality $(ARGS)

bench: $(READY)
	$(RUN) python -m benchmarks.speed $(ARGS)

zip:
	$(PYTHON) -m tools.package

wheel:
	$(PYTHON) -m pip wheel --quiet --no-deps --wheel-dir dist .

reference: $(READY)
	$(RUN) python -m tools.catalogue
	QT_QPA_PLATFORM=offscreen $(RUN) python -m tools.reference

environment: $(READY)

$(READY): environment.yml
	$(PYTHON) -m pip install --quiet --upgrade --target .bootstrap py-rattler pyyaml
	PYTHONPATH=.bootstrap $(PYTHON) tools/create_environment.py .conda
	touch $@
