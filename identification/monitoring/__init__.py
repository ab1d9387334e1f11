"""GM against time: a spectral fit in each window of a long log."""
