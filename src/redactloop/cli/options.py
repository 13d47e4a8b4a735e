"""The options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from redactloop.config import Project


class AgentName(StrEnum):
    BUILTIN = "builtin"
    CLAUDE = "claude"
    COMMAND = "command"
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"
    AIDER = "aider"


def positive(value: float | None) -> float | None:
    if value is not None and not 0 < value <= 1e6:
        raise typer.BadParameter("must be above 0 and at most a million")
    return value


def _base_url(url: str | None) -> str | None:
    from redactloop.config import checked_base_url

    try:
        return None if url is None else checked_base_url(url)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


Timeout = Annotated[
    float | None,
    typer.Option(
        metavar="S", callback=positive, help="Seconds for each run of the target. [default: 60]"
    ),
]
Gate = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="Also score this hidden case file, and show only a count."),
]
OwnGate = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="The gate. [default: the one that `gate new` made]"),
]
Base = Annotated[
    str | None,
    typer.Option(metavar="REF", help="Judge the change since REF; only the target may differ."),
]
Functions = Annotated[
    list[str] | None,
    typer.Option(
        "--function",
        metavar="NAME",
        help="Such as scrub, Redactor.scrub or \"scrub(text, mask='*')\"; may be repeated. "
        "[default: found by trying]",
    ),
]
Python = Annotated[
    str | None,
    typer.Option(
        metavar="PATH",
        help="The interpreter or venv that a Python file needs. [default: the project's]",
    ),
]
Filter = Annotated[
    str | None,
    typer.Option(
        "--filter",
        metavar="CMD",
        help="For any language: a command that reads text and prints it redacted.",
    ),
]
JsonLines = Annotated[
    bool,
    typer.Option(
        "--json-lines", help="The filter answers each line of JSON with one. Far quicker."
    ),
]
Build = Annotated[
    str | None, typer.Option(metavar="CMD", help="Builds the filter, once for each version.")
]
Command = Annotated[
    str | None, typer.Option(metavar="CMD", help="The program that the command agent runs.")
]
Model = Annotated[
    str | None,
    typer.Option(metavar="ID", help="The agent's model. [default for claude: the setting]"),
]
BaseUrl = Annotated[
    str | None,
    typer.Option(
        metavar="URL", callback=_base_url, help="Another server, such as Ollama or a gateway."
    ),
]
MaxUsd = Annotated[
    float | None,
    typer.Option(
        metavar="D", callback=positive, help="Never spend more on the model. [default: 5]"
    ),
]
MaxTokens = Annotated[
    int | None,
    typer.Option(
        min=1,
        metavar="N",
        help="Never use more tokens. [default: 200,000 a dollar, if the price is unknown]",
    ),
]


def given_flags(agent: AgentName | None, **others: object) -> dict[str, object]:
    """The run options that a person gave; the rest keep their default or stored value."""
    flags = {"agent": agent and agent.value, **others}
    return {name: value for name, value in flags.items() if value is not None}


def command_group(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def current_project() -> "Project":
    from redactloop.config import find_project
    from redactloop.repo.git import Repo

    repo = Repo.around(Path.cwd())
    return find_project(Path.cwd(), repo.root if repo else None)
