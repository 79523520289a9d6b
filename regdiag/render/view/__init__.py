"""The record as the words and tables that every format shows. Templates lay these out and compute nothing."""
