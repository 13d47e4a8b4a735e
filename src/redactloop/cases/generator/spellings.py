"""The ways to write a name, and to write a value so that its end is beyond doubt."""

import html
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from urllib.parse import quote

CASINGS: dict[str, Callable[[Sequence[str]], str]] = {
    "snake": "_".join,
    "upper": lambda words: "_".join(words).upper(),
    "camel": lambda words: words[0] + "".join(map(str.capitalize, words[1:])),
    "pascal": lambda words: "".join(map(str.capitalize, words)),
    "kebab": "-".join,
    "header": lambda words: "-".join(map(str.capitalize, words)),
    "dotted": ".".join,
    "flat": "".join,
    "upper-flat": lambda words: "".join(words).upper(),
    "spaced": " ".join,
    "title": lambda words: " ".join(map(str.capitalize, words)),
}
ASCII_CASINGS = ("upper", "kebab", "header", "upper-flat")  # of variables, flags and headers


def words_of(name: str) -> tuple[str, ...]:
    """The same words, however a person wrote the name."""
    return tuple(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


@dataclass(frozen=True)
class Spelling:
    """None changes ASCII letters, digits, `-` or `_`, so those can be drawn afterwards."""

    encode: Callable[[str], str] = str
    never: str = r"\n"  # a regex for the characters that cannot be written this way

    def allows(self, characters: str) -> bool:
        return not re.search(self.never, characters)


SPELLINGS = {
    "bare": Spelling(never=r"""[\s"'`,;&<>(){}\[\]|\\$#]"""),
    "word": Spelling(never=r"[^A-Za-z0-9_-]"),
    "number": Spelling(never=r"\D|^0"),
    "line": Spelling(never=r"""[\s"'`\\]"""),
    "userinfo": Spelling(never=r"""[\s"'`\\<>]"""),
    "quoted": Spelling(never=r"""[\n"'`\\]"""),
    "block": Spelling(never=r"\0"),
    "json": Spelling(lambda text: json.dumps(text, ensure_ascii=False)[1:-1]),
    "json-ascii": Spelling(lambda text: json.dumps(text)[1:-1]),
    "repr": Spelling(lambda text: repr(f'{text}"')[1:-2]),
    "doubled": Spelling(lambda text: text.replace("'", "''"), never=r"[\n\\]"),
    "braces": Spelling(lambda text: text.replace("}", "}}")),
    "xml": Spelling(html.escape),
    "percent": Spelling(lambda text: quote(text, safe="")),
    "crlf": Spelling(lambda text: text.replace("\n", "\r\n")),
}
