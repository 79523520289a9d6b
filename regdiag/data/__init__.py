"""The test set, prepared once, and the forecasts of it."""
