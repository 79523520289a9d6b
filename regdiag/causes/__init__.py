"""Root-cause hypotheses. `search` runs the stages, and `kinds` holds one cause to a file."""

from regdiag.causes.search import Causes, find_causes

__all__ = ["Causes", "find_causes"]
