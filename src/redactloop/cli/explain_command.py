"""`explain`: what the target does with a text, and which of its rules did it."""

import json
import sys
from contextlib import suppress
from typing import Annotated

import typer

from redactloop.cli.options import current_project
from redactloop.cli.output import say
from redactloop.errors import InputError
from redactloop.text import clip, quoted

LONGEST_TEXT = 10_000


def explain(
    text: Annotated[
        str,
        typer.Argument(
            metavar="TEXT", help="A text, or a JSON object or array; - reads standard input."
        ),
    ],
) -> None:
    """Show what the target does with a text, and the rule behind each mask."""
    from redactloop.agents.builtin.causes import maskings
    from redactloop.agents.builtin.target import Target
    from redactloop.cases.model import as_text, own_text
    from redactloop.gaps.trial import on_trial

    if text == "-":
        text = (
            sys.stdin.buffer.read(4 * LONGEST_TEXT + 4).decode(errors="replace").removesuffix("\n")
        )
    if len(text) > LONGEST_TEXT:
        raise InputError(f"the text is longer than the limit of {LONGEST_TEXT:,} characters")
    structure = None
    with suppress(ValueError, RecursionError):
        structure = json.loads(text) if text.lstrip().startswith(("{", "[")) else None

    project = current_project()
    settings = project.settings
    calls = [
        (function, structure if structure and settings.takes_values(function) else text)
        for function in settings.functions
    ]
    with on_trial(project) as trial:
        answers = trial.evaluator.probe(trial.source, calls)
        found = maskings(Target(trial.source, trial.evaluator), calls)
    for (function, given), answer, own in zip(calls, answers, found, strict=True):
        if answer.output is None:
            say(f"{function}: no output: {answer.raised or 'no result'} {answer.detail}".rstrip())
            continue
        say(f"{function}: {as_text(answer.output)}")
        for masking in own:
            cause = "code, or a pattern that the file does not spell out"
            if rule := masking.rule:
                source = clip(" ".join(rule.node.text().split()), 100)
                cause = f"{settings.target}:{rule.line}: {source}"
            hidden = own_text(given)[masking.start : masking.end]
            say(f"  {quoted(hidden, 60)} is masked by {cause}")
        if not own:
            say("  nothing is masked")
