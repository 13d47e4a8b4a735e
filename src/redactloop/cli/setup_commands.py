"""The commands that set a repo up: init and demo."""

from pathlib import Path
from typing import Annotated

import typer

from redactloop.cli.options import Build, Filter, Functions, JsonLines, Python
from redactloop.cli.output import say


def init(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The file that holds the redactor.")],
    functions: Functions = None,
    scope: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="credentials, vendor-tokens or pii; may be repeated. "
            "[default: asks, or takes the first two]",
        ),
    ] = None,
    python: Python = None,
    filter_command: Filter = None,
    json_lines: JsonLines = False,
    build: Build = None,
) -> None:
    """Set a repo up around its own redactor. It overwrites nothing."""
    from redactloop.cli import init_view
    from redactloop.cli.questions import choose_functions, choose_scopes
    from redactloop.review.checkout import evaluate_checkout
    from redactloop.setup.init import Wishes, carry_out, plan
    from redactloop.setup.locate import Means

    scopes = [name.strip() for names in scope or () for name in names.split(",")]
    start = Path.cwd()
    means = Means(functions or (), python, filter_command, json_lines, build)
    made = plan(Wishes(file, start, choose_functions, choose_scopes, means, scopes))
    init_view.show_written(made, *carry_out(made))
    baseline = evaluate_checkout(made.project.folder)
    init_view.show_baseline(made, baseline)
    if baseline.error:
        raise typer.Exit(baseline.error.exit_code)


def demo(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="A new or empty folder. [default: a temporary one]"),
    ] = None,
) -> None:
    """Harden a bundled weak redactor in a new git repo, and review the result."""
    from redactloop.cli.review_view import watch_review
    from redactloop.cli.run_view import show_summary, watch_run
    from redactloop.loop.request import Request
    from redactloop.review.review import Options
    from redactloop.setup.demo import make_demo

    made = make_demo(folder)
    say(f"made a repo with a weak redactor in {made.repo}")
    say(f"its hidden gate is {made.gate}")
    show_summary(watch_run(Request(made.repo, "demo")), advise=False)
    say()
    watch_review(made.repo, "demo", Options(), in_full=False)
