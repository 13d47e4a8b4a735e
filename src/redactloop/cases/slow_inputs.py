"""Inputs that stall careless redactors: one unit repeated many times, between "head" and "tail"."""

from collections.abc import Iterable
from dataclasses import dataclass

from redactloop.cases.model import Value
from redactloop.errors import InputError

SLOW_INPUTS = "slow_inputs"  # the key under which a case file adds its own
MOST_SLOW_INPUTS, LONGEST_PART = 200, 1000

# Many redactors skip their slow rules unless they first see a word like these.
KEYWORDS = "password passwd pwd secret token key auth bearer cookie credential sig @ :// = :"


@dataclass(frozen=True)
class SlowInput:
    head: str
    unit: str
    tail: str = ""
    bare: bool = False  # without the keywords, for rules anchored at the start of the text

    @property
    def name(self) -> str:
        parts = (self.head and repr(self.head), f"{self.unit!r}*N", self.tail and repr(self.tail))
        return "+".join(filter(None, parts))

    def text(self, repeats: int, keywords: str = "") -> str:
        """The keywords come first: at the end, an `@` could let a stalling match succeed."""
        opening = "" if self.bare else f"{keywords} {KEYWORDS};\n"
        return opening + self.head + self.unit * repeats + self.tail


def slow_inputs_in(document: dict[str, Value], label: str) -> list[SlowInput]:
    entries = document.get(SLOW_INPUTS, [])
    if not isinstance(entries, list) or len(entries) > MOST_SLOW_INPUTS:
        raise InputError(f'{label}: "{SLOW_INPUTS}" must be a list of at most {MOST_SLOW_INPUTS}')
    for position, entry in enumerate(entries, start=1):
        if not (
            isinstance(entry, dict)
            and entry.get("unit")
            and entry.keys() <= {"head", "unit", "tail"}
            and all(isinstance(part, str) and len(part) <= LONGEST_PART for part in entry.values())
        ):
            raise InputError(
                f'{label}: "{SLOW_INPUTS}" entry {position} must have a "unit", and may have a '
                f'"head" and a "tail": strings of up to {LONGEST_PART:,} characters'
            )
    return [
        SlowInput(entry.get("head", ""), entry["unit"], entry.get("tail", "")) for entry in entries
    ]


def add_slow_inputs(document: dict[str, Value], inputs: Iterable[SlowInput]) -> None:
    entries = [{"head": a.head, "unit": a.unit, "tail": a.tail} for a in inputs]
    document[SLOW_INPUTS] = [*document.get(SLOW_INPUTS, []), *entries]
    slow_inputs_in(document, "the dev set")


KNOWN_SLOW_INPUTS = (
    SlowInput("", "A"),
    SlowInput("", "A", "!", bare=True),
    SlowInput("", "a"),
    SlowInput("", "1"),
    SlowInput("", " ", "!"),
    SlowInput("", "\n", "!"),
    SlowInput("", "a_"),
    SlowInput("", "aB3-"),
    SlowInput("", "word "),
    SlowInput("", "eyJ"),
    SlowInput("", "key="),
    SlowInput("", "http://"),
    SlowInput("", "a:", "@"),
    SlowInput("postgres://", "u:"),
    SlowInput("token ", "QUJD"),
    SlowInput("password=", "\\"),
    SlowInput("password", " ", "!"),
    SlowInput("", "-----BEGIN RSA PRIVATE KEY-----\n"),
    SlowInput("", "password=hunter2 "),
    SlowInput("token.", "seg.", " ="),
    SlowInput("{'password': '", "\\"),
    SlowInput('{"password": "', "\\"),
)
