"""Every figure that needs all rows, from summaries of batches that merge."""
