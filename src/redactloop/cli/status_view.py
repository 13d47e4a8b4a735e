"""Shows past runs, one run's ledger, and one iteration."""

from pathlib import Path

from rich.console import Console

from redactloop.cli.ledger_view import ledger_line, ledger_table
from redactloop.cli.output import say
from redactloop.cli.spend_view import show_spend
from redactloop.errors import InputError
from redactloop.loop.turns import TurnFolder
from redactloop.repo.ledger import Attempt, last_kept
from redactloop.repo.runs import RunFolder, RunRecord, recorded_runs
from redactloop.text import counted, listing


def show_runs(project: Path) -> None:
    runs = recorded_runs(project)
    for folder, record in runs:
        say(_headline(folder, record, folder.attempts()))
    if not runs:
        say("no runs yet; start one with: redactloop run")


def show_run(project: Path, tag: str) -> None:
    folder, record = _open_run(project, tag)
    attempts = folder.attempts()
    say(_headline(folder, record, attempts))
    say(f"branch: {folder.branch}")
    say(f"ledger: {folder.ledger}")
    show_spend(folder.total_spend(attempts))
    console = Console()
    if console.file.isatty():
        console.print(ledger_table(attempts))
    else:
        for attempt in attempts:
            say(ledger_line(attempt))
    say(f"see a kept or reverted change: redactloop status {tag} --diff N")
    say(f"with its prompt and reply: redactloop status {tag} --iteration N")


def show_iteration(project: Path, tag: str, iteration: int, with_dialogue: bool) -> None:
    folder, _ = _open_run(project, tag)
    attempts = folder.attempts()
    if not 0 < iteration < len(attempts):
        raise InputError(f"the run {folder.tag} has no iteration {iteration}")

    def saved(name: str) -> str:
        path = folder.iteration_file(iteration, name)
        return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""

    say(ledger_line(attempts[iteration]))
    if with_dialogue:
        proposal = TurnFolder(folder.iteration_folder(iteration)).proposal()
        reply = proposal.reply if proposal else ""
        for title, text in (("prompt", saved("prompt.md")), ("reply", reply)):
            say(f"==== {title} ====")
            say(text.rstrip("\n") or "none", keep="\n\t")
        say("==== diff ====")
    say(saved("proposal.diff").rstrip("\n") or "the target did not change", keep="\n\t")


def _open_run(project: Path, tag: str) -> tuple[RunFolder, RunRecord]:
    folder = RunFolder(project, tag)
    if record := folder.record():
        return folder, record
    tags = [other.tag for other, _ in reversed(recorded_runs(project))]
    raise InputError(f"there is no run {tag}" + (f"; the runs are {listing(tags)}" if tags else ""))


def _headline(folder: RunFolder, record: RunRecord, attempts: list[Attempt]) -> str:
    progress = "no baseline yet"
    if attempts:
        tried = counted(len(attempts) - 1, "iteration")
        progress = f"metric {attempts[0].metric} -> {last_kept(attempts).metric} in {tried}"
    state = "running" if folder.is_running() else "interrupted, resumable"
    if record.stopped:
        state = f"{'paused, resumable' if record.paused else 'finished'}: {record.stopped}"
    started = record.started[:16].replace("T", " ")
    return f"{folder.tag}  {started} UTC  {record.options.agent}  {progress}  {state}"
