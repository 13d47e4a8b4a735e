"""Shows past runs, one run's ledger, and one iteration's diff."""

from pathlib import Path

from rich.console import Console

from redactloop.cli.ledger_view import ledger_line, ledger_table
from redactloop.cli.output import say
from redactloop.errors import InputError
from redactloop.repo.ledger import Attempt, last_kept
from redactloop.repo.runs import RunFolder, RunRecord, recorded_runs
from redactloop.text import counted, listing


def show_runs(project: Path) -> None:
    runs = recorded_runs(project)
    for folder, record in runs:
        say(_headline(folder, record, folder.attempts()))
    if not runs:
        say("no runs yet; start one with: redactloop run")


def show_run(project: Path, tag: str, iteration: int | None) -> None:
    folder = RunFolder(project, tag)
    record = folder.record()
    if record is None:
        tags = [other.tag for other, _ in reversed(recorded_runs(project))]
        raise InputError(
            f"there is no run {tag}" + (f"; the runs are {listing(tags)}" if tags else "")
        )
    if iteration is not None:
        _show_diff(folder, iteration)
        return
    attempts = folder.attempts()
    say(_headline(folder, record, attempts))
    say(f"branch: {folder.branch}")
    say(f"ledger: {folder.ledger}")
    console = Console()
    if console.file.isatty():
        console.print(ledger_table(attempts))
    else:
        for attempt in attempts:
            say(ledger_line(attempt))
    say(f"see a kept or reverted change: redactloop status {tag} --diff N")


def _show_diff(folder: RunFolder, iteration: int) -> None:
    attempts = folder.attempts()
    if not 0 < iteration < len(attempts):
        raise InputError(f"the run {folder.tag} has no iteration {iteration}")
    say(ledger_line(attempts[iteration]))
    path = folder.iteration_file(iteration, "proposal.diff")
    diff = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    say(diff.rstrip("\n") or "the target did not change", keep="\n\t")


def _headline(folder: RunFolder, record: RunRecord, attempts: list[Attempt]) -> str:
    progress = "no baseline yet"
    if attempts:
        tried = counted(len(attempts) - 1, "iteration")
        progress = f"metric {attempts[0].metric} -> {last_kept(attempts).metric} in {tried}"
    state = "running" if folder.is_running() else "interrupted, resumable"
    state = f"finished: {record.stopped}" if record.stopped else state
    started = record.started[:16].replace("T", " ")
    return f"{folder.tag}  {started} UTC  {record.options.agent}  {progress}  {state}"
