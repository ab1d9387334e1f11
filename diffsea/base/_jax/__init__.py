"""JAX plumbing: traced values, small matrices, interpolation and the cache of traces."""
