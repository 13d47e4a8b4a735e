"""Runs installed commands in forks of a process that has already imported what they need.

Importing takes most commands longer than their work, and a model's SDK takes seconds.
"""

import atexit
import importlib
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
from functools import cache

OWN = [
    f"redactloop.{name}"
    for name in ("cli.app", "loop.session", "review.review", "setup.init", "agents.builtin")
]


class WarmStart:
    def __init__(self, libraries):
        command = [sys.executable, "-I", __file__, *OWN, *libraries]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._parent = subprocess.Popen(command, env={"LANG": "C.UTF-8"}, **pipes)
        self._lock = threading.Lock()
        atexit.register(self._parent.communicate)

    def run(self, argv, folder, environment):
        """Its exit code and all that it printed. None if it needs a process of its own."""
        is_usual = environment["LANG"] == "C.UTF-8" and not any(
            name.startswith(("PYTHON", "LC_")) for name in environment
        )
        if not (is_usual and self._lock.acquire(blocking=False)):
            return None
        try:
            with tempfile.NamedTemporaryFile("r") as output:
                order = [list(map(str, argv)), str(folder), environment, output.name]
                print(json.dumps(order), file=self._parent.stdin, flush=True)
                return int(self._parent.stdout.readline()), output.read()
        finally:
            self._lock.release()


@cache
def warm_start(*libraries):
    return WarmStart(libraries)


def become(argv, folder, environment, output):
    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(output, os.O_WRONLY | os.O_APPEND), 1)
    os.dup2(1, 2)
    signal.alarm(300)
    sys.argv = argv
    runpy.run_path(argv[0], run_name="__main__")
    sys.exit()


if __name__ == "__main__":
    for library in sys.argv[1:]:
        importlib.import_module(library)
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            become(*json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
