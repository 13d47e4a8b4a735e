"""A language that the tool cannot read or run by itself. Its target runs as a filter."""

import os
import re
from collections import Counter
from pathlib import Path

from redactloop.config import Project
from redactloop.errors import InputError
from redactloop.languages.base import Switch, Toolchain
from redactloop.languages.filter.running import Filter, words_of
from redactloop.languages.offers import Offer
from redactloop.languages.patterns import portable
from redactloop.languages.trees import TreeLanguage, unescaped, variable_switches

_NAMES = {".rs": "rust", ".rb": "ruby", ".sh": "shell", ".pl": "perl", ".kt": "kotlin"}
_COMMENT_LINE = re.compile(r"(?m)^[ \t]*(?://|#(?![\[!])).*")
# Raw strings, strings, and patterns between slashes or after sed's s. Each is looked for by itself.
_LITERALS = (
    re.compile(r'(#+)"(.{1,4000}?)"\1'),
    re.compile(r"""(["'`])((?:\\.|[^\\\n]){1,4000}?)\1"""),
    re.compile(r"(?:\bs|^|[\s(])([/|#,@!])((?:\\.|[^\\\n]){1,4000}?)\1", re.MULTILINE),
)
_VARIABLE = re.compile(r"""(?i:\$\{?|env\w*[({\[]["']?|env::var\w*\(")([A-Z][A-Z\d_]{2,})\b""")


class OtherLanguage(TreeLanguage):
    """What it says of a source is a guess, which can only give the judge more inputs to try."""

    MANIFESTS = ("Cargo.toml", "Gemfile", "pom.xml", "build.gradle", "composer.json", "mix.exs")

    @staticmethod
    def of(target: Path) -> "OtherLanguage":
        return OtherLanguage(_NAMES.get(target.suffix, target.suffix[1:] or "text"))

    def toolchain(self, copy: Project) -> Toolchain:
        if not copy.settings.filter:
            raise InputError(
                f"{copy.target.name} is not Python, JavaScript, TypeScript or Go; name the file "
                "that holds the redactor, or give --filter the command that runs it"
            )
        return Filter(copy)

    def bare_code(self, source: bytes) -> str:
        return _COMMENT_LINE.sub("", source.decode(errors="replace"))

    def literals(self, source: bytes) -> set[str]:
        code = self.bare_code(source)
        written = {found[2] for kind in _LITERALS for found in kind.finditer(code)}
        return {portable(read(text)) for text in written for read in (str, unescaped, _extended)}

    def switches(self, source: bytes, function: str) -> list[Switch]:
        return variable_switches(function, _VARIABLE.findall(self.bare_code(source)))

    def list_options(self, source: bytes, function: str) -> list[Switch]:
        return []  # a filter's arguments are those of the settings

    def impurities(self, source: bytes) -> Counter[str]:
        return Counter()  # only the kernel holds it

    def offers(self, source: bytes) -> list[Offer]:
        return []

    def with_test_places(self, project: Project) -> Project:
        is_cargo = (project.folder / "Cargo.toml").is_file()
        return project.overridden(suite="cargo test" if is_cargo else "")

    def loose_files(self, project: Project) -> list[str]:
        words = words_of(project.settings.filter) + words_of(project.settings.build)
        named = (os.path.normpath(word) for word in words)
        return [*super().loose_files(project), *(n for n in named if not n.startswith(("/", "..")))]

    def tests_of(self, project: Project) -> list[str]:
        return []


def _extended(pattern: str) -> str:
    """From the basic syntax of sed and grep."""
    return re.sub(r"\\([(){}|+?])", r"\1", pattern)
