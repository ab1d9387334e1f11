"""Hulls, the panel method, and the database of coefficients that it gives."""
