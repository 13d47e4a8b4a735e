"""Finds the mask that the target writes, so that learned rules write the same."""

import ast
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from redactloop.agents.base import Brief
from redactloop.agents.builtin.source import Source, assigned_name
from redactloop.agents.builtin.strings import common_start
from redactloop.errors import CrashError

DEFAULT = "[REDACTED]"

_PROBE_FORMS = (
    "password={}",
    "token={}",
    "api_key={}",
    "secret: {}",
    '{{"password": "{}"}}',
    "Authorization: Bearer {}",
    "https://user:{}@host.test/",
)
_PROBE_VALUES = ("q7Wx2Lm9Zr4Tb8Vn3Kd6", "h5Jc1Ys0Pf")
_MASK_NAME = re.compile(r"(?i)mask|redact|placeholder|replacement|censor|hidden|filtered")


@dataclass(frozen=True)
class Mask:
    text: str
    constant: str | None = None  # the target's name for it


def string_constants(source: Source) -> dict[str, str]:
    """Those of the module and of its classes, by the name that reaches them from the module."""
    scopes = [("", source.tree.body)]
    scopes += [(f"{n.name}.", n.body) for n in source.tree.body if isinstance(n, ast.ClassDef)]
    constants = {}
    for prefix, body in scopes:
        for node in body:
            value = getattr(node, "value", None)
            name = assigned_name(node)
            if name and isinstance(value, ast.Constant) and isinstance(value.value, str):
                constants[prefix + name] = value.value
    return {name: text for name, text in constants.items() if text and ".__" not in name}


def discover(brief: Brief, source: Source) -> Mask:
    constants = string_constants(source)
    written = _replacements(_observations(brief))
    literals = (n.value for n in ast.walk(source.tree) if isinstance(n, ast.Constant))
    spelled = [text for text in literals if isinstance(text, str)]
    for text, count in written.most_common():
        # A mask that follows the secret, such as a hash, is neither repeated nor in the source.
        if count > 1 or any(text in literal for literal in spelled):
            names = [name for name, value in constants.items() if value == text]
            return Mask(text, min(names, key=lambda n: not _MASK_NAME.search(n), default=None))
    for name, text in constants.items():
        if _MASK_NAME.search(name) and 2 < len(text) < 40 and not re.search(r"\\|\{\w*\}|%s", text):
            return Mask(text, name)
    return Mask(DEFAULT)


def _observations(brief: Brief) -> set[tuple[str, str]]:
    """(input, output), from the cases and from probes of the most usual forms."""
    seen = {
        (pair.case.input, pair.output)
        for pair in brief.score.pairs
        if pair.case.must_not_contain
        and isinstance(pair.case.input, str)
        and isinstance(pair.output, str)
    }
    probes = [form.format(value) for form in _PROBE_FORMS for value in _PROBE_VALUES]
    calls = [(function, text) for function in brief.functions for text in probes]
    try:
        outputs = brief.drafts.outputs(brief.source, calls)
    except CrashError:
        return seen
    results = zip(probes * len(brief.functions), outputs, strict=True)
    return seen | {(probe, output) for probe, output in results if isinstance(output, str)}


def _replacements(observations: Iterable[tuple[str, str]]) -> Counter[str]:
    """What each output has in place of the stretch of its input that changed."""
    found: Counter[str] = Counter()
    for text, output in sorted(observations):
        head = len(common_start([text, output]))
        tail = len(common_start([text[head:][::-1], output[head:][::-1]]))
        put = output[head : len(output) - tail]
        if len(set(put)) == 1 and len(put) > 8:  # as long as the secret, which it gives away
            put = put[:8]
        if 0 < len(put) <= 40 and put.isprintable() and put not in text:
            found[put] += 1
    return found
