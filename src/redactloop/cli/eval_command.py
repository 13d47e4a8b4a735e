"""The command that scores a target: a project's own, or any file on the starter cases."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from redactloop.cli.options import Base, Functions, Gate, Python, Timeout
from redactloop.errors import InputError


class Mode(StrEnum):
    BASELINE = "baseline"


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    JUNIT = "junit"


def evaluate(
    mode: Annotated[
        Mode | None,
        typer.Argument(metavar="[baseline]", help="Score the target as the base commit has it."),
    ] = None,
    gate: Gate = None,
    base: Base = None,
    timeout: Timeout = None,
    output_format: Annotated[Format, typer.Option("--format", help="Of the report.")] = Format.TEXT,
    max_metric: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Exit with 1 if the metric is above N.")
    ] = None,
    target: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Grade this file on the bundled cases, with no set-up."),
    ] = None,
    functions: Functions = None,
    python: Python = None,
    scope: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="With --target, such as pii. [default: all but pii]"),
    ] = None,
) -> None:
    """Score the target on the corpus and the dev set, or grade any redactor."""
    from redactloop.cli.eval_view import show_card, show_report

    scopes = [name.strip() for names in scope or () for name in names.split(",")]
    if target is None:
        from redactloop.review.checkout import evaluate_checkout

        if functions or python:
            raise InputError("--function and --python go with --target; a project has settings")
        if scopes:
            raise InputError('--scope goes with --target; a project has the "scopes" setting')
        report = evaluate_checkout(
            Path.cwd(), base=base, gate=gate, timeout=timeout, baseline=mode is not None
        )
    else:
        from redactloop.cli.questions import choose_functions, refuse_to_choose
        from redactloop.setup.card import bundled_score, report_card

        if mode or gate or base:
            raise InputError("--target uses the bundled cases, so no baseline, --base or --gate")
        choose = choose_functions if output_format is Format.TEXT else refuse_to_choose
        report = report_card(target, Path.cwd(), functions or (), choose, python, timeout, scopes)

    if output_format is not Format.TEXT:
        from redactloop.cli.eval_formats import show_json, show_junit

        (show_json if output_format is Format.JSON else show_junit)(report, max_metric)
    elif target is None:
        show_report(report, max_metric)
    else:
        show_card(report, bundled_score(scopes), max_metric, target, python, scopes)
    if error := report.any_error:
        raise typer.Exit(error.exit_code)
    if report.exceeds(max_metric):
        raise typer.Exit(1)
