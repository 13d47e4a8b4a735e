"""Writes a brief out as the text that a model or a program reads."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.resources import files

from redactloop.agents.base import Brief, Repair
from redactloop.agents.causes import causes_of
from redactloop.agents.failures import Passing, describe_causes, describe_counterexamples
from redactloop.errors import CandidateError
from redactloop.judge.speed import FAST_ENOUGH
from redactloop.refusals import Refusal
from redactloop.repo.diff import changed_lines, unified_diff
from redactloop.repo.ledger import Attempt
from redactloop.text import clip, counted

# Budgets, in characters.
FAILURES, HARMLESS, COUNTEREXAMPLES, FIXED = 36_000, 7_000, 30_000, 10_000
RECENT_ATTEMPTS = 10
MOST_OLD_REASONS = 8

_LEGEND = """\
Each case is its id, the functions that fail it, and its input as a Python literal, or as JSON if \
it is an object. An output is shown only where it differs from the input. `hide` names what leaks, \
`lost` the harmless text that is destroyed, and `keep` what else must survive."""


def default_program() -> str:
    return files(__package__).joinpath("program.md").read_text(encoding="utf-8")


def render(brief: Brief) -> str:
    if not brief.wording:
        brief.wording.extend(render_parts(brief))
    return "".join(brief.wording)


def render_parts(brief: Brief) -> tuple[str, str]:
    """The first part stays the same until the target changes, so a server can cache it."""
    steady = [
        brief.program.strip(),
        "# The target",
        f"The target is `{brief.target}`. Its functions {', '.join(brief.functions)} are scored.",
        _fenced(brief.text, brief.language.NAME),
    ]
    changing = [f"# Iteration {brief.iteration}", " ".join(_standing(brief))]
    passing, repair = Passing(brief.score.pairs), brief.repair
    if repair:
        changing += _repair(brief, repair)
    if not repair or not repair.objections:
        changing += _failures(brief, passing)
    if harmless := passing.harmless(HARMLESS):
        changing += ["## Harmless text that survives today, and must", "\n".join(harmless)]
    if attempts := brief.history[1:]:
        changing += ["## Tried so far", *_digest(attempts)]
    return "\n\n".join(steady) + "\n\n", "\n\n".join(changing) + "\n"


def describe_objections(objections: Sequence[Refusal | str], budget: int) -> str:
    """A plain string is a fault that has no counterexample, such as a failing unit test."""
    blocks = []
    # The shortest first, so that what it leaves of its budget goes to the others.
    order = sorted(objections, key=lambda o: 0 if isinstance(o, str) else len(o.counterexamples))
    for number, objection in enumerate(order):
        if isinstance(objection, str):
            blocks.append(f"### {objection}")
        else:
            room = budget // (len(order) - number)
            examples = describe_counterexamples(objection.counterexamples, room)
            blocks.append(f"### {objection.guard}: {objection.message}\n{examples}".strip())
        budget -= len(blocks[-1])
    return "\n\n".join(blocks)


def _standing(brief: Brief) -> Iterator[str]:
    yield f"The metric is {brief.score.metric}."
    if (first := brief.history[0].metric) != brief.score.metric:
        yield f"It was {first} when the run began."
    added, removed = changed_lines(brief.drafts.base.version.source, brief.source)
    if added or removed:
        yield f"The run's diff so far adds {counted(added, 'line')} and removes {removed}."
    with suppress(CandidateError):
        speed = brief.speed()
        limit = brief.drafts.parent.evaluator.settings.max_slowdown
        if added or removed:
            yield f"The target now takes {speed.describe()}."
        else:
            yield f"The target reads ordinary text at {speed.before:.3g} MB/s."
        yield (
            f"It may take up to {limit:g} times the CPU time that it took when the run began, "
            f"or more if it still reads {FAST_ENOUGH} MB/s. That is timed with one call for each "
            "log line of about 120 characters, some of which speak of tokens, keys or URLs."
        )
    if brief.turns_left is not None:
        yield f"After this turn, the run has {brief.turns_left} more."
    yield "Keep the change as small as its gain allows, and in the file's own style."


def _failures(brief: Brief, passing: Passing) -> Iterator[str]:
    failures = brief.score.failures
    own = brief.own(failures)
    yield "## Failing cases"
    if len(own) < len(failures):
        yield (
            f"Other agents are working on {counted(len(failures) - len(own), 'other pair')} at "
            "this moment. Fix only those below, and move or reformat no code, so that the changes "
            "merge."
        )
    yield _LEGEND
    causes = causes_of(own, brief.drafts.parent.patterns)
    yield describe_causes(causes, FAILURES, brief.iteration - 1, passing)
    if brief.slow_inputs:
        yield from ("## Slow inputs", "\n".join(f"- {name}" for name in brief.slow_inputs))


def _repair(brief: Brief, repair: Repair) -> Iterator[str]:
    attempt = repair.attempt
    yield f"## Repair the draft of iteration {attempt.iteration}"
    if attempt.description:
        yield f"It was described as: {attempt.description}"
    if repair.conflict:
        yield (
            "It conflicts with a change that was kept meanwhile, so the target above is without "
            "it. Make this change again, to the target as it now stands:"
        )
        yield _fenced(repair.conflict.decode(errors="replace"), "diff")
        return
    if not repair.objections:
        yield "The target above is that draft, which no guard refuses now. Finish it, or leave it."
        return
    yield (
        f"The target above is that draft. It fixes {counted(len(repair.fixed), 'pair')}, and was "
        "refused, so none of that counts yet. Mend every objection below and add nothing else. "
        "Where a rule cannot be mended, take it out and keep the others. Mend the kind of fault: "
        "these inputs stay in the check, and fresh ones of their kind join them. "
        + (
            f"If this turn fails, {counted(repair.turns_left, 'more turn')} may mend it."
            if repair.turns_left
            else "If this turn fails, the draft is dropped."
        )
        + " In your last line, describe the whole draft and not only the repair."
    )
    yield "`before` is the output without the draft."
    yield describe_objections(repair.objections, COUNTEREXAMPLES)
    diff = unified_diff(brief.target, brief.source, repair.source).decode(errors="replace")
    if gone := [line[1:] for line in diff.splitlines()[2:] if line.startswith("-")]:
        yield "## Lines that the draft removed or changed"
        yield _fenced(clip("\n".join(gone), FIXED), brief.language.NAME)
    if repair.fixed:
        yield from ("## What the draft fixes, and should go on fixing", _LEGEND)
        yield describe_causes(causes_of(repair.fixed, brief.drafts.parent.patterns), FIXED)


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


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
    said = f" ({clip(attempt.description, 300)})" if attempt.description else ""
    return f"{attempt.iteration}. {attempt.status}: {attempt.reason}{said}"
