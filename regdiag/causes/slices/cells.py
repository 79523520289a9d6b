"""The search among cells: every cross of a few columns gives starts, and hill climbing finds each one's exact place."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from regdiag.causes import thresholds
from regdiag.causes.variables import Variable
from regdiag.stats.groups import sums
from regdiag.stats.numeric import Floats, Ints, fraction
from regdiag.stats.summaries import largest

# A variable's position, and its first and last code.
Term = tuple[int, int, int]
Cell = frozenset[Term]


class Terms:
    """Every condition that is tried, and its cost: the logarithm of the number like it."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.variables, sizes = variables, [variable.size for variable in variables]
        starts = np.cumsum([0, *sizes])
        spans = [self._spans(variable) for variable in variables]
        self.variable = np.repeat(np.arange(len(variables)), [len(first) for first, _ in spans])
        self.first, self.last = (np.concatenate(ends) for ends in zip(*spans, strict=True))
        self.start, self.stop = starts[self.variable] + self.first, starts[self.variable] + self.last + 1
        self.costs = np.concatenate([self._cost(one, *span) for one, span in zip(variables, spans, strict=True)])

    def _spans(self, variable: Variable) -> tuple[Ints, Ints]:
        if variable.cuts is None and not variable.is_cycle:
            levels = np.arange(variable.source.of == "missing", variable.size)  # That a number is present says nothing.
            return levels, levels
        top = variable.size - 1 - (variable.cuts is not None)
        first, last = np.triu_indices(top + 1)
        ends = (first == 0).astype(int) + (last == top)
        has_middles = variable.source.of != "number" or len(self.variables) <= thresholds.MOST_WITH_MIDDLES
        return first[kept := (ends == 1) | ((ends == 0) & has_middles)], last[kept]

    def _cost(self, variable: Variable, first: Any, last: Any) -> Any:
        if variable.cuts is None:
            choices = np.where(first == last, variable.size, variable.size**2 / 2)
        else:
            cuts = min(variable.size, thresholds.STEPS_TRIED)
            choices = np.where((first == 0) | (last == variable.size - 2), 2 * cuts, cuts**2)
        return np.log(choices * len(self.variables))

    def cost(self, cell: Cell) -> float:
        each = (float(self._cost(self.variables[at], first, last)) for at, first, last in cell)
        return math.fsum(each) - math.lgamma(len(cell) + 1)

    @cached_property
    def crosses(self) -> list[tuple[tuple[int, Variable], ...]]:
        """Sets of columns to count in full, as far as the budget goes. A number takes part by its two ends."""
        labelled = [(at, one) for at, one in enumerate(self.variables) if one.cuts is None and not one.is_cycle]
        rows, budget, crosses = (
            len(self.variables[0].codes),
            thresholds.CROSSED_ROWS,
            list[tuple[tuple[int, Variable], ...]](),
        )
        for depth in range(2, thresholds.MOST_CONDITIONS + 1):
            if (budget := budget - rows * math.comb(len(labelled), depth)) >= 0:
                crosses += combinations(labelled, depth)
        if rows * math.comb(len(self.variables), 2) <= thresholds.PAIRED_ROWS:
            ends = enumerate(one.coarse(np.array(thresholds.END_SHARES)) for one in self.variables)
            crosses += (
                pair for pair in combinations(ends, 2) if any(one.cuts is not None or one.is_cycle for _, one in pair)
            )
        return [cross for cross in crosses if math.prod(one.size for _, one in cross) <= 2 * rows]


