"""What every folder shares: errors, limits, conventions, parameters and JAX plumbing."""
