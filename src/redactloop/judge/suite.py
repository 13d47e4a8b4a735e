"""The cases that a project is scored on: its corpus and dev set, narrowed to its scopes."""

import re
from contextlib import AbstractContextManager
from dataclasses import dataclass
from difflib import SequenceMatcher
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
            (suite.scored if in_scope(case, settings) else suite.out_of_scope).append(case)
    _check_scopes(project, suite, homes)
    return suite


def _check_scopes(project: Project, suite: Suite, homes: dict[str, str]) -> None:
    """A slip in either place would quietly take cases out of the score."""
    used = {case.scope for case in suite.scored}
    for scope, case in {str(case.scope): case for case in reversed(suite.out_of_scope)}.items():
        for listed in project.settings.scopes or ():
            is_shortened = listed not in used and f"-{slug(listed)}-" in f"-{slug(scope)}-"
            if is_shortened or _differ_by_a_slip(scope, listed):
                raise InputError(
                    f"{homes[case.id]}: case {quoted(case.id)}: its scope is {quoted(scope)}, but "
                    f'{project.name(project.settings_file)} has {quoted(listed)} under "scopes"; '
                    "correct the one that is misspelled"
                )


def _differ_by_a_slip(*names: str) -> bool:
    one, two = (slug(normalize("NFKC", name)) for name in names)
    is_close = abs(len(one) - len(two)) <= 1 and SequenceMatcher(None, one, two).ratio() >= 0.9
    return is_close and re.findall(r"\d+", one) == re.findall(r"\d+", two)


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
