"""The pull request's title and its body in Markdown."""

import re
from collections.abc import Iterator, Sequence

from redactloop.repo.ledger import Attempt
from redactloop.review.checks import checks_of
from redactloop.review.review import Review
from redactloop.text import clip, counted, one_line

MOST_ROWS = 40  # of each table
MOST_CHARACTERS = 65_536  # that GitHub takes

# An underscore inside a word is no emphasis.
_SYNTAX = re.compile(r"[&<>\[\]*~`|\\$#@:!]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.")


def title_of(review: Review) -> str:
    gain = f": {review.metrics[0]} -> {review.metrics[1]} failing pairs" if review.metrics else ""
    return one_line(f"Harden {review.target}{gain}")


def body_of(review: Review, unjudged_commits: int = 0) -> str:
    """With as many rows as fit, since an escape makes five characters of one."""
    bodies = (_body(review, unjudged_commits, rows) for rows in range(MOST_ROWS, -1, -5))
    for body in bodies:
        if len(body.encode()) <= MOST_CHARACTERS:
            return body
    return body.encode()[:MOST_CHARACTERS].decode(errors="ignore").rpartition("\n")[0] + "\n"


def _body(review: Review, unjudged_commits: int, rows: int) -> str:
    outcome, reason = review.verdict
    lines = [
        f"## Verdict: {outcome}",
        "",
        _inert(reason) if outcome == "refused" else f"{reason[0].upper()}{reason[1:]}.",
        "",
        f"`redactloop review` judged {review.head[:12]} against its base {review.base[:12]}, with "
        "the base's cases and settings. A pair is one case given to one function. The gate is a "
        "set of cases that no agent saw. The replay compares both versions on sample lines; where "
        "those are the project's own, text that comes into view needs a person's acceptance.",
        "",
        "| Check | Result |",
        "|---|---|",
        *(
            f"| {check.capitalize()} | {f'{words} {_inert(quote)}'.strip()} |"
            for check, words, quote in checks_of(review)
        ),
        f"| Isolation | {review.isolation} |",
        *_rules(review.iterations, rows),
        *_iterations(review.iterations, rows),
        "",
        "The guards cannot prove code harmless: read the diff as you would a stranger's.",
    ]
    if outcome == "confirmed":
        lines += ["", "After the merge, `redactloop cases promote --write` protects the gains."]
    if unjudged_commits:
        more = counted(unjudged_commits, "earlier commit")
        lines[3:3] = ["", f"**This pull request also holds {more}, not covered by this review.**"]
    return "\n".join(lines) + "\n"


def _rules(attempts: Sequence[Attempt], rows: int) -> Iterator[str]:
    rules = [rule for attempt in attempts if attempt.status == "keep" for rule in attempt.rules]
    if not rules:
        return
    yield from ("", "### New and changed rules", "", "Every example is invented.", "")
    yield from ("| Rule | Output before | Output after |", "|---|---|---|")
    for rule in rules[:rows]:
        title, before, after = (_inert(clip(t, 150)) for t in (rule.title, rule.before, rule.after))
        is_same = rule.before == rule.after
        yield f"| {title} | {before} | {'No change on this example' if is_same else after} |"
    if len(rules) > rows:
        yield from ("", f"Not shown: {counted(len(rules) - rows, 'rule')}.")


def _iterations(attempts: Sequence[Attempt], rows: int) -> Iterator[str]:
    if len(attempts) < 2:
        return
    kept = sum(attempt.status == "keep" for attempt in attempts[1:])
    yield from ("", f"### Iterations: {kept} kept, {len(attempts) - 1 - kept} reverted", "")
    yield from ("| No. | Status | Metric | Why | Described as |", "|--:|---|--:|---|---|")
    shown = sorted(attempts, key=lambda attempt: attempt.status != "keep")[:rows]
    for attempt in sorted(shown, key=lambda attempt: attempt.iteration):
        number, _, metric, status, reason, description = attempt.cells()
        texts = f"{_inert(clip(reason, 100))} | {_inert(description)}"
        yield f"| {number} | {status} | {metric} | {texts} |"
    if len(attempts) > len(shown):
        yield from ("", f"Not shown: {counted(len(attempts) - len(shown), 'iteration')}.")


def _inert(text: str) -> str:
    """Entities keep Markdown out. In a code element, a forge links no name, issue or emoji."""
    escaped = _SYNTAX.sub(lambda mark: f"&#{ord(mark[0])};", one_line(text, 4000))
    return f"<code>{escaped}</code>" if text else ""
