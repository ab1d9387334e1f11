"""The three-mode local-wave vessel."""
