"""HTML reports, with their figures as vector files."""
