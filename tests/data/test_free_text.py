import numpy as np
import pandas as pd
import pytest

from heldout._data.free_text import is_free_text, is_unspaced
from tests.support.texts import LANGUAGES, notes

ROWS = range(300)
TEXTS = notes(np.arange(300) % 2)
NAMES = [f"{a}{b}" for a in ("Mar", "Jo", "El", "Ro", "An", "Li") for b in ("a", "ek", "ina", "o")]


@pytest.mark.parametrize("language", LANGUAGES)
def test_sentences_in_any_script(language):
    texts = notes(np.arange(40) % 2, language)
    assert is_free_text(pd.Series(texts))
    assert is_unspaced(texts) == (language in ("chinese", "thai"))


@pytest.mark.parametrize(
    "cells",
    [
        [text.upper() for text in TEXTS],
        [" ".join(text.split()[:3]) for text in TEXTS],
        TEXTS[:30] + [None] * 900,
        TEXTS[:30] + ["no comment"] * 900,
        [*TEXTS, 5, 2.5],
        TEXTS * 20,
    ],
)
def test_free_text(cells):
    assert is_free_text(pd.Series(cells))


@pytest.mark.parametrize(
    "cells",
    [
        TEXTS[:20] * 15,
        pd.Categorical(TEXTS),
        [f"{NAMES[i % 24]}, Mrs. {NAMES[i // 24]} {NAMES[i % 7]}" for i in ROWS],
        [f"{'王李张刘陈'[i % 5]}{chr(0x5000 + i)}{chr(0x6000 + i)}" for i in ROWS],
        [f"https://example.org/the/my-bill/商品的详细信息和价格以及评价?id={i}" for i in ROWS],
        [f"{NAMES[i % 24].lower()}.{i}@example.org" for i in ROWS],
        [f"a{i} b{i} c{i} d{i} e{i} f{i}" for i in ROWS],
        [f"4000 {i:04} 1111 2222 33 44" for i in ROWS],
        pd.date_range("2024", periods=300).strftime("%A, %d %B %Y at %H:%M UTC"),
        [text.split() for text in TEXTS],
        [None] * 50,
    ],
)
def test_what_is_not(cells):
    assert not is_free_text(pd.Series(cells))
