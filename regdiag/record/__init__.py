"""The record: its schema and its JSON."""
