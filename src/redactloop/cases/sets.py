"""The cases that a project is scored on: its corpus and dev set, narrowed to its scopes."""

import re
from contextlib import AbstractContextManager
from dataclasses import dataclass
from difflib import SequenceMatcher
from unicodedata import normalize

from redactloop.cases.files import cases_in, read_document
from redactloop.cases.model import Case
from redactloop.cases.slow_inputs import SlowInput, slow_inputs_in
from redactloop.cases.write import Document, revising
from redactloop.config import Project, Settings
from redactloop.errors import InputError
from redactloop.text import listing, quoted, slug


@dataclass(frozen=True)
class CaseSet:
    scored: list[Case]
    out_of_scope: list[Case]
    slow_inputs: list[SlowInput]

    @property
    def cases(self) -> list[Case]:
        return self.scored + self.out_of_scope


def in_scope(case: Case, settings: Settings) -> bool:
    return settings.scopes is None or case.scope is None or case.scope in settings.scopes


def read_case_set(project: Project) -> CaseSet:
    """It may be empty, as it is before the first `find`."""
    settings = project.settings
    case_set = CaseSet([], [], [])
    homes: dict[str, str] = {}
    for path in dict.fromkeys(filter(None, map(project.optional_file, ("corpus", "dev")))):
        name = project.name(path)
        document = read_document(path, name)
        case_set.slow_inputs.extend(slow_inputs_in(document, name))
        for position, case in enumerate(cases_in(document["cases"], name), start=1):
            if homes.setdefault(case.id, name) != name:
                raise InputError(
                    f"{name}: case {position} ({quoted(case.id)}): "
                    f"duplicate id, also used in {homes[case.id]}"
                )
            (case_set.scored if in_scope(case, settings) else case_set.out_of_scope).append(case)
    _check_scopes(project, case_set, homes)
    return case_set


def _check_scopes(project: Project, case_set: CaseSet, homes: dict[str, str]) -> None:
    """A slip in either place would quietly take cases out of the score."""
    used = {case.scope for case in case_set.scored}
    for scope, case in {str(case.scope): case for case in reversed(case_set.out_of_scope)}.items():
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


def load_case_set(project: Project) -> CaseSet:
    settings, case_set = project.settings, read_case_set(project)
    if case_set.out_of_scope and not case_set.scored:
        present = sorted({str(case.scope) for case in case_set.out_of_scope})
        raise InputError(f'"scopes" leaves no case to score; the cases have {listing(present)}')
    if not case_set.scored:
        raise InputError(
            f'no cases to score: the corpus ("{settings.corpus}") and the dev set '
            f'("{settings.dev}") are empty or absent; `redactloop find` makes some'
        )
    return case_set


def revising_dev(project: Project) -> AbstractContextManager[Document]:
    settings = project.settings
    path = project.path(settings.dev)
    if not settings.dev or (settings.corpus and path == project.path(settings.corpus)):
        raise InputError('there is no dev set to add to: "dev" must name a file of its own')
    return revising(path, project.name(path), "Known gaps of the redactor.")
