"""The commands of the first stage: find, triage and cases."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from redactloop.cli.options import (
    AgentName,
    BaseUrl,
    Command,
    MaxTokens,
    MaxUsd,
    Model,
    OwnGate,
    command_group,
    current_project,
    given_flags,
    positive,
)
from redactloop.cli.output import complain, has_terminal, say
from redactloop.errors import InputError
from redactloop.text import counted

cases = command_group("Add, check and promote cases.")


def find(
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the findings and look-alikes as a case file."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed tries other shapes.")] = 0,
    shapes: Annotated[
        int, typer.Option(min=2, max=200_000, metavar="N", help="How many to compose and try.")
    ] = 20_000,
    agent: Annotated[
        AgentName | None,
        typer.Option(help="Have a model propose the shapes. [default: builtin, offline]"),
    ] = None,
    command: Command = None,
    model: Model = None,
    base_url: BaseUrl = None,
    max_usd: MaxUsd = None,
    max_tokens: MaxTokens = None,
    rounds: Annotated[
        int, typer.Option(min=1, max=100, metavar="N", help="How often to ask the model.")
    ] = 1,
    max_minutes: Annotated[
        float, typer.Option(metavar="M", callback=positive, help="The time for all rounds.")
    ] = 10,
) -> None:
    """Try invented shapes of secrets on the target, and rank the gaps."""
    from redactloop.cli.find_view import show_found, show_written, watch_find
    from redactloop.gaps.find import check_destination, write_findings
    from redactloop.loop.request import Request, choose_options

    given = given_flags(
        agent,
        command=command,
        model=model,
        base_url=base_url,
        max_usd=max_usd,
        max_tokens=max_tokens,
        max_minutes=max_minutes,
    )
    options = choose_options(None, Request(Path.cwd(), flags=given))
    project, out = current_project(), out and out.expanduser()
    if out:
        check_destination(out, project)
    found = watch_find(project, options, seed, shapes, rounds)
    show_found(found)
    if out:
        show_written(*write_findings(found, out, project, options.agent == "builtin"), out)
    elif found.gaps:
        say("next: redactloop triage")


def triage(
    accept: Annotated[
        list[str] | None,
        typer.Option(metavar="GAP", help="Add its cases to the dev set; `all` is every open gap."),
    ] = None,
    reject: Annotated[
        list[str] | None, typer.Option(metavar="GAP", help="Never show it again; or `all`.")
    ] = None,
    out_of_scope: Annotated[
        list[str] | None, typer.Option(metavar="SCOPE", help="Take it out of the scopes setting.")
    ] = None,
    only_list: Annotated[
        bool, typer.Option("--list", help="Show every gap and its state; change nothing.")
    ] = False,
    gate: OwnGate = None,
) -> None:
    """Decide on the gaps that find reported. Each flag may be repeated."""
    from redactloop.cli.triage_view import ask_about_each, decide, show_states
    from redactloop.gaps.triage import Triage

    has_decisions = bool(accept or reject or out_of_scope)
    if only_list and has_decisions:
        raise InputError("--list changes nothing, so it goes with no decision")
    session = Triage(current_project(), gate)
    if has_decisions:
        decide(session, accept or [], reject or [], out_of_scope or [])
    elif has_terminal() and not only_list:
        ask_about_each(session)
    else:
        show_states(session)
        say("to decide without a terminal: --accept GAP, --reject GAP, --out-of-scope SCOPE")


@cases.command()
def add(
    line: Annotated[
        str | None,
        typer.Argument(help="The text from the report. [default: standard input, or a prompt]"),
    ] = None,
    secret: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="A secret in it; may be repeated. [default: a prompt]"),
    ] = None,
    harmless: Annotated[
        bool, typer.Option("--harmless", help="It holds no secret, and must survive.")
    ] = False,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Text that must survive. [default: nearby words]"),
    ] = None,
    prefix: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="The secret's public start, or ''. [default: a guess]"),
    ] = None,
    case_id: Annotated[str | None, typer.Option("--id", metavar="ID")] = None,
    family: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    scope: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as pii, for personal data.")
    ] = None,
    gate: OwnGate = None,
) -> None:
    """Turn a line from a bug report into a dev case, with a drawn value for its secret."""
    from redactloop.cli.cases_view import show_added
    from redactloop.gaps.reports import LONGEST_LINE, Report, add_report
    from redactloop.matching.prefixes import guessed_prefix

    project = current_project()
    if harmless and secret:
        raise InputError("--harmless and --secret contradict each other")
    if line in (None, "-"):
        if has_terminal():
            line = typer.prompt("The line (for several, use a pipe)")
        else:
            line = sys.stdin.buffer.read(5 * LONGEST_LINE).decode("utf-8-sig", "replace").rstrip()
    if not harmless and not secret:
        if not has_terminal():
            raise InputError("name the secret in the line with --secret, or pass --harmless")
        secret = [typer.prompt("The secret in it", hide_input=True)]
        guess = guessed_prefix(secret[0].strip()) if prefix is None else ""
        if guess and not typer.confirm(f"Is its start, {guess}, a public prefix?", default=None):
            prefix = ""
    secrets = [text.strip() for text in secret or ()]
    report = Report(str(line), secrets, keep or (), prefix, case_id, family, scope)
    show_added(add_report(project, report, gate), project)


@cases.command()
def check(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="[default: the corpus, the dev set, the shapes]"),
    ] = None,
    against: Annotated[
        Path | None,
        typer.Option(metavar="OTHER", help="A repo or a file, whose corpus must be identical."),
    ] = None,
) -> None:
    """Validate case files, and compare the corpus with another repo's."""
    from redactloop.cli.cases_view import show_comparison
    from redactloop.gaps.upkeep import check_files, check_project, compare_corpora, corpus_of

    if against and len(files or ()) > 1:
        raise InputError("--against compares one file")
    for name, count in (check_files(files) if files else check_project(current_project())).items():
        say(f"{name}: {'shapes' if count is None else counted(count, 'case')}, all valid")
    if against:
        own = files[0] if files else corpus_of(current_project())
        show_comparison(comparison := compare_corpora(own, against.expanduser()))
        raise typer.Exit(0 if comparison.is_identical else 1)


@cases.command()
def promote(
    write: Annotated[
        bool, typer.Option("--write", help="Move them from the dev set into the corpus.")
    ] = False,
) -> None:
    """Print the dev cases that now pass, or move them to the corpus, where a test runs them."""
    from redactloop.cases.write import as_json, new_document
    from redactloop.gaps.upkeep import move_to_corpus, passing_dev_cases

    project = current_project()
    passing, scored = passing_dev_cases(project)
    if write:
        settings = project.settings
        if passing:
            move_to_corpus(project, passing)
            say(f"moved {len(passing)} of {scored} dev cases to {settings.corpus}")
            say(f"next: run your tests, and commit {settings.corpus} and {settings.dev}")
        else:
            say(f"none of the {scored} dev cases passes; is the run's branch merged into this one?")
        return
    # As bytes, since it is a file's content, whatever the terminal's encoding is.
    sys.stdout.buffer.write(as_json(new_document("Dev cases that now pass.", passing)).encode())
    sys.stdout.flush()
    if passing and sys.stderr.isatty():
        complain(f"{len(passing)} of {scored} dev cases pass; --write moves them to the corpus")
