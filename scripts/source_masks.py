"""Finds the masks that a redactor would put into source code, outside its strings and comments."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from pygments.lexers import get_lexer_for_filename  # type: ignore[import,unused-ignore]
from pygments.token import Comment, String  # type: ignore[import,unused-ignore]

from redactloop.redact import Finding

LANGUAGES = {".py": "Python", ".ts": "TypeScript", ".go": "Go", ".rs": "Rust", ".java": "Java"}


class Mask(NamedTuple):
    in_code: bool
    value: str
    line: str


def sources(folder: Path) -> Iterator[tuple[Path, str]]:
    """Each distinct source file. Packages often ship the same one twice."""
    seen = set()
    for path in sorted(folder.rglob("*")):
        if path.suffix in LANGUAGES and path.is_file():
            text = path.read_text(encoding="utf-8", errors="replace")
            if text not in seen:
                seen.add(text)
                yield path, text


def masks(path: Path, text: str, find: Callable[[str], list[Finding]]) -> Iterator[Mask]:
    """A mask is in code if it covers any visible character that is in no string or comment."""
    if not (findings := find(text)):
        return
    code = bytearray(len(text))
    for start, kind, token in get_lexer_for_filename(path.name).get_tokens_unprocessed(text):
        if kind not in String and kind not in Comment and re.search(r"\S", token):
            code[start : start + len(token)] = b"\1" * len(token)
    for start, end, *_ in findings:
        line = text[text.rfind("\n", 0, start) + 1 : end] + text[end : end + 80].partition("\n")[0]
        yield Mask(any(code[start:end]), text[start:end], line.strip())
