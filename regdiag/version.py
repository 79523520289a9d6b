"""The release, stamped into every record."""

VERSION = "0.2.0"
