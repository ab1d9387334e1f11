"""The seam of a vessel, its equations, and the two kinds."""
