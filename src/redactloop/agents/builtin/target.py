"""One version of the target, and what trying things on it shows: its masks, and homes for rules."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property

from redactloop.agents.builtin.library import filled, library
from redactloop.agents.builtin.rules import SECRET, Rule
from redactloop.agents.builtin.writers import writer_for
from redactloop.agents.builtin.writers.base import (
    MASK_NAME,
    SECRET_WORD,
    Home,
    Placement,
    function_of,
)
from redactloop.cases.model import Value, own_text
from redactloop.errors import CrashError
from redactloop.judge.evaluator import Evaluator
from redactloop.text import first_difference

DEFAULT_MASK = "[REDACTED]"
MOST_HOMES = 24  # that are tried

_HIDING = re.compile(r"(?i)redact(?:ed)?|mask(?:ed)?|hidden|filtered|removed|scrubbed|censored|x+")
_MASK = re.compile(r"[*#█•]{2,}\w[\w :-]*[*#█•]{2,}|[\[<{(«][\w :.*-]+[\]>})»]|[*#█•]{3,}")
# Besides the words for secrets, these show that a mask is meant for one kind of value.
_KIND = re.compile(r"(?i)mail|phone|card|ssn|iban|ip|id|url|path|num|name|pii|aws|git|jwt|\d")
_PROBES = (
    "password=SECRET",
    "token=SECRET",
    "secret: SECRET",
    '{"api_key": "SECRET"}',
    "Bearer SECRET",
    "https://ada:SECRET@localhost/",
    "ghp_SECRETqwertyuiop12",
    "AKIACAPITALS",
    "ada@example.com",
    "4111 1111 1111 1111",
)
# A redactor may look for words like these before it tries any rule.
_KEYWORDS = "my password, secret, token or key; a=b: c@d "
_KEPT, _HIDDEN = "zqzqzqzqzqzq~", "vvkkvvkkvvkkvvkkvv"  # longer than the ends that a mask may show
_SYNTAX = "%{0,1}"  # breaks a table whose patterns are filled in with `%` or `format`
_CANARIES = {
    True: Rule(
        name="canary", title="A canary", keep=_KEPT, secret=_HIDDEN + _SYNTAX, keyword=_KEPT
    ),
    False: Rule(
        name="canary", title="A canary", keep="", secret=_HIDDEN + _SYNTAX, keyword=_HIDDEN
    ),
}


class Target:
    def __init__(self, source: bytes, evaluator: Evaluator) -> None:
        self.source, self._evaluator = source, evaluator
        self.functions = evaluator.project.settings.functions
        self._canary_outputs: dict[tuple[bytes, str], list[Value]] = {}
        self.writer = writer_for(evaluator.project.target)(source, evaluator.project.target)

    def outputs(self, source: bytes, inputs: Sequence[Value]) -> list[Value]:
        """Each function's for each input, with None where there is none."""
        return self.answers(source, [(f, given) for given in inputs for f in self.functions])

    def answers(self, source: bytes, calls: Sequence[tuple[str, Value]]) -> list[Value]:
        try:
            return [answer.output for answer in self._evaluator.probe(source, calls)]
        except CrashError:
            return [None] * len(calls)

    @cached_property
    def masks(self) -> dict[str, str]:
        """For each kind of rule."""
        texts = [filled(probe) for probe in _PROBES]
        inputs: list[Value] = [*texts, {"password": filled("SECRET")}]
        asked = (given for given in inputs for _ in self.functions)
        written = Counter(
            mask
            for given, output in zip(asked, self.outputs(self.source, inputs), strict=True)
            if output and (mask := _mask_in(own_text(given), own_text(output)))
        )
        strings = self.writer.strings()
        named = (text for name, text in strings.items() if MASK_NAME.search(name))
        known = [
            *(
                mask
                for mask, n in written.most_common()
                if n > 2 or _is_mask(mask, strings.values())
            ),
            *(text for text in named if _MASK.fullmatch(text) or _HIDING.fullmatch(text)),
        ]
        kinds = {SECRET, *(rule.kind for rule in library().personal)}
        return {kind: _mask_for(kind, known) for kind in kinds}

    @cached_property
    def placement(self) -> Placement:
        """The file's table if it has one, and steps for the rules that cannot go there."""
        table, reached = None, set[int]()
        for home in [home for home in self._homes if home.is_table][:MOST_HOMES]:
            may_be_better = not table or (home.keeps and not table.keeps)
            if may_be_better and len(now := self._tried(home)) >= max(len(reached), 1):
                table, reached = home, now
        steps, by_steps = self._steps
        # A table that misses a function would only repeat what the steps must do anyway.
        if not table or not reached >= by_steps:
            return Placement(None, steps)
        ignores_a_switch = table.is_optional and any(step.is_optional for step in steps)
        are_sound = by_steps >= reached and not ignores_a_switch
        return Placement(table, steps if are_sound or not table.keeps else ())

    @cached_property
    def placement_apart(self) -> Placement | None:
        """Steps alone, unless they would run for a caller who has swapped the table out."""
        table, steps = self.placement.table, self.placement.steps
        if not table or not steps or table.tests_keywords:
            return None
        ignores_a_switch = table.is_optional and any(step.is_optional for step in steps)
        return (
            None
            if ignores_a_switch or self._steps[1] < self._tried(table)
            else Placement(None, steps)
        )

    @cached_property
    def _homes(self) -> list[Home]:
        return self.writer.homes()

    @cached_property
    def _steps(self) -> tuple[tuple[Home, ...], set[int]]:
        steps, reached = [], set[int]()
        homes = [home for home in self._homes if not home.is_table][:MOST_HOMES]
        for number, home in enumerate(homes):
            if reached >= self._taking_text:
                break
            if (now := self._tried(home)) - reached:
                # Behind `if "@" in text:` a rule would miss most texts, so look further out.
                beside = (
                    h for h in homes[number:] if function_of(h.node) == function_of(home.node)
                )
                steps.append(next((h for h in beside if self._tried(h, lead="") >= now), home))
                reached |= now
        return tuple(steps), reached

    @cached_property
    def _taking_text(self) -> set[int]:
        return self._reached(self.source, keeps=False, hides=False, lead=_KEYWORDS)

    def _tried(self, home: Home, lead: str = _KEYWORDS) -> set[int]:
        placement = Placement(home) if home.is_table else Placement(steps=(home,))
        draft = self.writer.with_rules(placement, [_CANARIES[home.keeps]], self.masks)
        return self._reached(draft, home.keeps, hides=True, lead=lead)

    def _reached(self, source: bytes, keeps: bool, hides: bool, lead: str) -> set[int]:
        """The numbers of the functions that hide the canary, or else that show it."""
        if (source, lead) not in self._canary_outputs:
            self._canary_outputs[source, lead] = self.outputs(source, [lead + _KEPT + _HIDDEN])
        outputs = self._canary_outputs[source, lead]
        return {
            number
            for number, shown in enumerate(map(own_text, outputs))
            if (_HIDDEN not in shown) == hides
            and (_KEPT in shown)
            and not (keeps and "\\" in shown)
        }


