"""The one way to a target. Nothing outside this package knows how one is written or run."""

from pathlib import Path

from redactloop.errors import InputError
from redactloop.languages import python
from redactloop.languages.base import Language

_LANGUAGES: tuple[Language, ...] = (python,)


def language_of(target: Path) -> Language:
    for language in _LANGUAGES:
        if target.suffix in language.SUFFIXES:
            return language
    raise InputError(f"{target.name} is not a .py file; name the one that holds the redactor")
