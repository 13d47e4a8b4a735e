"""Writes a brief out as the text that a model or a program reads."""

import re
from collections.abc import Sequence
from importlib.resources import files

from redactloop.agents.base import Brief
from redactloop.agents.failures import describe_failures
from redactloop.repo.ledger import Attempt
from redactloop.text import clip

MOST_FAILURES = 40
RECENT_ATTEMPTS = 12
MOST_OLD_REASONS = 10


def default_program() -> str:
    return files(__package__).joinpath("program.md").read_text(encoding="utf-8")


def render(brief: Brief) -> str:
    return "".join(render_parts(brief))


def render_parts(brief: Brief) -> tuple[str, str]:
    """The first part stays the same until a change is kept, so a server can cache it."""
    source = brief.text
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", source))])
    steady = [
        brief.program.strip(),
        "# The target",
        f"The target is `{brief.target}`. Its functions {', '.join(brief.functions)} are scored.",
        f"{fence}{brief.language.NAME}\n{source.rstrip()}\n{fence}",
    ]
    changing = [
        f"# Iteration {brief.iteration}",
        f"The metric is {brief.score.metric}.",
        "## Failing cases",
        describe_failures(brief.score.failures, MOST_FAILURES, brief.iteration - 1),
    ]
    if brief.slow_inputs:
        changing += ["## Slow inputs", "\n".join(f"- {name}" for name in brief.slow_inputs)]
    if attempts := brief.history[1:]:
        changing += ["## Tried so far", *_digest(attempts)]
    return "\n\n".join(steady) + "\n\n", "\n\n".join(changing) + "\n"


def _digest(attempts: Sequence[Attempt]) -> list[str]:
    old, recent = attempts[:-RECENT_ATTEMPTS], attempts[-RECENT_ATTEMPTS:]
    latest = "\n".join(f"- {_attempt(attempt)}" for attempt in recent)
    if not old:
        return [latest]
    kinds: dict[str, list[Attempt]] = {}
    for attempt in old:
        kind = attempt.refusal.guard if attempt.refusal else attempt.status
        kinds.setdefault(kind, []).append(attempt)
    commonest = sorted(kinds.values(), key=len, reverse=True)[:MOST_OLD_REASONS]
    summary = (f"- {len(alike)} like {clip(_attempt(alike[-1]), 400)}" for alike in commonest)
    return [f"The first {len(old)}, by outcome:", "\n".join(summary), "The latest:", latest]


def _attempt(attempt: Attempt) -> str:
    said = f" ({attempt.description})" if attempt.description else ""
    return f"{attempt.iteration}. {attempt.status}: {attempt.reason}{said}"
