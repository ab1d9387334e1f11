"""Steady motions in one regular wave of unknown height, fitted by their complex ratios."""
