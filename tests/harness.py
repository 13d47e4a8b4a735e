"""Drives the installed command in real git repos, as a user would."""

import csv
import json
import os
import pty
import select
import shlex
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import sample
from warm_start import warm_start

from redactloop.sandbox import kernel

BIN = Path(sys.executable).parent
CONFINED = kernel.landlock_version() > 0 and kernel.has_seccomp()
# These plugins come with our own dependencies, and triple the time that pytest takes to start.
QUICK_PYTEST = '[tool.pytest.ini_options]\naddopts = "-p no:faker -p no:anyio"\n'


class UserRepo:
    """A repo in `folder`/repo, with a home and a temporary folder of its own beside it."""

    def __init__(self, folder):
        self.outside = Path(folder).resolve()
        self.root, self.home, self.temporary = (self.outside / n for n in ("repo", "home", "tmp"))
        for path in (self.root, self.home, self.temporary):
            path.mkdir(parents=True)
        self.environment = {
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.home),
            "TMPDIR": str(self.temporary),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self.imported = ()  # beside our own code, before `cli` starts; with None, nothing is
        self.git("init", "-q", "-b", "main")
        self.git("config", "user.name", "Maintainer")
        self.git("config", "user.email", "maintainer@example.com")

    def set_up(
        self,
        target=sample.WEAK,
        corpus=sample.CORPUS,
        dev=sample.DEV,
        tests=None,
        settings="",
    ):
        """Writes and commits a project whose target is redact.py."""
        self.write("redact.py", target)
        # The sample's fixes take it from one rule to five, which no load on the machine may decide.
        if target == sample.WEAK and "max_slowdown" not in settings:
            settings = f"max_slowdown = 10\n{settings}"
        table = f'[tool.redactloop]\ntarget = "redact.py"\n{settings}\n'
        self.write("pyproject.toml", table + QUICK_PYTEST * bool(tests))
        self.write("tests/redaction-cases.json", {"version": 1, "cases": corpus})
        self.write("tests/redaction-holdout.json", {"version": 1, "cases": dev})
        if tests:
            self.write("tests/test_redact.py", tests)
        self.commit()
        return self

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def gate(self, cases):
        return self.write(self.outside / "hidden" / "gate.json", {"cases": cases})

    def git(self, *arguments):
        done = subprocess.run(
            ["git", *arguments], cwd=self.root, env=self.environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, message="Set up"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def start(self, *arguments, program=("redactloop",), folder=".", **options):
        return subprocess.Popen(
            [*map(str, program), *map(str, arguments)],
            cwd=self.root / folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            **{"stdin": subprocess.DEVNULL, **options},
        )

    def cli(self, *arguments, code=0, **options):
        """Everything that the command printed. Its exit code must be `code`."""
        argv, is_warm = [BIN / "redactloop", *arguments], self.imported is not None and not options
        if is_warm and (done := warm_start(*self.imported).run(argv, self.root, self.environment)):
            status, output = done
        else:
            process = self.start(*arguments, **options)
            try:
                output = process.communicate(timeout=300)[0]
            finally:
                process.kill()
            status = process.returncode
        assert status == code, output
        assert "Traceback (most recent call last):\n" not in output, output
        return output

    def agent(self, *turns):
        """Flags for an agent that writes the Nth source in iteration N, or runs a Shell line."""
        folder = self.outside / "agent"
        for iteration, turn in enumerate(turns, start=1):
            if not isinstance(turn, Shell):
                source = self.write(folder / f"{iteration}.py", turn)
                turn = f'cat {shlex.quote(str(source))} > "$REDACTLOOP_TARGET"'
            self.write(folder / f"{iteration}.sh", turn)
        script = self.write(folder / "agent.sh", 'sh "$(dirname "$0")/$REDACTLOOP_ITERATION.sh"')
        command = f"sh {shlex.quote(str(script))}"
        return [
            "--agent",
            "command",
            "--command",
            command,
            "--repairs",
            "0",
            "--max-iterations",
            str(len(turns)),
        ]

    def run(self, *turns, flags=(), tag="t"):
        """The ledger rows of those turns."""
        self.cli("run", "--tag", tag, *self.agent(*turns), "--patience", "0", *flags)
        return self.ledger(tag)[1:]

    def claude(self, *flags, code=0):
        return self.cli("run", "--tag", "t", "--agent", "claude", *flags, code=code)

    def stored(self):
        """Everything that runs have saved, as one text."""
        paths = (self.root / ".redactloop").rglob("*")
        return "\n".join(path.read_text(errors="replace") for path in paths if path.is_file())

    def on_terminal(self, *arguments, answers=(), prompt=b"? ", code=0):
        """The bytes that the command sent to a terminal. Each answer is typed at a prompt."""
        screen, terminal = pty.openpty()
        process = subprocess.Popen(
            ["redactloop", *map(str, arguments)],
            cwd=self.root,
            env={**self.environment, "TERM": "xterm", "COLUMNS": "250"},
            stdin=terminal,
            stdout=terminal,
            stderr=terminal,
            start_new_session=True,
        )
        os.close(terminal)
        shown, left = b"", list(answers)
        with suppress(OSError):  # how Linux says that the other end has closed
            while select.select([screen], [], [], 120)[0] and (chunk := os.read(screen, 4096)):
                shown += chunk
                if left and shown.endswith(prompt):
                    os.write(screen, left.pop(0).encode() + b"\n")
        os.close(screen)
        assert (process.wait(60), left) == (code, []), shown
        return shown

    def cases(self, name="tests/redaction-holdout.json"):
        """As the file has them."""
        return json.loads((self.root / name).read_bytes())["cases"]

    def branch(self, source, tag="t", **others):
        """A branch made by hand, with one commit. The checkout ends on main."""
        self.git("switch", "-q", "-c", f"autoresearch/redact-{tag}")
        for name, content in {"redact.py": source, **others}.items():
            self.write(name, content)
        self.commit("Mask more")
        self.git("switch", "-q", "main")
        return self

    def ledger(self, tag="t", folder="."):
        """The rows of results.tsv, each with the data of its refusal."""
        path = self.root / folder / ".redactloop" / "runs" / tag / "results.tsv"
        with path.open(newline="", encoding="utf-8") as stream:
            rows = list(csv.DictReader(stream, delimiter="\t"))
        for row in rows:
            attempt = path.parent / f"iterations/{int(row['iteration']):04}/attempt.json"
            row |= {"guard": None, "message": "", "counterexamples": []}
            row |= json.loads(attempt.read_bytes()).get("refusal") or {}
        return rows

    def branch_commits(self, tag="t"):
        return self.git("rev-list", "--reverse", f"main..autoresearch/redact-{tag}").split()

    def processes(self):
        """The command lines of living processes that work somewhere in this repo's folders."""
        if not Path("/proc/self/cwd").exists():
            listed = subprocess.check_output(["ps", "-axo", "command"], text=True).splitlines()
            return [line for line in listed if str(self.outside) in line]
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                if str((entry / "cwd").readlink()).startswith(f"{self.outside}/"):
                    found.append((entry / "cmdline").read_text().replace("\0", " "))
            except OSError:
                continue
        return found


class Shell(str):
    """A turn of the scripted agent that is shell commands, not the target's new source."""


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


def line(output, key):
    """The value of the one line that starts with `key: `."""
    [value] = [text[len(key) + 2 :] for text in output.splitlines() if text.startswith(f"{key}: ")]
    return value
