"""Runs installed commands in forks of a process that has already imported a slow library.

A model's SDK takes seconds to import, and none of that is this project's code.
"""

import importlib
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager


@contextmanager
def warm_start(*libraries):
    """Gives a function that runs a script, and returns its exit code and all that it printed."""
    command = [sys.executable, "-I", __file__, *libraries]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env={"LANG": "C.UTF-8"}, **pipes) as parent:

        def run(argv, folder, environment):
            with tempfile.NamedTemporaryFile("r") as output:
                order = [list(map(str, argv)), str(folder), environment, output.name]
                print(json.dumps(order), file=parent.stdin, flush=True)
                return int(parent.stdout.readline()), output.read()

        yield run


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
