"""The ``numbakern`` command."""

import functools
import warnings
from typing import Any

import click

from numbakern.cli.cache import cache
from numbakern.cli.evaluate import evaluate
from numbakern.cli.gram import gram
from numbakern.cli.model import fit, predict
from numbakern.cli.output import as_flags
from numbakern.cli.search import search


class _Commands(click.Group):
    """Prints users' errors and warnings as one message each, without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        @functools.cache  # each text once
        def show(message: str) -> None:
            click.echo(f"Warning: {as_flags(message)}", err=True)

        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: show(str(message))
            try:
                return super().invoke(ctx)
            except BrokenPipeError:
                raise  # click ends quietly
            except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
                raise click.ClickException(as_flags(str(error) or "out of memory")) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="numbakern")
def main() -> None:
    """Kernel methods on graphs and molecules.

    \b
    Examples:
      numbakern evaluate NCI1.zip --height 4 --lam 1.4 --C 10 --cache gram-cache
      numbakern fit molecules.csv --target active -o model.h5
      numbakern predict model.h5 new.smi
      numbakern gram molecules.smi -o gram.h5
    """


for command in evaluate, fit, predict, search, gram, cache:
    main.add_command(command)
