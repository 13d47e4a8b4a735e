"""Runs one whole iteration of `--agent claude` against a real llama-server on loopback.

    scripts/uv run --group llama python scripts/try_llama.py [--gguf FILE] [-- SERVER_OPTION...]

It checks the protocol, not the model's skill: any verdict passes, if the model's reply and its
tokens were recorded. Without --gguf it downloads a model of 270 MB.
"""

import argparse
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2

from redactloop.loop.turns import TurnFolder
from redactloop.repo.git import Repo
from redactloop.repo.runs import RunFolder

TARGET = """\
import re


def scrub_text(text):
    return re.sub(r"(password=)\\S+", r"\\1[redacted]", text)
"""
CASES = """\
[{"id": "token", "input": "retry token=<<V>> now", "must_not_contain": ["<<V>>"],
  "must_contain": ["now"], "values": {"V": "[A-Za-z0-9]{16}"}}]
"""
SETTINGS = 'target = "redact.py"\nfunctions = "scrub_text"\ndev = "dev.json"\nreply_tokens = 400\n'


@contextmanager
def serving(command: list[str], environment: dict[str, str], log: Path) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url, place = f"http://127.0.0.1:{port}", ["--host", "127.0.0.1", "--port", str(port)]
    with (
        log.open("wb") as sink,
        subprocess.Popen([*command, *place], env=environment, stdout=sink, stderr=sink) as server,
    ):
        try:
            while not is_ready(url):
                if server.poll() is not None:
                    sys.exit(f"llama-server ended:\n{log.read_text(errors='replace')[-2000:]}")
                time.sleep(0.2)
            yield url
        finally:
            server.kill()


def is_ready(url: str) -> bool:
    with suppress(httpx2.TransportError):
        return httpx2.get(f"{url}/health", trust_env=False).is_success
    return False


def make_project(folder: Path) -> None:
    folder.mkdir()
    for name, content in (
        ("redact.py", TARGET),
        ("dev.json", CASES),
        ("redactloop.toml", SETTINGS),
    ):
        (folder / name).write_text(content)
    repo = Repo(folder)
    repo.git("init", "--quiet")
    repo.git("add", "--all")
    repo.git("commit", "--quiet", "--message=Add a weak redactor", **repo.identity)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--server", default="llama-server", help="the program")
    parser.add_argument("--gguf", type=Path, help="a model whose chat template takes tools")
    parser.add_argument("options", nargs="*", help="more options for the server, after --")
    arguments = parser.parse_args()
    program = shutil.which(arguments.server)
    if program is None:
        parser.error(f"{arguments.server} was not found; conda-forge's llama.cpp has it")

    with tempfile.TemporaryDirectory() as temporary:
        home, key = Path(temporary), f"dummy-{secrets.token_hex(16)}"
        model, project = arguments.gguf or home / "small.gguf", home / "project"
        if not arguments.gguf:
            from small_model import write_gguf

            write_gguf(model)
        make_project(project)
        # None of the person's own keys, servers or proxies.
        environment = {"PATH": os.environ["PATH"], "HOME": temporary, "ANTHROPIC_API_KEY": key}

        def redactloop(*words: str) -> None:
            command = [sys.executable, "-m", "redactloop", *words]
            if subprocess.run(command, cwd=project, env=environment).returncode:
                sys.exit(f"FAILED: redactloop {words[0]}")

        server = [program, "--jinja", "--model", str(model), "--api-key", key, "--ctx-size", "8192"]
        server += ["--temp", "0", *arguments.options]
        with serving(server, environment, home / "server.log") as url:
            flags = ["--agent", "claude", "--model", model.stem, "--base-url", url]
            redactloop("run", "--tag", "llama", "--max-iterations", "1", *flags)
        redactloop("status", "llama", "--iteration", "1")

        folder = RunFolder(project, "llama")
        attempt, proposal = folder.attempts()[1], TurnFolder(folder.iteration_folder(1)).proposal()
        if not (attempt.spend and proposal and "[model, " in proposal.reply):
            sys.exit("FAILED: no reply was recorded")
        replies, tools = (proposal.reply.count(mark) for mark in ("[model, ", "[tool] "))
        print(f"passed: replies {replies}, tool calls {tools}, verdict {attempt.status}")


if __name__ == "__main__":
    main()
