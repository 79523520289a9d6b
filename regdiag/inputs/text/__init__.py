"""The code for untidy text. It yields typed Arrow columns, and a typed column never enters it."""
