"""Spells rules as Go's regular expressions, which cannot look around.

What must follow a secret is matched, and then kept. What is to be passed over is an earlier
alternative that captures nothing, since Go takes the first one that matches.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from redactloop.agents.builtin.rules import AnyRule, Part, Rule, alternatives, grouped

_MOST_SPELLINGS = 6


def raw(pattern: str) -> str:
    return "`" + pattern.replace("`", r"\x60") + "`"


def is_plain(rule: AnyRule) -> bool:
    """Whether `ReplaceAllString` can apply it."""
    return isinstance(rule, Rule) and not rule.stand_ins


def _lead(rule: Rule) -> str:
    return (f"(?i:{rule.keep})" if rule.ignore_case else grouped(rule.keep)) + rule.gap


def plain(rule: Rule, has_group: bool) -> str:
    """What stays before the secret is its first group, and what stays after it the last."""
    lead = _lead(rule)
    if has_group:
        lead = f"({lead})" if rule.ignore_case else rule.kept_group
    return lead + grouped(rule.secret) + (rule.followed_by and f"({rule.followed_by})")


def capturing(rule: Rule) -> list[tuple[str, str]]:
    """In lines with their comments. Its only group is the secret."""
    lines = []
    for part in (part for part in rule.stand_ins if part.preceded_by):
        rest = grouped(part.pattern or rule.secret) + grouped(part.followed_by)
        lines.append((f"{grouped(part.preceded_by)}{rest}|", part.comment))
    passed = [(f"{_whole(p)}|", p.comment) for p in rule.stand_ins if not p.preceded_by]
    secret = f"({rule.secret}){grouped(rule.followed_by)}"
    if not passed:
        return [*lines, (_lead(rule) + secret, "")]
    if not (lead := _lead(rule)):
        return [*lines, *passed, (secret, "")]
    return [*lines, (f"{lead}(?:", ""), *passed, (f"{secret})", "")]


def _whole(part: Part) -> str:
    return grouped(part.pattern) + grouped(part.followed_by) if part.followed_by else part.pattern


def keywords(rule: Rule) -> list[str]:
    """Every match, put in lower case, holds one of them. Go's patterns are slow, so they pay."""
    found = _required(grouped(rule.keep) + rule.gap + grouped(rule.secret))
    is_better = len(rule.keyword) < 3 and min(map(len, found)) > len(rule.keyword)
    return list(found) if is_better else [rule.keyword]


@lru_cache(maxsize=256)
def _required(pattern: str) -> tuple[str, ...]:
    found: list[str] = []
    for alternative in alternatives(pattern):
        found += max(_runs(alternative), key=_fitness, default=("",))
    unique = dict.fromkeys(found)
    return tuple(w for w in unique if not any(other in w for other in unique if other != w))


def _fitness(words: tuple[str, ...]) -> tuple[int, int, int]:
    shortest = min(map(len, words))
    return min(shortest, 3), -len(words), shortest


def _runs(sequence: list[str]) -> Iterator[tuple[str, ...]]:
    """For each stretch of fixed text, the few ways to spell it."""
    run = [""]
    for piece in sequence:
        if piece.startswith("(?:") and piece.endswith(")"):
            yield _required(piece[3:-1])
        spellings = _spellings(piece)
        run = [start + end for start in run for end in spellings]
        if not 0 < len(run) <= _MOST_SPELLINGS:
            run = spellings if 0 < len(spellings) <= _MOST_SPELLINGS else [""]
        yield tuple(run)


def _spellings(piece: str) -> list[str]:
    """All that it matches, in lower case, or none if that is not plain to see."""
    if re.fullmatch(r"\\\W|[^\\.^$]", piece):
        return [piece[-1].lower()]
    if re.fullmatch(r"\[[\w. ?&;]+-?\]", piece):
        return list(dict.fromkeys(piece[1:-1].lower()))
    return piece[3:-1].lower().split("|") if re.fullmatch(r"\(\?:[\w|-]+\)", piece) else []
