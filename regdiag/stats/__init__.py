"""Standard methods on plain arrays, once each, and with no words."""
