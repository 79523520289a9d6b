"""The levels that a gate with `each` must hold in."""

from dataclasses import dataclass, field

import numpy as np

from regdiag.data.rows import Category
from regdiag.data.test_set import Edges
from regdiag.inputs import labels
from regdiag.inputs.columns import FEW_NUMBERS, as_labels, is_whole, more_distinct_than, numbers_if_any, segment_parts
from regdiag.inputs.table import Table
from regdiag.settings import Settings
from regdiag.stats.numeric import Ints

# Fractions are measurements if they repeat too little to be judged one by one. Whole numbers may always be codes.
FEWEST_ROWS_A_CODE, ENOUGH_ROWS_A_CODE = 3, 30


@dataclass
class GatedLevels:
    # For each segment, the scored rows' levels in each of its columns, and in their cross.
    parts: dict[str, list[Category]] = field(default_factory=dict)
    levels: dict[str, Category] = field(default_factory=dict)
    unpredicted: dict[str, Ints] = field(default_factory=dict)
    edges: dict[str, tuple[float, ...]] = field(default_factory=dict)


def read_gate_levels(table: Table, scored: Ints, unpredicted: Ints, settings: Settings, edges: Edges) -> GatedLevels:
    """Every value is a level. Only measurements are cut into ranges: at `edges`, where a baseline has set them."""
    found, rows = GatedLevels(), np.append(scored, unpredicted)

    least = min((gate.min_rows for gate in settings.gates if gate.each), default=ENOUGH_ROWS_A_CODE)
    many = max(FEW_NUMBERS, len(rows) // min(max(least, FEWEST_ROWS_A_CODE), ENOUGH_ROWS_A_CODE))

    def column(name: str) -> Category:
        values = None if name in (*settings.entity, settings.horizon) else numbers_if_any(table, name)
        if values is not None:
            values = values[rows]
            if name in edges or (not is_whole(values) and more_distinct_than(values, many)):
                found.edges[name] = edges.get(name) or labels.round_fifths(values)
                return labels.binned(values, found.edges[name])
        return as_labels(table, name, rows)

    for segment in dict.fromkeys(gate.each for gate in settings.gates if gate.each):
        parts = [column(name) for name in segment_parts(table, segment)]
        crossed, first = labels.crossed(parts), np.arange(len(scored))
        found.parts[segment], found.levels[segment] = [part.take(first) for part in parts], crossed.take(first)
        found.unpredicted[segment] = crossed.counts - found.levels[segment].counts
    return found
