"""How a step declares itself, once, for Python, its docstring and the QGIS dialog."""
