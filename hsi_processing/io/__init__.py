"""Files: cubes and their blocks, labels, class maps and models."""
