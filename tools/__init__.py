"""Scripts behind the Makefile. Each runs as `python -m tools.NAME`."""
