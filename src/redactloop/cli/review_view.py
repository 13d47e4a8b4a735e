"""Shows a review, what is done about its pull request, and revealed gate cases."""

import shlex
from collections.abc import Sequence
from pathlib import Path

import typer

from redactloop.cases.model import as_text
from redactloop.cli.output import Spinning, has_terminal, say, spinner
from redactloop.gate.reveal import Revealed
from redactloop.review.checks import checks_of
from redactloop.review.pull_request import PullRequest, Saved, save
from redactloop.review.replay import Changed
from redactloop.review.review import Options, Review, review
from redactloop.text import clip, counted, first_difference, listing, quoted

MOST_MASKED = 20  # lines of the replay; a person has to see every exposed one
SUITE_LINES = 30


def watch_review(
    start: Path, tag: str, options: Options, *, in_full: bool = True
) -> tuple[Review, Saved]:
    with spinner("reading the branch") as working:
        result = review(start, tag, options, Spinning(working))
    saved = save(result)
    if in_full:
        _show_evidence(result)
    say(f"review: {result.folder.branch} at {result.head[:12]}, against {result.base[:12]}")
    for check, words, quote in checks_of(result):
        say(f"{check}: {words} {quote}".rstrip())
    if result.gate and result.gate.can_reveal:
        say(f"to see and retire those gate cases: redactloop gate reveal {result.folder.tag}")
    if result.forbidden:
        say("if the branch started from another one than that base, name it with --base")
    if result.gate_file:
        say(f"gate file: {result.gate_file}")
    say(f"pull request: {saved.body}")
    say(f"chart: {saved.chart}")
    if result.verdict[0] == "confirmed":
        say("after the merge: `redactloop cases promote --write` makes a test of each fixed case")
    say("verdict: {}, {}".format(*result.verdict))
    return result, saved


def _show_evidence(result: Review) -> None:
    """Indented, so that no line of it can pass for one of the report's."""
    if result.diff:
        _show_indented(result.diff.replace("\r\n", "\n").rstrip("\n").split("\n"))
    if result.suite and not result.suite.holds:
        say(f'the end of the output of {result.suite.command}, which "suite" or --suite sets:')
        _show_indented(result.suite.output.splitlines()[-SUITE_LINES:])
    if result.replay:
        _show_lines("newly masked", result.replay.masked, MOST_MASKED)
        _show_lines("changed otherwise", result.replay.otherwise_changed, MOST_MASKED)
        _show_lines("newly exposed", result.replay.exposed, len(result.replay.exposed))


def _show_indented(lines: Sequence[str]) -> None:
    say("\n".join(f"    {line}" for line in lines), keep="\n\t")


def _show_lines(how: str, changes: Sequence[Changed], most: int) -> None:
    for line, before, after in changes[:most]:
        say(f"{how} in {line.file}, line {line.number}")
        start = max(first_difference(before, after) - 150, 0)
        for side, text in (("base", before), ("head", after)):
            say(f"    {side}: {'...' * bool(start)}{clip(text[start:], 400)}")
    if len(changes) > most:
        say(f"and {len(changes) - most} more {how}")


def open_pull_request(result: Review, saved: Saved, base: str | None) -> None:
    if result.verdict[0] == "refused" or not result.diff:
        say("nothing was pushed, and no pull request was opened")
        return
    request, branch = PullRequest(result, saved.body, base), result.folder.branch
    if request.remote is None:
        fix = "git remote add origin URL"
        if request.remotes:
            fix = f"git config remote.pushDefault NAME, one of {listing(request.remotes)}"
        say(f"nothing was pushed, since there is no remote to push to; set one with {fix}")
        say(f"then repeat this command, or merge {branch} yourself")
        return
    if along := request.commits_going_along():
        say(
            f"{counted(len(along), 'unpushed commit')} of the base would go along, which "
            f"the remote's {request.into} lacks: {listing(along)}"
        )
        if has_terminal() and not typer.confirm("Push them too?"):
            say("nothing was pushed")
            return
        request.own_up_to(len(along))
    request.push()
    say(f"pushed {branch} to {request.remote}")
    if not request.create():
        say(f"gh was not found, so open the pull request on your forge, with {saved.body}")
        say(f"or install gh and run: {shlex.join(request.command)}")


def show_revealed(branch: str, revealed: Revealed) -> None:
    for pair in revealed.pairs:
        say(f"FAIL {pair.name}: {'; '.join(pair.problems())}")
        say(f"     input  {quoted(as_text(pair.case.input), 1000)}")
        say(f"     output {quoted(as_text(pair.output), 1000)}")
    if not revealed.moved:
        say(f"{branch} newly fails no case of the gate")
        return
    say(f"moved {counted(revealed.moved, 'case')} from the gate to {revealed.dev}")
    say("next: commit that on your own branch, not the run's; then: redactloop run --resume")
