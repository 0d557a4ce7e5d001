# What `make demo`, `make test` and `make bench` install into .conda/.
name: hsi-toolbox
channels:
  - conda-forge
dependencies:
  - python=3.12
  - qgis=3.44
  # qgis_process needs libopenblas, and torch predicts faster with it than with MKL on AMD.
  - libopenblas
  - libblas * *openblas
  # Left free, the solver may take an old sqlite whose library overwrites the one that GDAL needs.
  - sqlite>=3.45
  # The engine
  - numpy
  - scipy
  - scikit-learn
  - threadpoolctl
  - rasterio
  - h5py
  - geopandas-base
  - pyogrio
  - pyproj
  - numba
  - matplotlib-base
  - jinja2
  - beautifulsoup4
  - affine
  - shapely
  - tqdm
  - typing_extensions
  - pytorch * cpu*
  - distributed
  # Formats that conda-forge's GDAL loads as plugins
  - libgdal-netcdf
  - libgdal-hdf5
  # The Indian Pines scene
  - tensorly
  # Checks and oracles
  - pytest
  - pytest-xdist
  - hypothesis
  - xarray
  - rioxarray
  - opentsne
  - psutil
  - ruff
  - mypy
  - bandit
  - pip
  - pip:
      - flake8-qgis
      - import-linter
      - spectral
