"""Response operators, statistics, sensitivities and sweeps."""
