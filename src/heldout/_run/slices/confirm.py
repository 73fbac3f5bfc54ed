"""Tests of candidate rules on rows that the search never saw."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from heldout._inference.design import TOLERANCE, Design
from heldout._inference.point_estimate import StudentT
from heldout._run.analyses.slices import Slice
from heldout._run.row_features import RowFeatures
from heldout._run.slices.halves import Halves
from heldout._run.slices.loss import RowLoss
from heldout._run.slices.rules import Rule, are_alike, selected
from heldout._run.slices.search import MAX_SHARE, MIN_SLICE_ROWS
from heldout._util.types import Array
from heldout.stats import holm

# A slice that lies in fewer groups or blocks of time than this says nothing about new ones.
_MIN_SLICE_UNITS = 2.5
# The p-value below which a second condition, or a further slice, adds something.
_ADDS_P = 0.05


class Confirmation:
    """The confirming half. A set of its observations is given as whether each is in it."""

    def __init__(
        self, halves: Halves, features: RowFeatures, loss: RowLoss, capped: Array, level: float
    ) -> None:
        self._halves, self._loss, self._level = halves, loss, level
        self._design, self._capped = halves.part(halves.confirm), capped[halves.confirm]
        # Positions among the features: of the confirming observations, and of every row.
        self._lines, self._all = features.lines(self._design.row), np.arange(len(features.rows))

    def slices(self, candidates: Sequence[Rule]) -> list[Slice]:
        """Those that hold, strongest first. A rule may give way to one of its own conditions."""
        family = dict.fromkeys(
            rule for one in candidates for rule in (one, *_single_conditions(one))
        )
        members = {rule: selected(rule, self._lines) for rule in family}
        tests = {rule: self._test(member, ~member) for rule, member in members.items()}
        tested = {
            rule: test for rule, test in tests.items() if test and self._is_slice(members[rule])
        }
        adjusted = holm([self._p_value(test) for test in tested.values()]).tolist()
        holding = {
            rule: p
            for rule, p in zip(tested, adjusted, strict=True)
            if p < 1 - self._level and self._is_clearly_worse(members[rule], ~members[rule])
        }
        simplest = (self._simplest(rule, members, holding) for rule in candidates)
        rules = [rule for rule in dict.fromkeys(simplest) if rule in holding]
        rules.sort(key=lambda rule: (holding[rule], -tested[rule].centre / tested[rule].error))
        return [self._slice(r, members[r], holding[r]) for r in self._distinct(rules, members)]

    def _is_slice(self, member: Array) -> bool:
        """One condition of a rule may hold for nearly all rows. Chance moves a share a little."""
        return bool(np.average(member, weights=self._design.weight) <= math.sqrt(MAX_SHARE))

    def _simplest(self, rule: Rule, members: dict[Rule, Array], holding: dict[Rule, float]) -> Rule:
        inside = members[rule]
        enough = [
            single
            for single in _single_conditions(rule)
            if single in holding and not self._adds(inside, members[single] & ~inside)
        ]
        return min(enough, key=holding.__getitem__, default=rule)

    def _distinct(self, rules: Sequence[Rule], members: dict[Rule, Array]) -> Iterator[Rule]:
        """Those that are also worse on the rows that no stronger slice holds."""
        kept: list[Array] = []
        for rule in rules:
            member, everywhere = members[rule], selected(rule, self._all)
            if not kept:
                free = np.ones(len(member), dtype=bool)
            elif any(are_alike(everywhere, other) for other in kept) or not self._adds(
                member & free, ~member & free
            ):
                continue
            kept.append(everywhere)
            free &= ~member
            yield rule

    def _adds(self, inside: Array, outside: Array) -> bool:
        test = self._test(inside, outside)
        significant = test is not None and self._p_value(test) < _ADDS_P
        return significant and self._is_clearly_worse(inside, outside)

    def _is_clearly_worse(self, inside: Array, outside: Array) -> bool:
        confirm = self._halves.confirm
        return self._loss.is_clearly_worse(confirm[inside], confirm[outside])

    def _p_value(self, test: StudentT) -> float:
        """Two-sided, like every other test, though only a worse slice counts."""
        p = test.test(self._level, "t").p_value
        return p if p is not None and test.centre > 0 else 1.0

    def _test(self, inside: Array, outside: Array) -> StudentT | None:
        """Whether two mean losses differ, or None if either rests on too little."""
        design, loss, weight = self._design, self._capped, self._design.weight
        sizes = [design.size(side) for side in (inside, outside)]
        if min(sizes) < MIN_SLICE_ROWS * (1 - TOLERANCE):
            return None
        ways = [design, *(design.crossed or ())[:1]]
        units = min(way.unit_count(side) for way in ways for side in (inside, outside))
        if units < _MIN_SLICE_UNITS:
            return None
        means = [float(np.average(loss, weights=weight * side)) for side in (inside, outside)]
        both = weight * (inside | outside)
        mean = np.average(loss, weights=both)
        centre, scales = means[0] - means[1], [1.0, 1.0, 1.0]
        if design.clustered and not self._loss.is_signed and min(means) > 0:
            # A hard group or period multiplies the losses of both sides, which a ratio cancels.
            centre, scales = math.log(means[0] / means[1]), [*means, mean]
        influence = _influence(design, (loss - means[0]) / scales[0], inside)
        influence -= _influence(design, (loss - means[1]) / scales[1], outside)
        # A few rows may be alike by chance, so they are taken to vary as much as all the rows do.
        spread = np.average(((loss - mean) / scales[2]) ** 2, weights=both)
        variance = max(design.variance(influence), spread * sum(1 / size for size in sizes))
        error = math.sqrt(design.variance_inflation * variance)
        df = min(design.degrees_of_freedom, units - 1)
        return StudentT(centre, error, df) if error else None

    def _slice(self, rule: Rule, member: Array, p_adjusted: float) -> Slice:
        loss, inside = self._loss, self._halves.confirm[member]
        return Slice(
            " and ".join(map(str, rule)),
            tuple(condition.column.name for condition in rule),
            int(np.count_nonzero(selected(rule, self._all))),
            loss.name,
            loss.value(inside),
            *loss.interval(inside, self._capped[member], self._halves.part(inside), self._level),
            loss.value(self._halves.confirm[~member]),
            p_adjusted,
        )


def _single_conditions(rule: Rule) -> list[Rule]:
    return [(condition,) for condition in rule] if len(rule) > 1 else []


def _influence(design: Design, residual: Array, side: Array) -> Array:
    """On the mean of one side. A large unit draws that towards itself, which is undone."""
    weight = design.weight * side
    leverage = (np.bincount(design.unit, weight) / weight.sum())[design.unit]
    return np.asarray(side * residual / (1 - leverage) * (design.weight.sum() / weight.sum()))
