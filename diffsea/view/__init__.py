"""Plots, and the 3D scene."""
