"""From checked predictions to the facts in a record."""
