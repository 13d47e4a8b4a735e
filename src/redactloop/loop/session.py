"""Starts or resumes a run, and always hands back the lock, the worktree and the branch."""

import secrets
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from redactloop.agents.base import CapReached
from redactloop.agents.choice import make_agent
from redactloop.agents.meter import RunMeter
from redactloop.agents.prompt import default_program
from redactloop.cases.sets import load_case_set
from redactloop.config import Project, find_project
from redactloop.errors import CandidateError, InputError
from redactloop.gate.locate import Gate, Wear, open_gate
from redactloop.gate.score import gate_metric
from redactloop.interrupts import uninterrupted
from redactloop.judge.base import Base
from redactloop.judge.evaluator import Evaluator, build_evaluator
from redactloop.loop.caps import Caps
from redactloop.loop.carrying import has_other_cases, work_of
from redactloop.loop.journal import Journal, reconcile
from redactloop.loop.orchestrator import Loop, Observer
from redactloop.loop.request import (
    Request,
    check_allowed,
    check_committed,
    choose_folder,
    choose_options,
    free_folder,
    reopens,
    uncommitted,
)
from redactloop.repo.copies import remove_tree
from redactloop.repo.git import Repo
from redactloop.repo.ledger import Attempt, last_kept
from redactloop.repo.runs import TEMPORARY_PREFIX, RunFolder, RunOptions, RunRecord
from redactloop.repo.worktree import Worktree, release
from redactloop.sandbox.access import describe_isolation

GateCounts = tuple[int | None, int | None]  # before and after; None stands for inf


@dataclass(frozen=True)
class Summary:
    folder: RunFolder
    attempts: list[Attempt]
    stopped: str
    was_finished: bool = False
    paused: bool = False
    gate: GateCounts | None = None
    gate_wear: Wear | None = None
    higher_cap: str = ""  # flags with which it would go on, if it was still gaining


def run(request: Request, observer: Observer) -> Summary:
    repo = Repo.require(request.start)
    checkout = find_project(request.start, repo.root)
    folder = choose_folder(repo, checkout.folder, request)
    finished = record if (record := folder.record()) and record.is_finished else None
    if request.resume and finished and has_other_cases(repo, checkout, finished):
        options = choose_options(finished, request)
        request = Request(request.start, flags=request.flags, continues=folder.tag)
        folder = free_folder(repo, checkout.folder, folder.tag)
        return _run(repo, checkout, folder, request, observer, options)
    return _run(repo, checkout, folder, request, observer)


def _run(
    repo: Repo,
    checkout: Project,
    folder: RunFolder,
    request: Request,
    observer: Observer,
    options: RunOptions | None = None,
) -> Summary:
    with folder.locked():
        earlier, attempts = folder.record(), folder.attempts()
        check_allowed(repo, folder, earlier, bool(attempts), request)
        options = options or choose_options(earlier, request)
        if earlier:
            release(repo, Path(earlier.temporary))
            if earlier.is_finished and not reopens(earlier.options, options):
                return Summary(folder, attempts, str(earlier.stopped), was_finished=True)
        if attempts:
            if folder.branch in repo.checkouts().values():
                raise InputError(f"{folder.branch} is checked out; switch away from it to resume")
            reconcile(repo, folder, attempts)

        record = _new_record(repo, earlier if attempts else None, options)
        record.continues = earlier.continues if earlier and request.resume else request.continues
        if earlier and attempts:
            record.reopened_at = len(attempts) - 1 if earlier.is_finished else earlier.reopened_at
        try:
            folder.save_record(record)
            return _run_in_worktree(repo, checkout, folder, record, attempts, observer)
        except (InputError, CandidateError):
            if not folder.attempts():  # refused before it began, so the tag stays free
                remove_tree(folder.path)
            raise
        finally:
            with uninterrupted():
                release(repo, Path(record.temporary))