def _mask_in(text: str, output: str) -> str:
    """What the output has in place of the stretch of the text that changed."""
    head = first_difference(text, output)
    tail = first_difference(text[head:][::-1], output[head:][::-1])
    put = output[head : len(output) - tail]
    put = match[0] if (match := _MASK.search(put)) else put
    if len(set(put)) == 1:  # it may be as long as the secret, which gives that away
        put = put[:8]
    return put if len(put) <= 40 and put.isprintable() and put not in text else ""


def _is_mask(text: str, constants: Collection[str]) -> bool:
    return bool(_MASK.fullmatch(text) or _HIDING.fullmatch(text) or text in constants)


def _mask_for(kind: str, known: Sequence[str]) -> str:
    """The file's own for that kind, or the one for anything, or one in the style of the others."""

    def label(mask: str) -> list[str]:
        words = [word for word in re.findall(r"[^\W_]+", mask) if not _HIDING.fullmatch(word)]
        return words if any(SECRET_WORD.search(w) or _KIND.search(w) for w in words) else []

    def is_own(mask: str) -> bool:
        words = " ".join(label(mask)).lower()
        return words == kind or (kind != SECRET and kind in words.split())  # as in [CREDIT_CARD]

    own = list(filter(is_own, known))
    if fitting := own + [mask for mask in known if not label(mask)]:
        return fitting[0]
    for mask in known:
        if _MASK.fullmatch(mask) or re.fullmatch(r"\w+", mask):
            first, last = label(mask)[0], label(mask)[-1]
            word = "_".join(kind.upper().split() if first.isupper() else kind.split())
            return mask[: mask.index(first)] + word + mask[mask.rindex(last) + len(last) :]
    return known[0] if known else DEFAULT_MASK
