"""One palette and one type size for every figure. Layers differ in shape and darkness, so they read in grey."""

from typing import Any

INK, MUTED, RULE, GRID = "#1c2733", "#5a6672", "#aeb7c0", "#e8ecf0"
BLUE, DEEP_BLUE, LIGHT_BLUE = "#3b76af", "#12385f", "#c5d8ea"
ORANGE, RED, GREEN = "#c9560c", "#b3261e", "#1b6e4a"
TYPE_SIZE = 7
PAGE_FONT = b"font-family: Inter, 'Helvetica Neue', Arial, sans-serif"

STYLE: dict[Any, Any] = {
    "font.family": "DejaVu Sans",
    "font.size": TYPE_SIZE,
    "text.color": MUTED,
    "legend.frameon": False,
    "legend.handlelength": 1.4,
    "legend.columnspacing": 1.2,
    "legend.borderpad": 0.1,
    "path.simplify": False,
    "path.snap": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "regdiag",
}
