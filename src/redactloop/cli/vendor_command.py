"""The commands that hand out the bundled redactor: `vendor`, and the entry for `scrub`."""

from pathlib import Path
from typing import Annotated

import typer

from redactloop.cli.output import say

# `scrub` reads its own options, `--help` too.
UNPARSED = {"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []}


def scrub(context: typer.Context) -> None:
    """Print files or a pipe with their secrets masked."""
    from redactloop.cli.scrub_command import main

    main(context.args)


def vendor(
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="A .py file, or a folder for redact.py.")
    ],
) -> None:
    """Copy the bundled redactor into a project, or update a copy."""
    from redactloop.setup.vendor import vendor

    file, outcome = vendor(path)
    say(f"{file} is up to date" if outcome == "current" else f"{outcome} {file}")
