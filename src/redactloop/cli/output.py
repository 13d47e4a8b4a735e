"""The one way out for plain lines, so that no case or agent can send the terminal a command."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from redactloop.text import printable


def say(line: str = "", *, keep: str = "") -> None:
    print(printable(line, keep), flush=True)


def complain(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def has_terminal() -> bool:
    """Whether a person can be asked."""
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


@contextmanager
def spinner(activity: str) -> Iterator[Callable[[str], None]]:
    """Gives a function that names the next activity. It shows only on a terminal."""
    if not sys.stdout.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console().status(Text(activity)) as status:
        yield lambda now: status.update(Text(printable(now)))


class Spinning:
    """Progress beside a spinner."""

    def __init__(self, working: Callable[[str], None]) -> None:
        self._working = working

    def working(self, activity: str) -> None:
        self._working(activity)

    def notice(self, news: str) -> None:
        say(news)


def figure(metric: int | None) -> str:
    return "inf" if metric is None else str(metric)
