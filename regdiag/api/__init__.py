"""The Python interface. It joins inputs, review and rendering, and does none of their work."""
