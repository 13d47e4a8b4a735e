"""Failing cases as an agent reads them: grouped by cause, and a bounded page at a time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from redactloop.cases.model import Case, as_text, own_text
from redactloop.matching.pairs import Pair
from redactloop.text import clip, counted, first_difference, quoted

FEWEST_EXAMPLES = 3  # of a cause that has as many: one alone invites a narrow fix
_EXCERPT = 400
_JOINT = re.compile(r"[^\w\s]{1,3}\s?$")


@dataclass(frozen=True)
class _Failure:
    """The functions of a target often fail a case in the same way, which is said once."""

    pair: Pair
    functions: list[str]


_Group = tuple[str, list[_Failure]]


def describe_failures(pairs: Sequence[Pair], most: int, turn: int = 0) -> str:
    """At most `most` examples. Successive turns show other ones, until all have been seen."""
    groups = _by_cause(pairs)
    quota = _quota(groups, most)
    pinned, pages = _pages(groups, quota, most)
    visit, page = divmod(turn, len(pages))
    blocks, unseen = [], sum(len(failures) for _, failures in groups)
    for position, (cause, failures) in enumerate([*pinned, *pages[page]]):
        seen_before = turn if position < len(pinned) else visit
        start = seen_before * quota if len(failures) > quota else 0
        shown = [failures[(start + i) % len(failures)] for i in range(min(quota, len(failures)))]
        unseen -= len(shown)
        heading = f"### {cause} ({counted(len(failures), 'case')})"
        blocks.append("\n".join([heading, *map(_example, shown)]))
    if unseen:
        blocks.append(
            f"Not shown this time: {unseen} more; {counted(len(groups), 'cause')} in all."
        )
    return "\n\n".join(blocks)


def _by_cause(pairs: Sequence[Pair]) -> list[_Group]:
    """The commonest cause first."""
    failures: dict[tuple[Case, str, str], _Failure] = {}
    for pair in pairs:
        key = (pair.case, as_text(pair.output), as_text(pair.second_output))
        failures.setdefault(key, _Failure(pair, [])).functions.append(pair.function)
    groups: dict[str, list[_Failure]] = {}
    for failure in failures.values():
        groups.setdefault(_cause(failure.pair), []).append(failure)
    return sorted(groups.items(), key=lambda group: -len(group[1]))


def _cause(pair: Pair) -> str:
    where = f", in the family {quoted(pair.case.family, 60)}" if pair.case.family else ""
    if pair.failure in ("overmask", "context"):
        return f"Harmless text is destroyed{where}"
    if pair.failure != "leak":
        return f"A second pass changes the output{where}"
    leak = pair.leaks[0]
    if not where:  # then the punctuation before the secret tells its carrier
        joint = _JOINT.search(own_text(pair.case.input).partition(leak.secret)[0][-4:])
        where = f", after {joint[0]!r}" if joint else ", standing alone"
    return f"A secret survives {'whole' if leak.verbatim else 'in part or disguised'}{where}"


def _quota(groups: list[_Group], most: int) -> int:
    """The most examples of each cause that still let all causes share a page."""
    for quota in range(most, FEWEST_EXAMPLES, -1):
        if sum(min(quota, len(failures)) for _, failures in groups) <= most:
            return quota
    return FEWEST_EXAMPLES


def _pages(groups: list[_Group], quota: int, most: int) -> tuple[list[_Group], list[list[_Group]]]:
    """The commonest causes, which are on every page, and the pages of the others."""
    pinned = groups[: most // (4 * FEWEST_EXAMPLES)]
    room = page_size = most - sum(min(quota, len(failures)) for _, failures in pinned)
    pages: list[list[_Group]] = [[]]
    for group in groups[len(pinned) :]:
        size = min(quota, len(group[1]))
        if size > room:
            pages.append([])
            room = page_size
        pages[-1].append(group)
        room -= size
    return pinned, pages


def _example(failure: _Failure) -> str:
    pair = failure.pair
    given, output, second = map(as_text, (pair.case.input, pair.output, pair.second_output))
    problems = clip("; ".join(replace(pair, second_output=pair.output).problems()), _EXCERPT)
    unsteady_at = first_difference(output, second)
    subject = next(iter([*(leak.secret for leak in pair.leaks), *pair.destroyed]), None)
    if subject is None:
        in_input = in_output = unsteady_at
    else:
        in_input = _place(subject, given, 0)
        in_output = _place(subject, output, in_input)
    lines = [
        f"- {quoted(pair.case.id)} ({', '.join(failure.functions)}): {problems or 'not steady'}",
        f"  input:  {_excerpt(given, in_input)}",
        f"  output: {_excerpt(output, in_output)}",
    ]
    if not pair.idempotent:
        lines.append(f"  after a second pass: {_excerpt(second, unsteady_at)}")
    return "\n".join(lines)


def _place(subject: str, text: str, otherwise: int) -> int:
    """In the text of a JSON value, the subject stands escaped."""
    places = (text.find(form) for form in (subject, as_text([subject])[2:-2]))
    return next((place for place in places if place >= 0), otherwise)


def _excerpt(text: str, place: int) -> str:
    """Of a long text, the stretch where it goes wrong."""
    start = max(0, min(place - _EXCERPT // 3, len(text) - _EXCERPT))
    shown = quoted(text[start:], _EXCERPT)
    return ("..." if start else "") + clip(shown, 2 * _EXCERPT)  # escapes make it longer
