"""From tables to clean channels in SI."""
