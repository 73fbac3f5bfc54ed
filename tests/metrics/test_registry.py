import re

import pytest

from heldout._util.errors import InputError
from heldout.metrics._registry import _BUILT_IN, _ON_REQUEST, _UNRESERVED, find_measure


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
@pytest.mark.parametrize("typed", ["zzz", "acuracy", "rmsee"])
def test_an_unknown_metric_lists_every_metric_of_the_task(task, typed):
    with pytest.raises(InputError, match=f"unknown metric '{typed}'") as raised:
        find_measure(typed, task)
    listed = re.findall(r"'([\w.]+)'", str(raised.value).partition(f"{task} task are")[2])
    known = (*_BUILT_IN[task], *_ON_REQUEST[task], *_UNRESERVED[task])
    numbered = {"multiclass": ["top_5_accuracy"], "regression": ["pinball_0.9"]}.get(task, [])
    assert listed == [measure.name for measure in known] + numbered
    assert [find_measure(name, task).name for name in numbered] == numbered


def test_a_metric_of_another_task_lists_them_too():
    with pytest.raises(InputError, match=r"does not apply.*'rmse'.*'explained_variance'"):
        find_measure("auc", "regression")
