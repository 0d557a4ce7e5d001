"""HTML reports, their figures, and CSV tables."""
