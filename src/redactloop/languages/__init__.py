"""The one way to a target. Nothing outside this package knows how one is written or run."""

from pathlib import Path

from redactloop.config import Project
from redactloop.languages import python
from redactloop.languages.base import Language, Toolchain
from redactloop.languages.filter.running import Filter
from redactloop.languages.go import Go
from redactloop.languages.javascript import JavaScript
from redactloop.languages.other import OtherLanguage

_BY_SUFFIX: dict[str, Language] = {
    ".py": python,
    **dict.fromkeys((".js", ".mjs", ".cjs"), JavaScript("javascript")),
    **dict.fromkeys((".ts", ".mts", ".cts"), JavaScript("typescript")),
    ".go": Go("go"),
}


def language_of(target: Path) -> Language:
    return _BY_SUFFIX.get(target.suffix) or OtherLanguage.of(target)


def toolchain_of(copy: Project) -> Toolchain:
    return Filter(copy) if copy.settings.filter else language_of(copy.target).toolchain(copy)
