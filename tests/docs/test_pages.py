"""Each check of the manual fails on a planted fault, and passes without it."""

import pytest

from tests.docs import pages

SCREEN = "```console\n$ heldout check example:wine\n```"


def is_current(text, cli):
    return pages.comparable(pages.with_real_output(text, cli)) == pages.comparable(text)


@pytest.mark.parametrize(
    ("quoted", "current"),
    [("AUC 0.9   1.2 s", True), ("AUC 0.8 17 ms", False), ("ROC 0.9 17 ms", False), ("", False)],
)
def test_only_times_may_differ_from_what_python_prints(cli, quoted, current):
    page = f"```python\nprint('AUC 0.9 17 ms')\n```\n\n```output\n{quoted}\n```"
    assert is_current(page, cli) == current


def test_a_stale_screen_is_found(cli):
    page = pages.with_real_output(SCREEN, cli)
    assert is_current(page, cli)
    assert not is_current(page.replace("178", "187"), cli)


def test_a_broken_example_is_found(cli):
    with pytest.raises(AttributeError, match="kfolds"):
        pages.with_real_output("```python\nimport heldout\nheldout.kfolds(3)\n```", cli)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("evaluate", "evalute"),
        ("example:wine", "example:wines"),
        ("--folds", "--cv"),
        ("5", "five"),
        ("linear,tree", "linear,trees"),
        ("auc", "area"),
    ],
)
def test_a_wrong_command_is_found(right, wrong):
    command = "evaluate example:wine --folds 5 --models linear,tree --metric auc"
    assert pages.command_faults(command.split()) == []
    assert len(pages.command_faults(command.replace(right, wrong).split())) == 1


def test_a_wrong_flag_in_the_prose_is_found():
    assert pages.unknown_flags("Pass `--folds 5` or `--cv 5`.") == ["--cv"]


def test_a_name_is_not_documented_by_prose_or_by_a_longer_name():
    text = "We rank and load with `learning_curve(X)`, `Ranking` and `kfold(k)`."
    names = ["rank", "load", "curve", "Rank", "kfold", "Ranking"]
    assert pages.undocumented(names, text) == ["rank", "load", "curve", "Rank"]


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("## A `real` heading\n\n```sh\n# comment\n```\n")
    text = "[a](page.md#a-real-heading) [b](#comment) [c](gone.md) ![d](page.md#other)"
    assert pages.broken_links(text, page) == ["#comment", "gone.md", "page.md#other"]
