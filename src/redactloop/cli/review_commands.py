"""The commands of the second stage: gate and review."""

from pathlib import Path
from typing import Annotated

import typer

from redactloop.cli.options import Base, OwnGate, Timeout, command_group, current_project
from redactloop.cli.output import has_terminal, say
from redactloop.errors import InputError

gate = command_group("Make a hidden set of cases, or retire cases from it.")


@gate.command()
def new(
    path: Annotated[
        Path | None,
        typer.Argument(help="A file outside the repo. [default: in your data folder]"),
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite the file.")] = False,
) -> None:
    """Write a gate from a private seed and from shapes that find holds back."""
    from redactloop.gate.make import new_gate

    made = new_gate(current_project(), path, replace)
    say(f"gate: {made.path}")
    say(f"gate use: {made.wear.describe()}")
    if made.variants:
        say(f"{made.variants} of its cases are unseen variants of reported ones")
    say("review, triage and cases add now find it without --gate; keep it from every agent")


@gate.command()
def reveal(
    tag: Annotated[
        str | None, typer.Argument(help="[default: the branch checked out, or the latest]")
    ] = None,
    gate: OwnGate = None,
    base: Base = None,
) -> None:
    """Show the gate's cases that a branch newly fails, and move them to the dev set."""
    from redactloop.cli.review_view import show_revealed
    from redactloop.gate import reveal as revealing
    from redactloop.review.branch import open_branch

    if not has_terminal():
        raise InputError("gate reveal is for a person, and needs a terminal")
    with open_branch(Path.cwd(), tag, base) as branch:
        change = branch.on_gate(branch.gate(gate))
    show_revealed(branch.folder.branch, revealing.reveal(change, current_project()))


def review(
    tag: Annotated[str, typer.Argument(help="Of the branch autoresearch/redact-TAG.")],
    gate: OwnGate = None,
    open_pr: Annotated[
        bool, typer.Option("--open-pr", help="Push the branch and call gh pr create.")
    ] = False,
    base: Base = None,
    suite: Annotated[
        str | None,
        typer.Option(metavar="CMD", help="The full test suite. [default: the base's setting]"),
    ] = None,
    samples: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Output to replay. [default: the base's setting]"),
    ] = None,
    timeout: Timeout = None,
    accept_replay: Annotated[
        str | None,
        typer.Option(
            metavar="DIGEST", help="You have read the lines that this replay newly shows."
        ),
    ] = None,
) -> None:
    """Judge a branch against its base and the gate, and write its pull request."""
    from redactloop.cli.review_view import open_pull_request, watch_review
    from redactloop.review.review import Options

    samples = samples and samples.expanduser().absolute()
    options = Options(gate, base, timeout, suite, samples, accept_replay)
    result, saved = watch_review(Path.cwd(), tag, options)
    if open_pr:
        open_pull_request(result, saved, base)
    raise typer.Exit(0 if result.verdict[0] == "confirmed" else 1)
