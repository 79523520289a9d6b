"""Places of up to four conditions in which the errors stand apart."""
