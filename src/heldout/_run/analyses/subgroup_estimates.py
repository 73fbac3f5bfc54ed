"""A run's estimates as if only some of the rows had been tested."""

from dataclasses import replace

import numpy as np

from heldout._data.outputs import Outputs
from heldout._inference.design import Design
from heldout._inference.estimating import DEFAULT
from heldout._inference.values import on_one_scale
from heldout._run.estimates import RunEstimates
from heldout._run.record import BASELINE, Record
from heldout._util.types import Array
from heldout.metrics._measure import Measure
from heldout.metrics._ranking import AVERAGE_PRECISION
from heldout.metrics._sample import Sample
from heldout.stats import Estimate

_ONE_GROUP = "the interval is for new rows of that group, not for other groups"


class SubgroupEstimates(RunEstimates):
    """The estimates on one subgroup's rows.

    A fold holds too few of them for an AUC of its own, so the folds are pooled, except where the
    classes drift in time, which pooling would count as skill.
    """

    def __init__(self, whole: RunEstimates, member: Array) -> None:
        self._whole, self._observed = whole, np.flatnonzero(member[whole.record.design.row])
        super().__init__(_within(whole.record, member))

    def sample_for(self, name: str, measure: Measure) -> Sample:
        if name != BASELINE and not measure.of_ranks:
            return self.sample(name)
        if not measure.of_ranks:
            return self._whole.sample_for(name, measure).take(self._observed)
        # Like average precision, these need the scores of all the folds on one scale.
        whole = self._whole.sample_for(name, AVERAGE_PRECISION)
        return on_one_scale(whole, self._whole.record.design).take(self._observed)

    def estimate(self, name: str, measure: Measure, interval: str | None = None) -> Estimate:
        found = super().estimate(name, measure, interval)
        alone = self.record.design.rows.groups is not self._whole.record.design.rows.groups
        return replace(found, reason=_ONE_GROUP) if alone and found.low is not None else found


def _within(record: Record, member: Array) -> Record:
    design, rows, in_sample = record.design, record.design.rows, record.in_sample_design
    kept = np.array([member[split.test].any() for split in design.splits])
    if rows.groups is not None and not np.ptp(rows.groups.codes[design.row[member[design.row]]]):
        # One group has no variance between groups, so its rows are the units.
        rows = replace(rows, groups=None)

    def part(whole: Design) -> Design:
        splits = (split for split, keep in zip(whole.splits, kept, strict=True) if keep)
        own = [replace(split, test=split.test[member[split.test]]) for split in splits]
        return Design(rows, own, whole.fixed, pooled=not design.drifts, part_of=whole)

    def taken(outputs: Outputs | None, whole: Design | None) -> Outputs | None:
        if outputs is None or whole is None:
            return None
        observed = np.flatnonzero(member[whole.row] & kept[whole.fold])
        return outputs.take(observed) if len(observed) else None

    results = {
        name: replace(
            result,
            outputs=taken(result.outputs, design),
            fits=tuple(fit for fit, keep in zip(result.fits, kept, strict=False) if keep),
            in_sample_outputs=taken(result.in_sample_outputs, in_sample),
            final=(final := result.final)
            and replace(final, in_sample_outputs=taken(final.in_sample_outputs, in_sample)),
        )
        for name, result in record.results.items()
    }
    return replace(
        record,
        design=part(design),
        results=results,
        in_sample_design=in_sample and part(in_sample),
        # Further fits, and the methods that rest on them, describe all the rows.
        interval=DEFAULT if record.fitted_here else record.interval,
        extra_design=None,
        extra_choices=(),
        choices=tuple(name for name, keep in zip(record.choices, kept, strict=False) if keep),
    )
