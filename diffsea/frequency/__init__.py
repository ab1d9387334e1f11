"""Steady motion in the frequency domain, which studies and fits share."""
