"""t-SNE (van der Maaten and Hinton 2008): affinities, forces, the descent, and placing new pixels."""
