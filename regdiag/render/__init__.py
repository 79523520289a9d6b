"""Documents drawn from a record alone, and saving them."""
