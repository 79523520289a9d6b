"""The columns of the segments that a gate with `each` must hold in."""

from functools import cache, partial

from regdiag.data.resolved import Resolved
from regdiag.data.test_set import GateColumn
from regdiag.inputs.columns import as_labels, numbers_if_any, segment_parts
from regdiag.inputs.table import Table
from regdiag.stats.numeric import Ints


def read_gate_columns(table: Table, rows: Ints, settings: Resolved) -> dict[str, dict[str, GateColumn]]:

    def column(name: str) -> GateColumn:
        values = None if name in (*settings.entity, settings.horizon) else numbers_if_any(table, name)
        return GateColumn(cache(partial(as_labels, table, name, rows)), None if values is None else values[rows])

    segments = dict.fromkeys(gate.each for gate in settings.gates if gate.each)
    return {segment: {name: column(name) for name in segment_parts(table, segment)} for segment in segments}
