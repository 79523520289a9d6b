"""Judging a release: against its baseline, its gates and its history."""
