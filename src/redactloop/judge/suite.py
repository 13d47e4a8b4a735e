"""The cases that a project is scored on: its corpus and dev set, narrowed to its scopes."""

import re
from contextlib import AbstractContextManager
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from unicodedata import normalize

from redactloop.cases.files import cases_in, read_document
from redactloop.cases.model import Case
from redactloop.cases.write import Document, revising
from redactloop.config import Project, Settings
from redactloop.errors import InputError
from redactloop.judge.awkward import Awkward, slow_inputs_in
from redactloop.text import listing, quoted, slug


@dataclass(frozen=True)
class Suite:
    scored: list[Case]
    out_of_scope: list[Case]
    slow_inputs: list[Awkward]

    @property
    def cases(self) -> list[Case]:
        return self.scored + self.out_of_scope


def in_scope(case: Case, settings: Settings) -> bool:
    return settings.scopes is None or case.scope is None or case.scope in settings.scopes


def read_suite(project: Project) -> Suite:
    """It may be empty, as it is before the first `find`."""
    settings = project.settings
    suite = Suite([], [], [])
    homes: dict[str, str] = {}
    for path in dict.fromkeys(filter(None, map(project.optional_file, ("corpus", "dev")))):
        name = project.name(path)
        document = read_document(path, name)
        suite.slow_inputs.extend(slow_inputs_in(document, name))
        for position, case in enumerate(cases_in(document["cases"], name), start=1):
            if homes.setdefault(case.id, name) != name:
                raise InputError(
                    f"{name}: case {position} ({quoted(case.id)}): "
                    f"duplicate id, also used in {homes[case.id]}"
                )
            if in_scope(case, settings):
                suite.scored.append(case)
            elif meant := _meant_scope(case.scope, settings.scopes):
                raise InputError(
                    f"{name}: case {position} ({quoted(case.id)}): its scope is "
                    f"{quoted(str(case.scope))}, but {project.name(project.settings_file)} has "
                    f'{quoted(meant)} under "scopes"; correct the one that is misspelled'
                )
            else:
                suite.out_of_scope.append(case)
    return suite


@cache
def _meant_scope(scope: str, listed: tuple[str, ...]) -> str | None:
    """A slip in either place would quietly take cases out of the score. Numbers are no slips."""
    for other in listed:
        one, two = (slug(normalize("NFKC", name)) for name in (scope, other))
        is_close = abs(len(one) - len(two)) <= 1 and SequenceMatcher(None, one, two).ratio() >= 0.9
        if is_close and re.findall(r"\d+", one) == re.findall(r"\d+", two):
            return other
    return None


def load_suite(project: Project) -> Suite:
    settings, suite = project.settings, read_suite(project)
    if suite.out_of_scope and not suite.scored:
        present = sorted({str(case.scope) for case in suite.out_of_scope})
        raise InputError(f'"scopes" leaves no case to score; the cases have {listing(present)}')
    if not suite.scored:
        raise InputError(
            f'no cases to score: the corpus ("{settings.corpus}") and the dev set '
            f'("{settings.dev}") are empty or absent; `redactloop find` makes some'
        )
    return suite


def revising_dev(project: Project) -> AbstractContextManager[Document]:
    settings = project.settings
    path = project.path(settings.dev)
    if not settings.dev or (settings.corpus and path == project.path(settings.corpus)):
        raise InputError('there is no dev set to add to: "dev" must name a file of its own')
    return revising(path, project.name(path), "Known gaps of the redactor.")
