"""Larger models that might change the answer. `kinds` has one a file."""
