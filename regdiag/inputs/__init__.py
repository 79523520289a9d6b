"""Files, frames and fitted models become one checked table of predictions."""
