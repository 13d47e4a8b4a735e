"""Spells rules as JavaScript's regular expressions, which cannot ignore case in one part alone."""

import re
from dataclasses import replace

from redactloop.agents.builtin.rules import AnyRule, NamedRule, Part, Rule, grouped, not_after

_TOKEN = re.compile(r"\\.|\[\^?(?:\\.|[^\]\\])*\]|.", re.DOTALL)
_ESCAPE = re.compile(r"\\x\w\w|\\.")


def escaped(pattern: str) -> str:
    """As it stands between slashes. Linters flag an escaped `[` in a class."""
    return _respelled(pattern, {"/": r"\/"}, {r"\[": "["})


def unescaped(pattern: str) -> str:
    return _respelled(pattern, {r"\/": "/"}, {"[": r"\["})


def _respelled(pattern: str, outside: dict[str, str], in_class: dict[str, str]) -> str:
    def token(found: re.Match[str]) -> str:
        if not found[0].startswith("["):
            return outside.get(found[0], found[0])
        return "[" + re.sub(r"\\.|\[", lambda m: in_class.get(m[0], m[0]), found[0][1:])

    return _TOKEN.sub(token, pattern)


def regex_literal(pattern: str, flags: str = "") -> str:
    return f"/{escaped(pattern) or '(?:)'}/{flags}"


def names_of(rule: NamedRule) -> str:
    names = "|".join(rule.names)
    harmless = [word for word in rule.unless_after if re.search(f"(?:{names})$", word)]
    return f"(?:{names}){not_after(harmless)}" if harmless else names


def in_parts(rule: AnyRule) -> NamedRule | None:
    """The rule as a name, separators, stand-ins and values, if one pattern would be unreadable."""
    if isinstance(rule, NamedRule):
        return rule
    is_plain = not any(
        re.search("[A-Za-z]", token) for token in _TOKEN.findall(rule.keep) if len(token) > 1
    )
    if not (rule.ignore_case and is_plain and rule.stand_ins):
        return None
    return NamedRule(
        names=(rule.keep.lower(),),
        unless_after=rule.unless_after,
        separators=(Part(title="", pattern=rule.gap),),
        values=(Part(title="", pattern=rule.masked_part),),
        stand_ins=rule.stand_ins,
        name=rule.name,
    )


def in_one(rule: Rule, has_group: bool) -> tuple[str, str]:
    """Its pattern and flags."""
    rest, flags = "".join(part.negated for part in rule.stand_ins) + rule.masked_part, "g"
    keep = rule.keep
    if rule.ignore_case:
        keep = grouped(keep) + not_after(rule.unless_after)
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
