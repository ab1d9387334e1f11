"""Case files, tables and results on disk."""
