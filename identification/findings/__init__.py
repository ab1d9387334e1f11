"""What a fit must warn of or withhold: pure checks, and the registry of their codes."""
