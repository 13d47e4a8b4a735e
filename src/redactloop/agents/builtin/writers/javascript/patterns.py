"""Spells rules as JavaScript's regular expressions, which cannot ignore case in one part alone."""

import re
from dataclasses import replace

from redactloop.agents.builtin.rules import Rule, grouped

_TOKEN = re.compile(r"\\.|\[\^?(?:\\.|[^\]\\])*\]|.", re.DOTALL)
_ESCAPE = re.compile(r"\\x\w\w|\\.")


def escaped(pattern: str) -> str:
    """As it stands between slashes. Linters flag an escaped `[` in a class."""

    def token(found: re.Match[str]) -> str:
        if not found[0].startswith("["):
            return r"\/" if found[0] == "/" else found[0]
        return re.sub(r"\\.", lambda escape: escape[0].replace(r"\[", "["), found[0])

    return _TOKEN.sub(token, pattern)


def regex_literal(pattern: str, flags: str = "") -> str:
    return f"/{escaped(pattern) or '(?:)'}/{flags}"


def in_one(rule: Rule, has_group: bool) -> tuple[str, str]:
    """Its pattern and flags."""
    rest, flags = "".join(part.negated for part in rule.stand_ins) + rule.masked_part, "g"
    keep = rule.keep
    if rule.ignore_case:
        keep = grouped(keep)
        if re.search("[A-Za-z]", _ESCAPE.sub("", rule.gap + rest).replace("A-Za-z", "")):
            keep = _TOKEN.sub(lambda token: _in_both_cases(token[0]), keep)
        else:
            flags = "gi"
    group = replace(rule, keep=keep, ignore_case=False).kept_group
    return (group if has_group else grouped(keep) + rule.gap) + rest, flags


def _in_both_cases(token: str) -> str:
    if token.startswith("["):
        letters = "".join(re.findall("[A-Za-z](?:-[A-Za-z])?", _ESCAPE.sub("", token)))
        return re.sub(r"^\[\^?", lambda start: start[0] + letters.swapcase(), token)
    return f"[{token.upper()}{token.lower()}]" if token.isalpha() else token