def _new_record(repo: Repo, resumed: RunRecord | None, options: RunOptions) -> RunRecord:
    base = resumed.base if resumed else repo.commit_of("HEAD")
    if base is None:
        raise InputError("the repository has no commit yet; commit the target and its cases first")
    temporary = Path(tempfile.gettempdir()).resolve() / (TEMPORARY_PREFIX + secrets.token_hex(6))
    started = resumed.started if resumed else datetime.now(UTC).isoformat(timespec="milliseconds")
    return RunRecord(base=base, started=started, options=options, temporary=str(temporary))


def _run_in_worktree(
    repo: Repo,
    checkout: Project,
    folder: RunFolder,
    record: RunRecord,
    attempts: list[Attempt],
    observer: Observer,
) -> Summary:
    options, temporary = record.options, Path(record.temporary)
    is_new = not attempts
    caps = Caps(record, 0 if is_new else folder.seconds(), RunMeter(folder, attempts))
    temporary.mkdir(mode=0o700)
    worktree = Worktree(repo, temporary, record.base)
    project = _project_at_base(checkout, worktree.root, is_new).overridden(timeout=options.timeout)
    gate = options.gate and open_gate(Path(options.gate), project)
    agent = make_agent(options, repo, project, checkout.settings, temporary, caps.meter, observer)
    program = _read_program(project)
    case_set = load_case_set(project)
    evaluator = build_evaluator(project, temporary, case_set)
    target = project.name(project.target)
    journal = Journal(repo, folder, worktree, target, attempts)

    observer.started(folder, caps, describe_isolation(project.settings.confine))
    with caps.recorded_in(folder):
        observer.working("scoring the baseline")
        baseline = project.target.read_bytes()
        if is_new:
            with evaluator.measuring(baseline) as best:
                observer.working("running the unit tests")
            journal.record_baseline(record.base, first := best)
        else:
            best = evaluator.measure(journal.source_at(str(last_kept(journal.attempts).commit)))
            first = best if best.source == baseline else evaluator.measure(baseline)
        worktree.hold(folder.branch)
        observer.recorded(journal.attempts)

        if record.continues and len(journal.attempts) == 1:
            earlier = RunFolder(folder.project, record.continues)
            if work := work_of(repo, earlier, target):
                observer.notice(f"the cases have changed, so it goes on from {earlier.branch}")
                journal.offer(*work)
        base = Base(first, folder.path / "shown.json")
        loop = Loop(agent, program, base, best, journal, caps, observer)
        with evaluator.runner.until(caps.deadline):
            try:
                stopped, paused = loop.run(), False
            except CapReached as cap:
                stopped, paused = str(cap), True
        higher_cap = caps.higher(journal.attempts)

    counts = wear = None
    if gate:
        observer.working("scoring the gate")
        wear = gate.consult(case_set.cases)
        counts = (
            _gate_count(evaluator, baseline, gate),
            _gate_count(evaluator, loop.best.source, gate),
        )
    folder.save_record(record.model_copy(update={"stopped": stopped, "paused": paused}))
    return Summary(folder, journal.attempts, stopped, False, paused, counts, wear, higher_cap)


def _project_at_base(checkout: Project, tree: Path, is_new: bool) -> Project:
    copy = checkout.moved_to(tree)
    needed = (copy.settings_file, copy.target)
    if is_new and (missing := [copy.name(path) for path in needed if not path.exists()]):
        raise uncommitted(missing)
    try:
        project = find_project(copy.folder, tree, checkout.tree)
    except InputError:
        if is_new:  # the checkout's settings are sound, so they differ from the committed ones
            raise uncommitted([copy.name(copy.settings_file)]) from None
        raise
    if is_new:
        check_committed(checkout, project)
    return project


def _read_program(project: Project) -> str:
    path = project.optional_file("program")
    try:
        return path.read_text(encoding="utf-8-sig") if path else default_program()
    except UnicodeDecodeError:
        raise InputError(f"{project.settings.program}: not UTF-8; save it as UTF-8") from None


def _gate_count(evaluator: Evaluator, source: bytes, gate: Gate) -> int | None:
    try:
        return gate_metric(evaluator, source, gate)
    except CandidateError:
        return None
