"""Fitted models: their predictions beside the actuals, or a refusal with the way out."""
