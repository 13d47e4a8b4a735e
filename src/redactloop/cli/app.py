"""The commands. Each imports what it needs when it runs, so that --help stays quick."""

import gc
import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from redactloop.cli import (
    env_commands,
    explain_command,
    gap_commands,
    review_commands,
    setup_commands,
    vendor_command,
)
from redactloop.cli.eval_command import evaluate
from redactloop.cli.options import (
    AgentName,
    BaseUrl,
    Command,
    Gate,
    MaxTokens,
    MaxUsd,
    Model,
    Timeout,
    command_group,
    given_flags,
    positive,
)
from redactloop.cli.output import complain, say
from redactloop.errors import CandidateError, RedactloopError
from redactloop.interrupts import Interrupted, raise_on_signals

app = command_group(
    "Hardens the function with which a project hides secrets in logs and tool output."
)
app.command()(setup_commands.init)
app.command("eval")(evaluate)
app.command()(explain_command.explain)
app.command()(gap_commands.find)
app.command()(gap_commands.triage)
app.add_typer(gap_commands.cases, name="cases")
app.add_typer(review_commands.gate, name="gate")


@app.command()
def run(
    tag: Annotated[
        str | None,
        typer.Option(help="Names the branch autoresearch/redact-TAG. [default: the date]"),
    ] = None,
    agent: Annotated[
        AgentName | None, typer.Option(help="Who proposes changes. [default: builtin]")
    ] = None,
    command: Command = None,
    model: Model = None,
    base_url: BaseUrl = None,
    max_usd: MaxUsd = None,
    max_tokens: MaxTokens = None,
    max_iterations: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Stop after N proposals. [default: 20]")
    ] = None,
    max_minutes: Annotated[
        float | None,
        typer.Option(
            metavar="M",
            callback=positive,
            help="Stop after M minutes, even in mid-turn. [default: 30]",
        ),
    ] = None,
    max_lines: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="The most lines that the builtin agent adds. [default: 100]"
        ),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(
            min=1, max=32, metavar="N", help="Have N proposals under way at once. [default: 1]"
        ),
    ] = None,
    repairs: Annotated[
        int | None,
        typer.Option(
            min=0, metavar="N", help="Give a refused draft that gained N more turns. [default: 3]"
        ),
    ] = None,
    patience: Annotated[
        int | None,
        typer.Option(
            min=0, metavar="N", help="Stop after N fruitless iterations; 0 never does. [default: 8]"
        ),
    ] = None,
    timeout: Timeout = None,
    gate: Gate = None,
    resume: Annotated[
        bool,
        typer.Option("--resume", help="Carry on a run; a higher cap or new cases reopen one."),
    ] = False,
) -> None:
    """Let an agent improve the target, on a branch of its own."""
    from redactloop.cli.run_view import show_summary, watch_run
    from redactloop.loop.request import Request

    given = given_flags(
        agent,
        command=command,
        model=model,
        base_url=base_url,
        max_usd=max_usd,
        max_tokens=max_tokens,
        max_iterations=max_iterations,
        max_minutes=max_minutes,
        max_lines=max_lines,
        jobs=jobs,
        repairs=repairs,
        patience=patience,
        timeout=timeout,
        gate=gate and str(gate.expanduser().absolute()),
    )
    show_summary(watch_run(Request(Path.cwd(), tag, resume, given)))


@app.command()
def status(
    tag: Annotated[str | None, typer.Argument(help="Show this run's ledger.")] = None,
    diff: Annotated[
        int | None, typer.Option(metavar="N", help="Show what iteration N of that run proposed.")
    ] = None,
    iteration: Annotated[
        int | None, typer.Option(metavar="N", help="Show iteration N's prompt, reply and diff.")
    ] = None,
) -> None:
    """Show past runs and their ledgers."""
    from redactloop.cli.status_view import show_iteration, show_run, show_runs
    from redactloop.config import find_project
    from redactloop.repo.git import Repo

    folder = find_project(Path.cwd(), Repo.require(Path.cwd()).root).folder
    number = diff if iteration is None else iteration
    if tag is None and number is None:
        show_runs(folder)
    elif tag is None:
        raise typer.BadParameter("--diff and --iteration need a TAG")
    elif number is None:
        show_run(folder, tag)
    else:
        show_iteration(folder, tag, number, with_dialogue=iteration is not None)


app.command()(review_commands.review)
app.command()(setup_commands.demo)
app.command(context_settings=vendor_command.UNPARSED)(vendor_command.scrub)
app.command()(vendor_command.vendor)
app.add_typer(env_commands.env, name="env")


def main(commands: typer.Typer = app) -> None:
    """The one place where errors become messages and exit codes."""
    raise_on_signals()
    gc.set_threshold(50_000)  # cases are many small objects that live long and hold no cycle
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        commands()
    except CandidateError as error:
        say(f"{error.status}: the baseline cannot be scored: {error}")
        say("metric: inf")
        sys.exit(error.exit_code)
    except RedactloopError as error:
        complain(f"error: {error}")
        sys.exit(error.exit_code)
    except OSError as error:
        complain(
            f"error: {os.strerror(error.errno) if error.errno and not error.filename else error}"
        )
        sys.exit(RedactloopError.exit_code)
    except Interrupted as interruption:
        complain(f"interrupted by {interruption}")
        sys.exit(interruption.exit_code)
    finally:
        gc.freeze()  # spares the exit a last search for cycles through every loaded module


def run_eval() -> None:
    """`redactloop eval` as a program of its own."""
    alone = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    alone.command()(evaluate)
    main(alone)
