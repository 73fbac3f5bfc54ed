"""Flags explain themselves, and reach the studies."""

import inspect
import re
from numbers import Real

import click
import pytest

import heldout as ho
from heldout._cli.main import main
from heldout._cli.options import Flag, shared
from heldout._inference.methods import METHODS
from heldout.metrics._registry import measures_for

CONTEXT = click.Context(main)
NAMES = main.list_commands(CONTEXT)


def flags_of(name):
    return [p for p in main.get_command(CONTEXT, name).params if isinstance(p, click.Option)]


@pytest.mark.parametrize("name", NAMES)
def test_every_flag_has_help_in_whole_sentences(name):
    for flag in flags_of(name):
        sentence = re.split(r"\.(?: |$)", flag.help)[0]
        assert re.fullmatch(r"[A-Z].*\.", flag.help), flag.opts
        assert len(sentence.split()) >= 3, flag.opts
        assert sentence.split()[0] not in ("Of", "In", "As", "By", "Default:"), flag.opts


@pytest.mark.parametrize("name", NAMES)
def test_help_lists_each_flag_once_within_80_columns(cli, name):
    text = cli(name, "--help").out
    listed = re.findall(r"^  (?:-\w, )?(--[\w-]+)", text.partition("\nOptions:\n")[2], re.MULTILINE)
    assert sorted(listed) == sorted(["--help", *(flag.opts[-1] for flag in flags_of(name))])
    assert max(map(len, text.splitlines())) <= 80


def test_the_programs_help_says_what_it_is_and_cuts_no_summary_short(cli):
    text = " ".join(cli("--help").out.split())
    assert "nested cross-validation" in text
    assert "confidence interval" in text
    assert "..." not in text.partition("Commands:")[2]


def test_help_names_every_metric_and_interval_method():
    metric, interval = (re.findall(r"[\w-]+", f.help) for f in shared("--metric", "--interval"))
    for task in ("binary", "multiclass", "regression"):
        assert set(measures_for(task)) <= set(metric)
    assert {"ece", "top_5_accuracy", "wape", "mape", "rmsle", "mase", "pinball_0"} <= set(metric)
    assert set(METHODS) - {"default"} <= set(interval)


@pytest.mark.parametrize(
    ("name", "study"),
    [("simulate", ho.simulate), ("permute", ho.permutation_test), ("curve", ho.learning_curve)],
)
def test_a_flags_default_is_the_studys(name, study):
    arguments = inspect.signature(study).parameters
    defaults = {f.name: f.default for f in flags_of(name) if isinstance(f.default, str | Real)}
    # The command line alone uses every core by default.
    shared_names = {n for n in defaults if defaults[n] is not False} - {"n_jobs"}
    assert len(shared_names) >= 3
    assert {n: arguments[n].default for n in shared_names} == {n: defaults[n] for n in shared_names}


def test_a_new_flag_reaches_the_study_without_further_code(cli, monkeypatch):
    def study(**arguments):
        raise ho.InputError(f"got {arguments['patience']!r} and {arguments['shortcuts']}")

    command = main.get_command(CONTEXT, "evaluate")
    flag = Flag("--patience", "N", "Wait N rounds.", type=int)
    monkeypatch.setattr(command, "params", [*command.params, flag])
    monkeypatch.setattr(ho, "evaluate", study)
    done = cli("evaluate", "example:wine", "--patience", 7, "--no-shortcuts")
    assert "got 7 and False" in done.err
