"""The cases that a project is scored on: its corpus and dev set, narrowed to its scopes."""

from dataclasses import dataclass

from redactloop.cases.files import load_cases
from redactloop.cases.model import Case
from redactloop.config import Project, Settings
from redactloop.errors import InputError
from redactloop.text import listing, quoted


@dataclass(frozen=True)
class Suite:
    scored: list[Case]
    out_of_scope: list[Case]


def in_scope(case: Case, settings: Settings) -> bool:
    return settings.scopes is None or case.scope is None or case.scope in settings.scopes


def load_suite(project: Project) -> Suite:
    settings = project.settings
    suite = Suite([], [])
    homes: dict[str, str] = {}
    for path in dict.fromkeys(filter(None, map(project.optional_file, ("corpus", "dev")))):
        name = project.name(path)
        for position, case in enumerate(load_cases(path, name), start=1):
            if homes.setdefault(case.id, name) != name:
                raise InputError(
                    f"{name}: case {position} ({quoted(case.id)}): "
                    f"duplicate id, also used in {homes[case.id]}"
                )
            (suite.scored if in_scope(case, settings) else suite.out_of_scope).append(case)
    if suite.out_of_scope and not suite.scored:
        present = sorted({str(case.scope) for case in suite.out_of_scope})
        raise InputError(f'"scopes" leaves no case to score; the cases have {listing(present)}')
    if not suite.scored:
        raise InputError(
            f'no cases to score: the corpus ("{settings.corpus}") and the dev set '
            f'("{settings.dev}") are empty or absent'
        )
    return suite
