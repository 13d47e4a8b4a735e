"""Reads `redactor-examples.txt`: texts with the exact output that the bundled redactor owes."""

import re
from pathlib import Path
from typing import NamedTuple

from redactloop.cases.draw import draw
from redactloop.redact import MASK

DRAWN = {
    "P": "[A-Z][aeiou][lmnr][aeiou][dkt][1-9][0-9][A-Z][aeiou][lmnr][aeiou][dkt]",
    "T": "[a-z][1-9][A-Z][1-9][a-z][A-Z][1-9][a-z][A-Za-z0-9]{24}",
    "H": "[a-f][0-9][a-f0-9]{30}",
    "B": r"[a-z][1-9][A-Z][1-9][a-z][A-Z][1-9][a-z][A-Za-z0-9]{17}\+[A-Za-z0-9]{17}=",
    "U": "[a-f0-9]{8}-[a-f0-9]{4}-4[a-f0-9]{3}-a[a-f0-9]{3}-[a-f0-9]{12}",
}


class Example(NamedTuple):
    section: str
    text: str
    expected: str

    @property
    def is_personal(self):
        return self.section.startswith("personal")


def _example(section, line):
    def drawn(slot):
        return draw(line, f"V{slot.start()}", DRAWN.get(slot[1], slot[1]))

    marked = re.sub("‹(.*?)›", drawn, line).replace("¶", "\n")
    return Example(section, re.sub("[«»]", "", marked), re.sub("(?s)«.*?»", MASK, marked))


def _examples():
    section = None
    for line in Path(__file__).with_name("redactor-examples.txt").read_text("utf-8").split("\n"):
        if line.startswith("== "):
            section = line[3:]
        elif line and section:
            yield _example(section, line)


EXAMPLES = list(_examples())
