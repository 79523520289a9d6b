"""Whether the version may ship: the banner and the table of gates."""

from regdiag import words
from regdiag.record.schema import Gate, Record
from regdiag.render.view import values
from regdiag.render.view.grid import MARKS, Cell, Column, Grid, Mark, label
from regdiag.rules import NO_MISSING_PREDICTIONS

GATES_ON_PAGE_ONE = 5


def decision(record: Record) -> tuple[Mark, str]:
    """The banner: the answer to whether this version may ship, and the reason."""
    if not record.gates:
        return _findings(record)
    states = [gate_state(gate) for gate in record.gates]
    total = words.count(len(states), "gate")
    others = {"warn": ("more only warns", "more only warn"), "skipped": ("is skipped", "are skipped")}
    rest = "".join(f" {words.count(states.count(one), *forms)}." for one, forms in others.items() if one in states)
    if not record.passed:
        return Mark("✗ Does not meet the release criteria", "bad"), f"{states.count('fail')} of {total} failed.{rest}"
    if failing := sum(check.verdict == "fail" for check in record.checks.values()):
        rest += f" {words.count(failing, 'check fails', 'checks fail')} without blocking the release."
    return Mark("✓ Meets the release criteria", "good"), f"{states.count('pass')} of {total} passed.{rest}"


def _findings(record: Record) -> tuple[Mark, str]:
    """With no criteria there is no decision, so the banner says what was found."""
    verdicts = [check.verdict for check in record.checks.values() if check.verdict != "not_run"]
    found = [words.count(len(record.hypotheses), "likely cause") + " of error"] if record.hypotheses else []
    nouns = {"fail": "failed check", "warn": "warning"}
    found += [words.count(verdicts.count(verdict), noun) for verdict, noun in nouns.items() if verdict in verdicts]
    nothing = "No cause of error stands out, and no check is flagged" if verdicts else "No check could run"
    return Mark(
        words.listing(found) or nothing, "quiet"
    ), "No release criteria are set, so this is not a verdict on shipping."


def gate_rule(gate: Gate) -> str:
    """As the user wrote it, so that it can be found in their contract."""
    if gate.rule == NO_MISSING_PREDICTIONS:
        return "no missing predictions"
    return gate.rule + (f" in each {label(gate.each, 30)}" if gate.each else "")


def gate_state(gate: Gate) -> str:
    return "skipped" if gate.passed is None else "pass" if gate.passed else "warn" if gate.warn_only else "fail"


def table(record: Record, *, first_page: bool = False) -> Grid:
    listed = list(record.gates)
    if is_cut := first_page and len(listed) > GATES_ON_PAGE_ONE:
        order = "fail", "warn", "skipped", "pass"
        listed = sorted(listed, key=lambda gate: order.index(gate_state(gate)))[:GATES_ON_PAGE_ONE]
    rows: list[list[Cell]] = []
    for gate in listed:
        action = gate.action and f"{'Permits' if gate.passed and record.passed else 'Would permit'}: {gate.action}"
        remark = " ".join(filter(None, [gate.why, action]))

        remark = label(remark, 170 if first_page else 1000)
        rows.append([MARKS[gate_state(gate)], gate_rule(gate), _gate_value(record, gate), remark])
    columns = [Column("Gate", 10), Column("Rule", 30), Column("Found", 20), Column("Remark", 40, "aside")]
    note = f"All {len(record.gates)} gates are listed in the appendix." if is_cut else ""
    return Grid(columns, rows, note).without_empty_columns()


def _gate_value(record: Record, gate: Gate) -> str:
    if gate.check:
        return f"{record.checks[gate.check].label}: {gate.value}".replace("_", " ")
    if gate.value is None or isinstance(gate.value, str) or gate.metric is None:
        return ""
    metric, value, limit = record.metrics[gate.metric], gate.value, gate.limit
    # 3.504 must not read as 3.50 beside a limit of 3.5.
    is_alone = limit in (None, value)
    apart = (n for n in (3, 4, 5) if is_alone or metric.digits(value, n) != metric.digits(limit or 0, n))
    digits = next(apart, 6)
    text = values.with_unit(record, gate.metric, value) if digits == 3 else metric.amount(value, digits)
    text += " at worst" if gate.each else ""
    return f"{text} (limit {metric.digits(limit, digits)})" if gate.relative and limit is not None else text
