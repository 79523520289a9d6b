"""Broken pipelines, one to a file. Each leaves the errors that it does not explain."""
