"""Starts one confined program, and kills it and all its descendants when the tool lets go.

The tool sends its order over a socket and keeps that socket open. The kernel closes it however
the tool ends, `kill -9` included, so no process is left behind. The only thing ever written
back is why the program could not be started.
"""

import contextlib
import marshal
import os
import resource
import select
import signal
import sys

import kernel  # type: ignore[import-not-found]  # the file beside this script

LINUX = sys.platform == "linux"


def main(lifeline: int) -> int:
    os.set_inheritable(lifeline, False)
    with open(lifeline, "rb", closefd=False) as stream:
        order = marshal.load(stream)
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: None)
    if LINUX:
        kernel.adopt_orphans()

    child = os.fork()
    if child == 0:
        try:
            if os.sep not in order["argv"][0]:
                os.get_exec_path()  # it imports a module, which confinement may put out of reach
            confine(order["limits"], order["files"], order["network"], order["processes"])
            os.execvpe(order["argv"][0], order["argv"], order["environment"])
        except BaseException as error:
            os.write(lifeline, f"{order['argv'][0]}: {error}".encode(errors="replace"))
        os._exit(127)

    status = wait(child, lifeline, woken)
    kill_descendants(child, running=status is None)
    code = -signal.SIGKILL if status is None else os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code


def confine(
    limits: dict[int, int], files: list[tuple[str, int]] | None, network: bool, processes: bool
) -> None:
    os.setsid()
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and exec keeps that
        signal.signal(number, signal.SIG_DFL)
    if LINUX:
        kernel.die_with_parent()
        kernel.drop_privileges()
    if files is not None:
        kernel.restrict_files(files, network)
    if not network and kernel.has_seccomp():
        kernel.restrict_calls(processes)
    for kind, limit in limits.items():
        with contextlib.suppress(ValueError, OSError):  # already lower, or not offered by macOS
            resource.setrlimit(kind, (limit, limit))


def wait(child: int, lifeline: int, woken: int) -> int | None:
    """The child's status, or None if the tool let go or this process was told to stop."""
    while lifeline not in select.select([lifeline, woken], [], [])[0]:
        if set(os.read(woken, 1024)) != {signal.SIGCHLD}:
            break
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            return status
    return None


def kill_descendants(child: int, running: bool) -> None:
    for process in (child, -child) if running else (-child,):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(process, signal.SIGKILL)
    # Those that left the process group come back as adopted children, a generation at a time.
    with contextlib.suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for process in own_children():
                    os.kill(process, signal.SIGKILL)
                select.select([], [], [], 0.002)


def own_children() -> list[int]:
    children = []
    for name in filter(str.isdigit, os.listdir("/proc") if LINUX else ()):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as status:
            if int(status.read().rpartition(b")")[2].split()[1]) == os.getpid():
                children.append(int(name))
    return children


if __name__ == "__main__":
    os._exit(main(int(sys.argv[1])))
