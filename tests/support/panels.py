"""Stores that sell day after day."""

import numpy as np
import pandas as pd

import heldout as ho


def sales(stores=4, days=120, seed=0):
    rng = np.random.default_rng(seed)
    day, store = np.divmod(np.arange(days * stores), stores)
    price = rng.normal(size=len(day)).round(3)
    level = rng.uniform(50, 150, stores)[store] + 15 * (day % 7 >= 5)
    return pd.DataFrame(
        {
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"),
            "store_id": [f"s{number}" for number in store],
            "weekend": (day % 7 >= 5) * 1,
            "price": price,
            "sold": (level - 6 * price + rng.normal(0, 3, len(day))).round(2),
        }
    )


def as_data(frame, **roles):
    roles = {"time": frame["date"], "series": "store_id"} | roles
    return ho.Data(frame.drop(columns=["date", "sold"]), frame["sold"], **roles)
