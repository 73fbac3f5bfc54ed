"""The `heldout` program: finds the command, and turns expected failures into exit codes."""

import importlib
import pkgutil
import sys
import warnings
from typing import Any

import click

from heldout import __version__
from heldout._cli import commands, output
from heldout._util.errors import HeldoutError, HeldoutWarning, ModelError


class _Program(click.Group):
    """The group of commands, which imports a command's file only when it is needed."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        with output.truthful_exit():
            return super().main(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("always", HeldoutWarning)
            warnings.showwarning = output.show_warning
            try:
                return super().invoke(ctx)
            except HeldoutError as error:
                output.print_error(f"error: {error}")
                sys.exit(output.MODEL_FAILED if isinstance(error, ModelError) else output.BAD_INPUT)
            except KeyboardInterrupt:
                output.print_error("interrupted")
                sys.exit(output.INTERRUPTED)


@click.group(cls=_Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="heldout")
def main() -> None:
    """Estimate how well a machine-learning model will do on new data.

    heldout tunes and compares models on a table by nested cross-validation, gives each estimate a
    confidence interval, and checks for data leakage. Start with evaluate, or with score if you
    already have predictions. Each command has its own --help.

    \b
    Example:
      heldout evaluate example:breast-cancer

    The exit code is 0 for success, 1 if a model failed, 2 for bad input, 3 if check or --strict
    found an error, and 4 if a --require is not met.
    """
