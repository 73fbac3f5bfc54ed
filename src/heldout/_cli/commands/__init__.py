"""One file a command, found by its name. Each decorates a function `command` with `@define`."""

import json
import shlex
import sys
from collections.abc import Callable
from typing import Any

import click

from heldout._cli import gate, output
from heldout._cli.options import DATA, Flag, Values
from heldout._util.errors import InputError, warn
from heldout._util.text import join_words

# Given twice, these look like a request for both, and either value alone would answer half of it.
_COULD_MEAN_BOTH = ("--group", "--metric", "--over", "--threshold")
_ABOUT_DATA = (
    "DATA is a table in a file (such as CSV, Excel or Parquet), - for standard input, or one of "
    "example:breast-cancer, example:diabetes, example:wine and example:digits."
)


class Command(click.Command):
    """A command that lists its flags under headings, and ignores no repeated flag in silence."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if DATA in self.params:
            formatter.write_paragraph()
            with formatter.indentation():
                formatter.write_text(_ABOUT_DATA)
        sections: dict[str, list[tuple[str, str]]] = {Flag.heading: []}
        for flag in self.get_params(ctx):
            if isinstance(flag, click.Option) and (row := flag.get_help_record(ctx)):
                sections.setdefault(getattr(flag, "heading", Flag.heading), []).append(row)
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows, col_max=20)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            self._check_repeated_flags(args)
        return super().parse_args(ctx, args)

    def _check_repeated_flags(self, args: list[str]) -> None:
        """Of two values for a flag that takes one, click would keep the last."""
        flags = [flag for flag in self.params if isinstance(flag, Flag)]
        collectors: list[click.Parameter] = [
            flag if flag.is_flag else click.Option([*flag.opts, str(flag.name)], multiple=True)
            for flag in flags
        ]
        probe = click.Command(self.name, params=collectors)
        uses = probe.make_context(self.name, list(args), resilient_parsing=True).params
        for flag in flags:
            given = [] if flag.is_flag or flag.multiple else uses.get(str(flag.name)) or []
            if len(distinct := [repr(value) for value in dict.fromkeys(given)]) > 1:
                text = f"{flag.opts[-1]} takes one value, but was given {join_words(distinct)}."
                if flag.opts[-1] in _COULD_MEAN_BOTH:
                    raise InputError(f"{text} Give it once.")
                # Scripts override a default by giving the flag again.
                warn(f"{text} The last, {given[-1]!r}, is used.")


def define(
    *params: click.Parameter, strict: bool = False
) -> Callable[[Callable[[Values], Any]], Command]:
    """Make a command of a function of the flags' values. Its docstring is the help.

    In a command with --json, the function returns a study's result, which is printed.
    `strict` is for a command that always behaves as if --strict were given.
    """

    def decorate(function: Callable[[Values], Any]) -> Command:
        def run(**given: Any) -> None:
            values = {name: value for name, value in given.items() if value is not None}
            if "json" in given:
                _run_study(function, values, strict=values.pop("strict", strict))
            else:
                function(values)

        name = function.__module__.rpartition(".")[2]
        return Command(name, callback=run, params=list(params), help=function.__doc__)

    return decorate


def _run_study(study: Callable[[Values], Any], values: Values, *, strict: bool) -> None:
    from heldout._cli.start_up import ready_to_fit
    from heldout._results.provenance import COMMAND

    if strict and not values.get("checks", True):
        raise InputError("--strict needs the checks that --no-checks turns off. Use one.")
    as_json, context = values.pop("json", False), click.get_current_context()
    token = COMMAND.set(shlex.join(["heldout", *context.meta["arguments"]]))
    try:
        with output.only_results_on_stdout(), ready_to_fit(values):
            gate.take_requirements(values)
            result = study(values)
    finally:
        COMMAND.reset(token)
    output.emit(json.dumps(result.to_dict(), allow_nan=False) if as_json else output.text(result))
    is_met = gate.tell_outcomes(result, as_json=as_json)
    findings = getattr(result, "findings", ())
    if strict and any(finding.severity == "error" for finding in findings):
        sys.exit(output.ERROR_FOUND)
    if any(finding.code == "model-failed" for finding in findings):
        sys.exit(output.MODEL_FAILED)
    if context.meta.get("save_failed"):
        sys.exit(output.BAD_INPUT)
    if not is_met:
        sys.exit(output.NOT_MET)
