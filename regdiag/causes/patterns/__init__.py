"""Patterns in the residual, one to a file. Each proposes corrections, which compete."""
