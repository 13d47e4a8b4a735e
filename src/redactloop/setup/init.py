"""`init`: sets a repo up around its own redactor, and overwrites nothing."""

import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import tomlkit

from redactloop.agents.prompt import default_program
from redactloop.cases.files import cases_in, load_cases
from redactloop.cases.generator.catalogue import load_catalogue
from redactloop.cases.kinds import PII
from redactloop.cases.model import Entry
from redactloop.cases.sets import read_case_set
from redactloop.cases.write import as_json, new_document
from redactloop.config import Project, Settings, project_in
from redactloop.errors import CandidateError, InputError
from redactloop.gate.locate import locate_gate, require_outside
from redactloop.gate.make import new_gate
from redactloop.gate.records import default_gate, require_recordable
from redactloop.judge.evaluator import Evaluator
from redactloop.languages import language_of
from redactloop.matching.pairs import asking_only_for_kept
from redactloop.repo.copies import copy_checkout
from redactloop.repo.git import BRANCH_NAMESPACE, Repo
from redactloop.saving import replace_file
from redactloop.setup.discovery import Chooser, Discovery
from redactloop.setup.locate import (
    Means,
    checked_target,
    names_functions,
    project_around,
)
from redactloop.setup.starter import ORIGIN, require_known, starter_entries, try_cases
from redactloop.text import listing

MOST_TRIED_ALONE = 8  # test files, once they have failed to run together


@dataclass(frozen=True)
class Wishes:
    file: Path
    start: Path
    choose_functions: Chooser
    choose_scopes: Callable[[Sequence[str]], Sequence[str]]
    means: Means
    scopes: Sequence[str] = ()


@dataclass
class Plan:
    """What `init` would write. Making it changes nothing."""

    project: Project
    passing: list[Entry] = field(default_factory=list)
    failing: list[Entry] = field(default_factory=list)
    unusable: dict[str, str] = field(default_factory=dict)  # why the target has no output, by id
    failing_in_corpus: int = 0
    test_runner: str = ""
    test_trouble: str = ""  # why the new test cannot run in the judge
    own_tests_trouble: str = ""  # why the project's own tests of the target cannot
    contents: dict[Path, str] = field(default_factory=dict)


def plan(wishes: Wishes) -> Plan:
    target = checked_target(wishes.file)
    repo = Repo.around(target.parent)
    if repo is None:
        raise InputError(f"{wishes.file} is not in a git repository; run `git init` first")
    if (branch := repo.current_branch()).startswith(BRANCH_NAMESPACE):
        raise InputError(f"on {branch} only the target may change; switch to your own branch")
    project = project_around(target, wishes.start, repo, wishes.means)
    is_new = not project.settings.functions
    if is_new:
        _require_free_folder(project)
        project = language_of(target).with_test_places(project)
        project = project.overridden(tests="" if project.settings.filter else None)
    else:
        _require_agreement(project, wishes)

    require_outside(default_gate(project), project)
    present = read_case_set(project).cases
    known = sorted({*load_catalogue(project).scopes, *(c.scope for c in present if c.scope)})
    require_known(wishes.scopes, known)
    with tempfile.TemporaryDirectory(prefix="redactloop-init-") as name:
        temporary = Path(name).resolve()
        copy = copy_checkout(project.overridden(tests=""), temporary / "repo")
        evaluator = wishes.means.evaluator(copy, temporary)
        if is_new:
            evaluator = Discovery(evaluator).settled(
                wishes.means.functions, wishes.choose_functions
            )
            scopes = tuple(dict.fromkeys(wishes.scopes or wishes.choose_scopes(known)))
            evaluator = evaluator.overridden(scopes=scopes or None)
        elif not names_functions(project):
            _require_default_functions(Discovery(evaluator), project, wishes)
        made = Plan(evaluator.project.moved_to(repo.root).overridden(tests=project.settings.tests))
        made.test_runner = evaluator.runner.toolchain.test_runner
        entries = sorted(starter_entries(made.project.settings.scopes), key=lambda e: e["family"])
        taken = {case.id for case in present}
        _sort_cases(made, evaluator, [entry for entry in entries if entry["id"] not in taken])
        _fill_in(made, evaluator)
        if is_new:
            _try_the_test(made, evaluator)
            _add_own_tests(made, evaluator)
            made.contents[project.settings_file] = _as_toml(made)
    return made


def carry_out(made: Plan) -> tuple[Path, bool]:
    """The gate, and whether it is new."""
    if not locate_gate(None, made.project):
        require_recordable(made.project)
    for path in made.contents:  # first, so that a folder that cannot be made leaves no file
        path.parent.mkdir(parents=True, exist_ok=True)
    for path, content in made.contents.items():
        replace_file(path, content.encode())
    own = default_gate(made.project)
    if gate := locate_gate(None, made.project) or (own if own.exists() else None):
        return gate, False
    return new_gate(made.project, own, replace=False).path, True


def _require_free_folder(project: Project) -> None:
    if other := project_in(project.folder, project.tree):
        raise InputError(
            f"{other.name(other.settings_file)} already has the target {other.settings.target}, "
            "and init overwrites nothing; edit it to change the target"
        )


