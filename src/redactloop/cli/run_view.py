"""Shows a run as it goes, and its summary."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from redactloop.cli.ledger_view import ledger_line, ledger_table
from redactloop.cli.output import complain, figure, say
from redactloop.cli.spend_view import in_brief, show_spend
from redactloop.errors import CandidateError, InputError
from redactloop.loop.caps import Caps
from redactloop.loop.request import Request
from redactloop.loop.session import Summary, run
from redactloop.repo.ledger import Attempt, last_kept
from redactloop.repo.runs import RunFolder
from redactloop.text import counted, printable


class PlainView:
    def __init__(self) -> None:
        self.folder: RunFolder | None = None
        self.attempts: Sequence[Attempt] = ()

    def started(self, folder: RunFolder, caps: Caps, isolation: str) -> None:
        self.folder = folder
        say(f"run {folder.tag} on {folder.branch}, with the {caps.options.agent} agent")
        say(f"isolation: {isolation}")
        if caps.options.jobs > caps.options.most_jobs:
            say("one job: the builtin agent waits for nothing, so more would not be quicker")
        if not caps.options.is_metered:
            say("no money cap: redactloop cannot measure what another program spends")

    def working(self, activity: str) -> None:
        """A log needs only the results."""

    def notice(self, news: str) -> None:
        say(news)

    def recorded(self, attempts: Sequence[Attempt]) -> None:
        for attempt in attempts[len(self.attempts) :]:
            say(ledger_line(attempt))
        self.attempts = tuple(attempts)


class LiveView(PlainView):
    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console
        self._caps: Caps | None = None
        self._spinner = Spinner("dots", "preparing the worktree")

    def started(self, folder: RunFolder, caps: Caps, isolation: str) -> None:
        super().started(folder, caps, isolation)
        self._caps = caps

    def working(self, activity: str) -> None:
        self._spinner.update(text=Text(printable(activity)))

    def recorded(self, attempts: Sequence[Attempt]) -> None:
        self.attempts = tuple(attempts)

    def __rich__(self) -> RenderableType:
        attempts, caps = self.attempts, self._caps
        if not attempts or not caps:
            return self._spinner
        options = caps.options
        gauges = Text.assemble(
            (f"metric {attempts[0].metric} -> {last_kept(attempts).metric}", "bold"),
            f"   iterations {len(attempts) - 1}/{options.max_iterations}",
            f"   minutes {caps.seconds / 60:.1f}/{options.max_minutes:g}",
            f"   fruitless {caps.fruitless(attempts)}/{options.patience}" * bool(options.patience),
            f"   {spent}" if (spent := in_brief(caps.meter.total)) else "",
        )
        fitting = attempts[-max(self._console.height - 10, 1) :]
        return Group(ledger_table(fitting, one_line_each=True), "", gauges, self._spinner)


@contextmanager
def _view() -> Iterator[PlainView]:
    console = Console()
    if not console.file.isatty() or console.is_dumb_terminal:
        yield PlainView()
        return
    view = LiveView(console)
    try:
        with Live(view, console=console, transient=True):
            yield view
    finally:
        if view.attempts:
            console.print(ledger_table(view.attempts))


def watch_run(request: Request) -> Summary:
    view = None
    try:
        with _view() as view:
            return run(request, view)
    except BaseException as error:
        refused = isinstance(error, InputError | CandidateError)
        if view and view.folder and (view.attempts or not refused):
            complain(f"carry on with: redactloop run --resume --tag {view.folder.tag}")
        raise


def show_summary(summary: Summary, *, advise: bool = True) -> None:
    folder, attempts = summary.folder, summary.attempts
    first, best = attempts[0], last_kept(attempts)
    kept = sum(attempt.status == "keep" for attempt in attempts[1:])
    if summary.was_finished:
        say(f"the run {folder.tag} has already finished; a higher cap or new cases reopen it")
    say(f"stopped: {summary.stopped}")
    tried = counted(len(attempts) - 1, "iteration")
    say(f"result: metric {first.metric} -> {best.metric}, {kept} kept of {tried}")
    show_spend(folder.total_spend(attempts))
    if summary.gate:
        before, after = map(figure, summary.gate)
        say(f"gate: {before} -> {after} failing pairs, on cases that the agent never saw")
    if summary.gate_wear:
        say(f"gate use: {summary.gate_wear.describe()}")
    say(f"branch: {folder.branch}")
    say(f"ledger: {folder.ledger}")
    if summary.paused:
        say(f"to go on later, or with a higher cap: redactloop run --resume --tag {folder.tag}")
    if summary.higher_cap:
        say(f"to go on: redactloop run --resume --tag {folder.tag} {summary.higher_cap}")
    if kept:
        where = shlex.quote(str(folder.project))
        say(f"see the change: git -C {where} diff {str(first.commit)[:12]} {folder.branch}")
    if kept and advise:
        say(f"next: redactloop review {folder.tag}")
