"""Errors whose size is uneven."""
