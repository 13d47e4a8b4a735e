"""The cases that a project is scored on: its corpus and dev set, narrowed to its scopes."""

import re
from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from unicodedata import normalize

from redactloop.cases.files import cases_in, read_document
from redactloop.cases.kinds import PII
from redactloop.cases.model import Case
from redactloop.cases.slow_inputs import SlowInput, slow_inputs_in
from redactloop.cases.write import Document, revising
from redactloop.config import Project, Settings
from redactloop.errors import InputError
from redactloop.text import listing, quoted, slug

_FILES = {"corpus": "the corpus", "dev": "the dev set"}  # by setting


@dataclass(frozen=True)
class CaseSet:
    scored: list[Case]
    out_of_scope: list[Case]
    slow_inputs: list[SlowInput]
    unscored_files: list[str] = field(default_factory=list)  # settings; all cases out of scope

    @property
    def cases(self) -> list[Case]:
        return self.scored + self.out_of_scope


def in_scope(case: Case, settings: Settings) -> bool:
    return settings.scopes is None or case.scope is None or case.scope in settings.scopes


def hides_personal_data(scopes: Collection[str] | None) -> bool:
    """Only where a person chose it. With no scopes set, just a project's own cases of it count."""
    return PII in (scopes or ())


def read_case_set(project: Project) -> CaseSet:
    """It may be empty, as it is before the first `find`."""
    settings = project.settings
    case_set = CaseSet([], [], [])
    homes: dict[str, str] = {}
    for path, key in {path: key for key in _FILES if (path := project.optional_file(key))}.items():
        name, scored_before = project.name(path), len(case_set.scored)
        document = read_document(path, name)
        case_set.slow_inputs.extend(slow_inputs_in(document, name))
        for position, case in enumerate(cases_in(document["cases"], name), start=1):
            if homes.setdefault(case.id, name) != name:
                raise InputError(
                    f"{name}: case {position} ({quoted(case.id)}): "
                    f"duplicate id, also used in {homes[case.id]}"
                )
            (case_set.scored if in_scope(case, settings) else case_set.out_of_scope).append(case)
        if document["cases"] and len(case_set.scored) == scored_before:
            case_set.unscored_files.append(key)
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
    """The cases for a score, which must never fall because some of them went missing."""
    settings, case_set = project.settings, read_case_set(project)
    present = listing(sorted({str(case.scope) for case in case_set.out_of_scope}))
    if case_set.out_of_scope and not case_set.scored:
        raise InputError(f'"scopes" leaves no case to score; the cases have {present}')
    if not case_set.scored:
        raise InputError(
            f'no cases to score: the corpus ("{settings.corpus}") and the dev set '
            f'("{settings.dev}") are empty or absent; `redactloop find` makes some'
        )
    for key in case_set.unscored_files:
        raise InputError(
            f'"scopes" leaves no case of {_FILES[key]} ({getattr(settings, key)}) to score; add '
            f'one of {present} to "scopes", or set {key} = "" if that is meant'
        )
    for key in _FILES:
        if _is_absent(project, key) and not _never_had(project, key):
            raise _missing(project, key, f'set {key} = "" if there is to be none')
    return case_set


def _is_absent(project: Project, key: str) -> bool:
    return bool(value := getattr(project.settings, key)) and not project.path(value).exists()


def _never_had(project: Project, key: str) -> bool:
    """Only git can tell, so outside it and in a shallow clone the settings have to say so."""
    # `init` writes both files, so while its corpus is not committed, git has not seen either.
    is_from_init = (
        key == "dev" and project.settings.corpus == Settings.model_fields["corpus"].default
    )
    return project.has_history("corpus" if is_from_init else None) and not project.has_lost(key)


def _missing(project: Project, key: str, if_meant: str) -> InputError:
    return InputError(
        f"{_FILES[key]} {getattr(project.settings, key)} does not exist, and a score without it "
        f'could be too low; put it back, give its new place as "{key}" in '
        f"{project.name(project.settings_file)}, or {if_meant}"
    )


def revising_dev(project: Project) -> AbstractContextManager[Document]:
    settings = project.settings
    path = project.path(settings.dev)
    if not settings.dev or (settings.corpus and path == project.path(settings.corpus)):
        raise InputError('there is no dev set to add to: "dev" must name a file of its own')
    if _is_absent(project, "dev") and project.has_lost("dev"):  # a new one would hide the loss
        raise _missing(project, "dev", "write [] into it to start anew")
    return revising(path, project.name(path), "Known gaps of the redactor.")
