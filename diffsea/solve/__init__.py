"""Time-domain solution of a vessel in waves."""
