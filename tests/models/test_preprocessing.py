import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from heldout._models.preprocessing import for_native_categories, layout_of


def test_native_categories_have_the_same_levels_for_any_rows():
    days = pd.to_datetime(["1970-01-02", None, "1970-01-04"])
    train = pd.DataFrame({"a [b]": ["x", "y", None], "n:1": [1, 2, 3], "day": days})
    steps = Pipeline(for_native_categories(layout_of(train)))
    seen = steps.fit_transform(train)
    new = steps.transform(train.assign(**{"a [b]": ["y", "new", None]}))
    assert list(new) == ["x0", "x1", "x2"]
    assert new.x0.dtype == seen.x0.dtype
    assert (seen.x0.tolist(), new.x0.tolist()) == ([2, 3, 0], [3, 1, 0])
    np.testing.assert_array_equal(new.x2, [1, np.nan, 3])
