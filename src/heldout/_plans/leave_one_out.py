"""Each row, or each group, as a test set of its own."""

from collections.abc import Sequence
from dataclasses import dataclass

from heldout._data.dataset import Dataset
from heldout._data.rows import Rows
from heldout._data.split import Split
from heldout._plans.plan import Plan
from heldout._plans.stratification import rows_of_parts, unit_codes
from heldout._util.errors import InputError


def leave_one_out() -> Plan:
    """Test each row on a model of all the others. With groups, each group."""
    return LeaveOneOut()


@dataclass(frozen=True)
class LeaveOneOut(Plan):
    """Leave-one-out cross-validation, or leave-one-group-out if there are groups."""

    def _splits(self, data: Dataset, seed: int) -> list[Split]:
        if data.rows.time is not None:
            raise InputError(
                "leave-one-out would train on the future of rows that have a time. Use forward(k)."
            )
        tests = rows_of_parts(unit_codes(data.rows))
        if len(tests) < 2:
            raise InputError("leave-one-out needs at least 2 rows or groups. Add more.")
        return [Split(0, fold, len(data), test) for fold, test in enumerate(tests)]

    def _describe(self, rows: Rows, splits: Sequence[Split]) -> str:
        return f"leave-one-{'' if rows.groups is None else 'group-'}out cross-validation"
