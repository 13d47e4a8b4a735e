"""The command that scores a target: a project's own, or any file on the starter cases."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from redactloop.cli.options import Base, Build, Filter, Functions, Gate, JsonLines, Python, Timeout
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
    filter_command: Filter = None,
    json_lines: JsonLines = False,
    build: Build = None,
    scope: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="With --target, such as pii. [default: all but pii]"),
    ] = None,
) -> None:
    """Score the target on the corpus and the dev set, or grade any redactor."""
    from redactloop.cli.eval_view import show_card, show_report

    scopes = [name.strip() for names in scope or () for name in names.split(",")]
    is_card = target is not None or filter_command is not None
    if not is_card:
        from redactloop.review.checkout import evaluate_checkout

        if functions or python:
            raise InputError("--function and --python go with --target; a project has settings")
        if json_lines or build:
            raise InputError("--json-lines and --build go with --filter")
        if scopes:
            raise InputError('--scope goes with --target; a project has the "scopes" setting')
        report = evaluate_checkout(
            Path.cwd(), base=base, gate=gate, timeout=timeout, baseline=mode is not None
        )
    else:
        from redactloop.cli.questions import choose_functions, refuse_to_choose
        from redactloop.setup.card import bundled_score, report_card
        from redactloop.setup.locate import Means

        if mode or gate or base:
            option = "--target" if target else "--filter"
            raise InputError(f"{option} uses the bundled cases, so no baseline, --base or --gate")
        choose = choose_functions if output_format is Format.TEXT else refuse_to_choose
        means = Means(functions or (), python, filter_command, json_lines, build)
        report = report_card(target, Path.cwd(), means, choose, timeout, scopes)

    if output_format is not Format.TEXT:
        from redactloop.cli.eval_formats import show_json, show_junit

        (show_json if output_format is Format.JSON else show_junit)(report, max_metric)
    elif not is_card:
        show_report(report, max_metric)
    else:
        show_card(report, bundled_score(scopes), max_metric, target, means.options(), scopes)
    if error := report.any_error:
        raise typer.Exit(error.exit_code)
    if report.exceeds(max_metric):
        raise typer.Exit(1)
