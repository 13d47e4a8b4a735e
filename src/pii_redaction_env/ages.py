"""Reads what a wording says about an age: "47", "in her late forties", "40-49", "over 60"."""

import re
from collections.abc import Iterator

from redactloop.envs.plain import DIGIT_WORDS, plain

_DECADE_NAMES = ("twenties", "thirties", "forties", "fifties", "sixties", "seventies", "eighties")
DECADES = dict(zip(range(20, 90, 10), _DECADE_NAMES, strict=True))

_THIS_YEAR = 2025  # the documents are dated within a year of it
_TENS = {name[:-3] + "y": tens for tens, name in DECADES.items()}
_IN_WORDS = re.compile(rf"\b({'|'.join(_TENS)})(?:[\s-]?({'|'.join(DIGIT_WORDS)}))?\b")
# People disagree on where a part of a decade begins, so each is read as widely as it is used.
_PARTS = {"early": (0, 7), "late": (3, 10), None: (0, 10)}
_LIFE_STAGES = {"middle aged": range(40, 66), "young adult": range(18, 40)}
_CLAIM = re.compile(
    r"""(?: (?P<part>early|late) [\s_-]? )? (?<!\d) (?P<decade>\d0) (?:['’]?s|[\s-]?something)\b
      | (?<!\d) (?P<low>\d\d) \s? (?:[-_]|to|through|and|or) \s? (?P<high>\d\d) (?!\d)
      | (?: over|above|older\ than ) \s (?P<over>\d\d) (?!\d) | (?<!\d) (?P<plus>\d\d) \+
      | (?: under|below|younger\ than ) \s (?P<under>\d\d) (?!\d)
      | (?<!\d) (?P<born> 19\d\d|200\d ) (?![\ds])
      | (?P<stage> middle\ aged | young\ adult )
      | (?<!\d) (?P<exact> \d [\W_]{0,3} \d ) (?!\d)""",
    re.VERBOSE,
)


def claims(wording: str) -> Iterator[range]:
    """The ages that each statement in it allows."""
    text = plain(wording).casefold().replace("middle-aged", "middle aged")
    for tens, name in DECADES.items():
        text = text.replace(name, f"{tens}s")
    text = _IN_WORDS.sub(lambda n: str(_TENS[n[1]] + DIGIT_WORDS.index(n[2] or "zero")), text)
    for claim in _CLAIM.finditer(text):
        if claim["decade"]:
            yield range(*(int(claim["decade"]) + edge for edge in _PARTS[claim["part"]]))
        elif claim["low"]:
            yield range(int(claim["low"]), int(claim["high"]) + 1)
        elif bound := int(claim["over"] or claim["plus"] or claim["under"] or 0):
            if bound % 5:  # "just over 51" is an age
                yield range(bound, bound + 1)
            yield range(bound) if claim["under"] else range(bound, 100)
        elif claim["born"]:
            yield range(age := _THIS_YEAR - int(claim["born"]), age + 1)
        elif claim["stage"]:
            yield _LIFE_STAGES[claim["stage"]]
        elif claim["exact"]:
            yield range(age := int(re.sub(r"\D", "", claim["exact"])), age + 1)