@dataclass
class Cells:
    terms: Terms
    # Each row's error over the local spread, with its tails pulled in.
    score: Floats
    fewest: int
    # The smallest mean score that matters.
    least: float
    is_one_sided: bool
    _rows: dict[Cell, Ints] = field(default_factory=dict)
    _narrowed: dict[Cell, Cell] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._rows[frozenset()], self._mean = np.arange(len(self.score)), float(self.score.mean())

    def evidence(self, rows: Any, total: Any, part: float = 1.0) -> Any:
        """Half the square of a z statistic, against zero or all rows, whichever is nearer."""
        beyond = total - rows * max(self._mean, 0)
        beyond = beyond if self.is_one_sided else np.maximum(beyond, rows * min(self._mean, 0) - total)
        counts = (rows >= self.fewest) & (rows <= thresholds.LARGEST_PLACE * len(self.score))
        return (counts & (beyond >= part * self.least * rows)) * beyond**2 / 2 / np.maximum(rows, 1)

    def evidence_in(self, rows: Ints) -> float:
        return float(self.evidence(len(rows), self.score[rows].sum()))

    def rows(self, cell: Cell) -> Ints:
        if cell not in self._rows:
            at, first, last = term = max(cell)
            codes = self.terms.variables[at].codes[wider := self.rows(cell - {term})]
            self._rows[cell] = wider[(first <= codes) & (codes <= last)]
        return self._rows[cell]

    def merit(self, cell: Cell) -> float:
        return self.evidence_in(self.rows(cell)) - self.terms.cost(cell) if cell else -math.inf

    def variance_around(self, cell: Cell) -> float:
        """The greatest among rows that differ from it in one condition. Its own also grows with a percentage."""
        inside = self.rows(cell)
        around = (np.setdiff1d(self.rows(cell - {term}), inside, assume_unique=True) for term in cell)
        own, others = self.score[inside].var(), [self.score[rows].var() for rows in around if len(rows)]
        return float(max(min(own, max(others, default=own)), np.sqrt(own), 1))

    def single_starts(self) -> list[Cell]:
        """The most promising single conditions, best first: each level, and one range of each number."""
        merits, terms, found = self._merits(frozenset()), self.terms, dict[object, Cell]()
        for at in np.argsort(-merits, kind="stable")[: np.count_nonzero(merits > -thresholds.HOPELESS)]:
            variable, first, _ = term = self._term(at)
            is_level = terms.variables[variable].cuts is None and not terms.variables[variable].is_cycle
            found.setdefault((variable, first if is_level else first == 0), frozenset([term]))
        return list(found.values())

    def crossed_starts(self) -> list[Cell]:
        terms, found = self.terms, dict[Cell, float]()
        for cross in terms.crosses:
            codes, shape = cross[0][1].codes, [one.size for _, one in cross]
            for _, one in cross[1:]:
                codes = codes * one.size + one.codes
            evidence = self.evidence(sums(codes), sums(codes, self.score), thresholds.DILUTED)
            evidence -= sum(math.log(size * len(terms.variables)) for size in shape) - math.lgamma(len(shape) + 1)
            for at in largest(evidence, thresholds.STARTS_A_CROSS):
                cell = [
                    self._fine(*one, int(code)) for one, code in zip(cross, np.unravel_index(at, shape), strict=True)
                ]
                if evidence[at] > -thresholds.HOPELESS and None not in cell:
                    found[frozenset(filter(None, cell))] = evidence[at]
        return sorted(found, key=lambda cell: -found[cell])

    def _fine(self, at: int, coarse: Variable, code: int) -> Term | None:
        cuts = self.terms.variables[at].cuts
        if cuts is None or coarse.cuts is None:
            return None if coarse.source.of == "missing" and not code else (at, code, code)
        edges = [0, *(np.searchsorted(cuts, coarse.cuts) + 1).tolist(), len(cuts) + 1]
        return (at, edges[code], edges[code + 1] - 1) if len(edges) > max(code + 1, 2) else None

    def climbed(self, cell: Cell) -> Cell:
        """Add, drop or replace one condition for as long as that helps."""
        while True:
            wider = [cell - {term} for term in sorted(cell)]
            bases = [*wider, cell] if len(cell) < thresholds.MOST_CONDITIONS else wider
            if (best := max([cell, *wider, *map(self._best_within, bases)], key=self.merit)) == cell:
                return self._pruned(cell)
            cell = best

    def _pruned(self, cell: Cell) -> Cell:
        """Without conditions that only leave out rows which are off as well. Those win by luck, in a noisy place."""
        inside = self.score[self.rows(cell)]
        for wider in (cell - {term} for term in sorted(cell) if len(cell) > 1):
            around = self.score[self.rows(wider)]
            others = fraction(around.sum() - inside.sum(), len(around) - len(inside))
            if others * np.sign(inside.sum()) > thresholds.ALSO_OFF * abs(inside.mean()):
                return self._pruned(wider)
        return cell

    def _best_within(self, cell: Cell) -> Cell:
        if cell not in self._narrowed:
            merits = self._merits(cell)
            self._narrowed[cell] = cell | {self._term(int(merits.argmax()))} if np.isfinite(merits).any() else cell
        return self._narrowed[cell]

    def _merits(self, cell: Cell) -> Floats:
        """Of each further condition."""
        terms, rows = self.terms, self.rows(cell)
        score, counts, totals = self.score[rows], [np.zeros(1)], [np.zeros(1)]
        for variable in terms.variables:
            codes = variable.codes.take(rows) if cell else variable.codes
            counts.append(sums(codes, None, variable.size))
            totals.append(sums(codes, score, variable.size))
        running = (np.cumsum(np.concatenate(parts)) for parts in (counts, totals))
        count, total = (one[terms.stop] - one[terms.start] for one in running)
        evidence = self.evidence(count, total, 1.0 if cell else thresholds.DILUTED)
        is_free = (evidence > 0) & ~np.isin(terms.variable, [at for at, _, _ in cell])
        return np.where(is_free, evidence - terms.costs, -np.inf)

    def _term(self, at: int) -> Term:
        return int(self.terms.variable[at]), int(self.terms.first[at]), int(self.terms.last[at])
