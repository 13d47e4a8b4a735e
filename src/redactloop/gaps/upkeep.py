"""`cases check` and `cases promote`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from redactloop.cases.files import cases_in, read_document
from redactloop.cases.generator.catalogue import catalogue_with
from redactloop.cases.model import Entry
from redactloop.cases.sets import in_scope, read_case_set, revising_dev
from redactloop.cases.slow_inputs import slow_inputs_in
from redactloop.cases.write import add_entries, revising
from redactloop.config import Project, Settings, find_project
from redactloop.errors import InputError
from redactloop.gaps.trial import on_trial
from redactloop.interrupts import uninterrupted
from redactloop.repo.git import BRANCH_NAMESPACE, Repo
from redactloop.sandbox.hidden import is_known_gate


@dataclass(frozen=True)
class Comparison:
    """The ids in which two corpora differ."""

    other: Path
    is_identical: bool
    only_here: list[str]
    only_there: list[str]
    changed: list[str]


def check_files(paths: Sequence[Path]) -> dict[str, int | None]:
    """The number of cases in each; None for a file of shapes."""
    return {str(path): _count(path, str(path)) for path in paths}


def check_project(project: Project) -> dict[str, int | None]:
    read_case_set(project)  # an id may not stand in both files
    paths = filter(None, map(project.optional_file, ("corpus", "dev", "shapes")))
    if counts := {project.name(path): _count(path, project.name(path)) for path in paths}:
        return counts
    raise InputError("there is no corpus, dev set or shapes file to check")


def _count(path: Path, label: str) -> int | None:
    if path.suffix != ".toml":
        return len(_checked(path, label))
    if not path.is_file():
        raise InputError(f"{label}: no such file")
    catalogue_with(path, label)
    return None


def _checked(path: Path, label: str) -> list[Entry]:
    document = read_document(path, label)
    slow_inputs_in(document, label)
    cases_in(document["cases"], label, hidden=is_known_gate(path))
    return list(document["cases"])


def corpus_of(project: Project) -> Path:
    if corpus := project.optional_file("corpus"):
        return corpus
    raise InputError(f"{project.folder} has no corpus to compare")


def compare_corpora(own: Path, other: Path) -> Comparison:
    """`other` is a case file, or a repo. One in another language has no settings."""
    if other.is_dir():
        try:
            project = find_project(other.resolve(), other.resolve())
        except InputError:
            other /= Settings.model_fields["corpus"].default
        else:
            other = corpus_of(project)
    if is_known_gate(own) or is_known_gate(other):
        raise InputError("a gate cannot be compared, since that would show its cases")
    here, there = ({e["id"]: e for e in _checked(path, str(path))} for path in (own, other))
    return Comparison(
        other,
        is_identical=own.read_bytes() == other.read_bytes(),
        only_here=[name for name in here if name not in there],
        only_there=[name for name in there if name not in here],
        changed=[name for name in here if name in there and here[name] != there[name]],
    )


def passing_dev_cases(project: Project) -> tuple[list[Entry], int]:
    """As the file has them, and how many it has in scope."""
    read_case_set(project)
    dev = project.optional_file("dev")
    entries = read_document(dev, project.name(dev))["cases"] if dev else []
    cases = [case for case in cases_in(entries, "the dev set") if in_scope(case, project.settings)]
    with on_trial(project) as trial:
        failing = {pair.case.id for pair in trial.evaluator.score(trial.source, cases).failures}
    passing = {case.id for case in cases} - failing
    return [entry for entry in entries if entry["id"] in passing], len(cases)


def move_to_corpus(project: Project, entries: Sequence[Entry]) -> None:
    repo = Repo.around(project.folder)
    if repo and (branch := repo.current_branch()).startswith(BRANCH_NAMESPACE):
        raise InputError(f"on {branch} only the target may change; merge it, then promote there")
    if not project.settings.corpus:
        raise InputError('there is no corpus to move cases to: "corpus" must name a file')
    path, moved = project.path(project.settings.corpus), {entry["id"] for entry in entries}
    revised_dev = revising_dev(project)
    # The corpus is saved first, so that no fault can leave a case in neither file.
    with uninterrupted():
        with revising(path, project.name(path), "Cases that must go on passing.") as corpus:
            add_entries(corpus, entries)
        with revised_dev as dev:
            dev["cases"] = [entry for entry in dev["cases"] if entry["id"] not in moved]
