"""Labels and decoded paths as files and tables."""
