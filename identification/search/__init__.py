"""The search for the optimum, and its covariance. All here takes NumPy's arrays or JAX's."""
