"""`redactloop scrub`: the bundled redactor as a filter.

It parses its own options, since importing typer would take longer than all the rest.
"""

import gc
import os
import signal
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from redactloop.interrupts import Interrupted, raise_on_signals
from redactloop.redact import MASK, Redactor
from redactloop.stream import Piece, UnreadableError, scrub_stream
from redactloop.text import printable

TYPE_CHECKING = False  # importing `typing` would slow the start
if TYPE_CHECKING:
    from typing import Any

SUMMARY = "Print files or a pipe with their secrets masked."


class _Refusal(Exception):
    """Bad usage or input, for exit code 2."""


def _options(arguments: list[str]) -> "dict[str, Any]":
    """Those that are given, for `_scrub`."""
    import argparse

    parser = argparse.ArgumentParser(
        "redactloop scrub",
        usage="%(prog)s [OPTIONS] [FILE]...",
        description=SUMMARY,
        allow_abbrev=False,
        argument_default=argparse.SUPPRESS,
        # Asking for the terminal's width would import three compression libraries.
        formatter_class=lambda prog: argparse.HelpFormatter(prog, width=80),
    )
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="[default: standard input]")
    add("--check", action="store_true", help="Only list FILE:LINE: RULE, and exit 1 on a finding.")
    add("--name", action="append", help="A further name that holds a secret; repeatable.")
    add(
        "--env",
        action="append",
        metavar="VARIABLE",
        help="Hide this variable's value anywhere; repeatable.",
    )
    add("--pii", action="store_true", help="Also hide personal data, such as emails and cards.")
    add("--ips", action="store_true", help="Also hide IP addresses.")
    add("--mask", metavar="TEXT", help=f"Takes a secret's place. [default: {MASK}]")
    add("--jobs", type=int, metavar="N", help="Processes for a large file. [default: the cores]")
    # Options may stand between files, which argparse cannot combine with `--`.
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options = vars(parser.parse_intermixed_args(arguments[:end]))
    return options | {"files": [*options.get("files", ()), *arguments[end + 1 :]]}


def main(arguments: list[str]) -> None:
    gc.set_threshold(50_000)  # compiling the patterns makes many objects and no garbage
    raise_on_signals()
    try:
        sys.exit(_scrub(**_options(arguments)) if arguments else _scrub())
    except (_Refusal, UnreadableError) as error:
        message, code = f"error: {error}", 2
    except OSError as error:
        message, code = f"error: {error.strerror or error}", 3
    except Interrupted as interruption:
        message, code = f"interrupted by {interruption}", interruption.exit_code
    finally:
        gc.freeze()  # spares the exit a last search for cycles
    print(printable(message), file=sys.stderr)
    sys.exit(code)


def _redactor(env: Sequence[str], name: Sequence[str], mask: str, pii: bool, ips: bool) -> Redactor:
    if unset := [variable for variable in env if not os.environ.get(variable, "").strip()]:
        raise _Refusal(f"--env names a variable that is unset or empty: {', '.join(unset)}")
    values = [os.environ[variable] for variable in env]
    try:
        Redactor(mask=mask)
    except ValueError:
        raise _Refusal("--mask must be visible text with no quote or backslash") from None
    try:
        return Redactor(values=values, names=name, mask=mask, pii=pii, ips=ips)
    except ValueError:
        raise _Refusal("each --name needs a letter") from None


def _scrub(
    files: Sequence[str] = (),
    check: bool = False,
    name: Sequence[str] = (),
    env: Sequence[str] = (),
    pii: bool = False,
    ips: bool = False,
    mask: str = MASK,
    jobs: int | None = None,
) -> int:
    redactor = _redactor(env, name, mask, pii, ips)
    if jobs is not None and jobs < 1:
        raise _Refusal("--jobs must be 1 or more")
    if sys.stdout is None:
        raise _Refusal("standard output is closed")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # under `head`, end quietly as other filters do
    has_findings = False
    for path in files or ["-"]:
        label = "standard input" if path == "-" else path
        with (
            _opened(path, label) as descriptor,
            closing(scrub_stream(descriptor, redactor, label, jobs)) as pieces,
        ):
            for piece in pieces:
                has_findings = has_findings or bool(piece.findings)
                _write(_listed(piece, label) if check else piece.scrubbed)
    return int(check and has_findings)


def _listed(piece: Piece, label: str) -> bytes:
    return "".join(f"{printable(label)}:{line}: {rule}\n" for line, rule in piece.findings).encode()


def _write(output: bytes) -> None:
    rest = memoryview(output)
    while rest:
        rest = rest[os.write(1, rest) :]


@contextmanager
def _opened(path: str, label: str) -> Iterator[int]:
    is_pipe = path == "-"
    try:
        source = open(0 if is_pipe else path, "rb", buffering=0, closefd=not is_pipe)  # noqa: SIM115
    except OSError as error:
        raise _Refusal(f"cannot read {label}: {error.strerror}") from None
    with source:
        status = os.fstat(source.fileno())
        if stat.S_ISREG(status.st_mode) and os.path.samestat(status, os.fstat(1)):
            emptied = "" if status.st_size else ", and the shell has emptied it"
            raise _Refusal(f"{label} is also the output{emptied}; write to another file")
        yield source.fileno()
