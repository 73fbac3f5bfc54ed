"""The `heldout` program: finds the command, and turns expected failures into exit codes."""

import importlib
import pkgutil
import sys
import warnings
from typing import Any, NoReturn

import click

from heldout import __version__
from heldout._cli import commands
from heldout._cli.flags import check_repeated_flags
from heldout._cli.output import (
    BAD_INPUT,
    INTERRUPTED,
    MODEL_FAILED,
    complain,
    show_warning,
    truthful_exit,
)
from heldout._util.errors import HeldoutError, HeldoutWarning, ModelError


class _Program(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        with truthful_exit():
            return super().main(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        if command is not None and not ctx.resilient_parsing:
            check_repeated_flags(command, arguments)
        return name, command, arguments

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("always", HeldoutWarning)
            warnings.showwarning = show_warning
            try:
                return super().invoke(ctx)
            except HeldoutError as error:
                _stop(
                    f"error: {error}", MODEL_FAILED if isinstance(error, ModelError) else BAD_INPUT
                )
            except KeyboardInterrupt:
                _stop("interrupted", INTERRUPTED)


def _stop(message: str, code: int) -> NoReturn:
    complain(message)
    sys.exit(code)


@click.group(cls=_Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="heldout")
def main() -> None:
    """Find out how good a model will really be on new data.

    \b
    Example:
      heldout evaluate example:breast-cancer
    """
