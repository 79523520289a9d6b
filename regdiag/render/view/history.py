"""The versions of a model side by side."""

from urllib.parse import quote

from regdiag.filenames import file_name
from regdiag.record.schema import Record
from regdiag.render.view import values
from regdiag.render.view.gates import gate_rule, gate_state
from regdiag.render.view.grid import MARKS, Cell, Column, Grid, Mark, label, numeric

NOTES = {
    "†": "Another test set than the version above, so a change may come from the data.",
    "‡": "Saved in another format than the version above, so their test sets cannot be told apart.",
}


def versions(records: list[Record]) -> Grid:
    keys = records[-1].main_metrics
    rows: list[list[Cell]] = []
    notes: dict[str, str] = {}
    for earlier, record in zip([records[0], *records], records, strict=False):
        gates = Mark("– none", "quiet") if record.passed is None else MARKS["pass" if record.passed else "fail"]
        sign = "†" if record.data.test_fingerprint != earlier.data.test_fingerprint else ""
        sign = "‡" if (record.data.pairing is None) != (earlier.data.pairing is None) else sign
        notes |= {sign: f"{sign} {NOTES[sign]}"} if sign else {}
        figures = (values.with_unit(record, key, record.metrics[key].value) for key in keys)
        rows.append([label(record.model.version, 40), f"{record.data.rows:,} {sign}".strip(), *figures, gates])
    scores = (numeric(records[-1].metrics[key].label, 14) for key in keys)
    columns = [Column("Version", 18, "name"), numeric("Rows", 12), *scores]
    return Grid([*columns, Column("Gates", 14, "apart")], rows, " ".join(notes.values()))


def gates(records: list[Record]) -> Grid:
    every = ((label(record.model.version, 40), gate) for record in records for gate in record.gates)
    rows: list[list[Cell]] = [[version, MARKS[gate_state(gate)], gate_rule(gate)] for version, gate in every]
    return Grid([Column("Version", 18, "name"), Column("Gate", 14), Column("Rule", 68)], rows)


def links(record: Record, present: set[str], formats: tuple[str, ...]) -> dict[str, str]:
    names = {extension: file_name(record.model.name, record.model.version, extension) for extension in formats}
    return {extension: "./" + quote(name) for extension, name in names.items() if name in present}
