"""Writes a brief out as the text that a model or a program reads."""

import re
from importlib.resources import files
from importlib.util import decode_source

from redactloop.agents.base import Brief
from redactloop.cases.model import as_text
from redactloop.judge.scoring import Pair
from redactloop.text import quoted

MOST_FAILURES = 60
MOST_ATTEMPTS = 20


def default_program() -> str:
    return files(__package__).joinpath("program.md").read_text(encoding="utf-8")


def render(brief: Brief) -> str:
    source = decode_source(brief.source)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", source))])
    sections = [
        brief.program.strip(),
        f"# Iteration {brief.iteration}",
        f"The target is `{brief.target}`. Its functions {', '.join(brief.functions)} are scored. "
        f"The metric is {brief.score.metric}.",
        f"{fence}python\n{source.rstrip()}\n{fence}",
        "## Failing cases",
        _failures(brief),
    ]
    if brief.slow_inputs:
        sections += ["## Slow inputs", "\n".join(f"- {name}" for name in brief.slow_inputs)]
    if attempts := brief.history[1:][-MOST_ATTEMPTS:]:
        lines = (f"- {a.iteration}. {a.status}: {a.reason} ({a.description})" for a in attempts)
        sections += ["## Tried so far", "\n".join(lines)]
    return "\n\n".join(sections) + "\n"


def _failures(brief: Brief) -> str:
    failures = brief.score.failures
    if len(failures) <= MOST_FAILURES:
        return "\n".join(map(_failure, failures))
    # A different stretch each time, so that a few hard cases do not hide all the others.
    start = (brief.iteration - 1) * MOST_FAILURES
    shown = [failures[(start + i) % len(failures)] for i in range(MOST_FAILURES)]
    return "\n".join([*map(_failure, shown), f"- and {len(failures) - MOST_FAILURES} more"])


def _failure(pair: Pair) -> str:
    return (
        f"- {quoted(pair.name)}: {'; '.join(pair.problems()[:5])}\n"
        f"  input:  {quoted(as_text(pair.case.input), 600)}\n"
        f"  output: {quoted(as_text(pair.output), 600)}"
    )
