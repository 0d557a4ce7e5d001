"""t-SNE (van der Maaten and Hinton 2008): affinities, forces, descent and placement."""