def _require_agreement(project: Project, wishes: Wishes) -> None:
    stored = project_in(project.folder, project.tree)
    assert stored, "these settings came from that folder"
    for key, wished in (("functions", wishes.means.functions), ("scopes", wishes.scopes)):
        is_set = key in stored.settings.model_fields_set
        if (
            wished
            and (is_set or PII in wished)
            and {*wished} != {*(getattr(stored.settings, key) or ())}
        ):
            break
    else:
        old, new = stored.settings.model_dump(), project.settings.model_dump()
        key = next((key for key in old if old[key] != new[key]), "")
    if key:
        raise InputError(
            f'{project.name(project.settings_file)} has another "{key}", and init overwrites '
            "nothing; edit it, or leave the option out"
        )


def _require_default_functions(discovery: Discovery, project: Project, wishes: Wishes) -> None:
    found = discovery.settled(wishes.means.functions, wishes.choose_functions).settings.functions
    if set(found) != set(project.settings.functions):
        raise InputError(
            f"{project.name(project.settings_file)} names no functions, and init overwrites "
            f"nothing; add this to its settings: {tomlkit.dumps({'functions': found}).strip()}"
        )


def _sort_cases(made: Plan, evaluator: Evaluator, entries: list[Entry]) -> None:
    for entry, pairs in zip(entries, try_cases(evaluator, cases_in(entries, "")), strict=True):
        if trouble := next((pair.trouble for pair in pairs if pair.trouble), ""):
            made.unusable[entry["id"]] = trouble  # in the dev set, it would leave no score
        else:
            passes = all(pair.failure in (None, "context") and pair.idempotent for pair in pairs)
            (made.passing if passes else made.failing).append(asking_only_for_kept(entry, pairs))
    if corpus := made.project.optional_file("corpus"):
        results = try_cases(evaluator, load_cases(corpus))
        made.failing_in_corpus = sum(not all(pair.passed for pair in pairs) for pairs in results)


def _fill_in(made: Plan, evaluator: Evaluator) -> None:
    project, settings = made.project, made.project.settings
    corpus = new_document(f"Cases that must go on passing. {ORIGIN}", made.passing)
    dev = new_document(f"Known gaps of the redactor, by family. {ORIGIN}", made.failing)
    files = [(settings.corpus, as_json(corpus)), (settings.dev, as_json(dev))]
    test = project.path(settings.tests).resolve()
    if settings.tests and not test.exists():
        if not test.is_relative_to(project.folder):
            raise InputError(f"{settings.tests} leads out of {project.folder}, so it cannot be run")
        if settings.corpus and not made.failing_in_corpus:
            files.append(
                (settings.tests, _corpus_test(evaluator, test.relative_to(project.folder)))
            )
        else:
            made.project = project.overridden(tests=Settings.model_fields["tests"].default)
    files.append((settings.program, default_program()))
    contents = {project.path(name): content for name, content in files if name}
    made.contents = {path: text for path, text in contents.items() if not os.path.lexists(path)}


def _corpus_test(evaluator: Evaluator, place: Path) -> str:
    def raises(function: str) -> bool:
        [answer] = evaluator.probe(evaluator.project.target.read_bytes(), [(function, "x")])
        return bool(answer.raised)

    return evaluator.runner.corpus_test(evaluator.project, place, raises)


def _try_the_test(made: Plan, evaluator: Evaluator) -> None:
    """A project's conftest.py may want a database. The judge scores the corpus itself anyway."""
    project, copy = made.project, evaluator.project
    if project.path(project.settings.tests) not in made.contents:
        return
    for path, content in made.contents.items():
        if (place := copy.tree / project.name(path)).resolve().is_relative_to(copy.tree):
            replace_file(place, content.encode())
    try:
        evaluator.overridden(tests=project.settings.tests).run_tests(copy.target.read_bytes())
    except CandidateError as error:
        made.test_trouble = str(error)


def _add_own_tests(made: Plan, evaluator: Evaluator) -> None:
    """Those that run confined. A review runs the others with the whole suite."""
    project, source = made.project, evaluator.project.target.read_bytes()
    if project.settings.filter:
        return
    found = [n for n in evaluator.language.tests_of(project) if n != project.settings.tests]

    def can_run(names: Sequence[str]) -> bool:
        try:
            return bool(evaluator.overridden(more_tests=names).run_tests(source).passed)
        except CandidateError as error:
            made.own_tests_trouble = f"{listing(names)}: {error}"
            return False

    if found and not can_run(found):
        found = [name for name in found[:MOST_TRIED_ALONE] if len(found) > 1 and can_run([name])]
    made.project = project.overridden(more_tests=tuple(found))


def _as_toml(made: Plan) -> str:
    settings = made.project.settings
    table = settings.model_dump(mode="json", exclude_defaults=True)
    chosen = {"target": settings.target, "functions": list(settings.functions)}
    by_default = Settings(target=settings.target).takes_values
    plain = [name for name in settings.functions if name not in settings.object_functions]
    if all(by_default(name) == settings.takes_values(name) for name in plain):
        table.pop("value_functions", None)
    if settings.filter:  # which implies these
        del chosen["functions"], table["functions"], table["tests"]
    return tomlkit.dumps(chosen | table | ({"tests": ""} if made.test_trouble else {}))
