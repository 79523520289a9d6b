"""The one place that decides what a report may show."""
