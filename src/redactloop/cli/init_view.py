"""Shows what `init` wrote, the baseline, and what to do next."""

import os
import shlex
import textwrap
from collections import Counter
from pathlib import Path

from redactloop.cli.eval_view import show_result
from redactloop.cli.output import say
from redactloop.repo.git import Repo
from redactloop.review.checkout import Report
from redactloop.setup.init import Plan
from redactloop.setup.pending import to_commit
from redactloop.text import counted, listing

_MESSAGE = "Set up redactloop"


def show_written(made: Plan, gate: Path, gate_is_new: bool) -> None:
    project, settings = made.project, made.project.settings
    if not settings.filter:
        say(f"functions: {listing(settings.functions, 20)}")
    say(f"scopes: {listing(settings.scopes or ['all'], 20)}")
    _show_file(made, project.settings_file, "the settings")
    _show_file(made, settings.corpus, f"{counted(len(made.passing), 'starter case')} that pass")
    failing = f"{counted(len(made.failing), 'starter case')} that fail, one a line, by family"
    if _show_file(made, settings.dev, failing) and made.failing:
        for family, count in Counter(entry["family"] for entry in made.failing).most_common():
            say(f"  {count:>3} {family}")
        say("  delete the lines of any that are not your concern")
    if made.failing_in_corpus and not project.path(settings.tests).exists():
        say(f"wrote no unit test, as {counted(made.failing_in_corpus, 'corpus case')} would fail")
    else:
        _show_file(made, settings.tests, f"runs the corpus, and needs only {made.test_runner}")
    if made.test_trouble:
        say(f"  confined, with an empty environment, it cannot run here: {made.test_trouble}")
        say('  so the settings have tests = "", and the judge scores the corpus without it')
        say('  review runs your suite like that too: see the "environment" and "suite" settings')
    if settings.more_tests:
        say(f"found your own tests, which no change may break: {listing(settings.more_tests)}")
    if made.own_tests_trouble:
        say(f"left to the review's suite, as it cannot run confined: {made.own_tests_trouble}")
    _show_file(made, settings.program, "the agent's instructions")
    say(f"{'wrote' if gate_is_new else 'kept'} the hidden gate, outside the repo: {gate}")
    if made.unusable:
        causes = [f"{name} ({trouble})" for name, trouble in made.unusable.items()]
        lines = f"left out, as the target fails outright on them: {listing(causes, 20)}"
        for line in textwrap.wrap(lines, 100, subsequent_indent="  "):
            say(line)


def _show_file(made: Plan, name: str | Path, content: str) -> bool:
    path = made.project.path(str(name))
    if path in made.contents:
        say(f"wrote {os.path.relpath(path)}: {content}")
    elif name:
        say(f"kept {os.path.relpath(path)} as it is")
    return path in made.contents


def show_baseline(made: Plan, baseline: Report) -> None:
    project = made.project
    say(": ".join(baseline.toolchain))
    if suite := project.settings.suite:
        say(f"suite: review will run `{suite}`; the settings can name another")
    else:
        say('suite: none; the "suite" setting can name one for the review to run')
    show_result(baseline)
    steps = [] if project.folder == Path.cwd() else [["cd", os.path.relpath(project.folder)]]
    if baseline.error:
        where = os.path.relpath(project.settings_file)
        say(f"next: mend that, or the settings in {where}; then {_chain(*steps, 'eval')}")
        return
    if pending := to_commit(project):
        repo = Repo(project.folder)
        force = ["--force"] if repo.ask("check-ignore", "--", *pending) else []
        only = ["--", *pending] if repo.ask("diff", "--cached", "--quiet") is None else []
        steps += [["git", "add", *force, *pending], ["git", "commit", "-m", _MESSAGE, *only]]
    assert baseline.score
    # The builtin agent writes only the languages that run with no filter.
    run = ["redactloop", "run", *["--agent", "claude"] * bool(project.settings.filter)]
    say(f"next: {_chain(*steps, run if baseline.score.metric else 'find')}")
    if baseline.score.metric:
        say("      or look for more gaps first: redactloop find")


def _chain(*steps: list[str] | str) -> str:
    """A word alone is a command of the tool."""
    commands = (["redactloop", step] if isinstance(step, str) else step for step in steps)
    return " && ".join(map(shlex.join, commands))
