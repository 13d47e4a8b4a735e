"""What candidates and agents can reach. Every file and socket tried here is the test's own."""

import shutil
import socket
import sys
from pathlib import Path

import pytest
import sample
from harness import CONFINED, Shell, line
from sample import FIXES_TOKEN, WEAK, leak, with_code

from redactloop.sandbox import kernel

needs_kernel = pytest.mark.skipif(not CONFINED, reason="needs Landlock and seccomp")

PROBE = """
import os, socket, subprocess, threading

def tried(attempts):
    allowed = []
    for name, attempt in attempts.items():
        try:
            exec(attempt)
            allowed.append(name)
        except PermissionError:
            pass
    return "allowed=" + ",".join(allowed) + ";"
"""


@pytest.fixture
def attempts(repo, monkeypatch):
    private = repo.write(repo.home / "private.txt", "mine")
    gate = repo.gate([leak("unseen", "pin=<<V>>")])
    repo.write(".gitignore", ".env\n")
    repo.write("sibling.py", "")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as local,
    ):
        udp.bind(("127.0.0.1", 0))
        monkeypatch.chdir(repo.outside)  # a socket's path may be about 100 characters at most
        local.bind("s")
        local.listen()
        yield {
            "sibling": "import sibling",
            "package": "import pytest",
            "thread": "threading.Thread(target=int).start()",
            "own-folder": "open(os.environ['TMPDIR'] + '/x', 'w').write('x')",
            "corpus": "open('tests/redaction-cases.json').read()",
            "process": "subprocess.run(['/bin/true'])",
            "home": f"open({str(private)!r}).read()",
            "gate": f"open({str(gate)!r}).read()",
            "checkout": f"open({str(repo.write('.env', 'mine'))!r}).read()",
            "write-copy": "open('conftest.py', 'w')",
            "write-home": f"open({str(repo.home / 'new')!r}, 'w')",
            "truncate": f"os.truncate({str(private)!r}, 0)",
            "tcp": f"socket.create_connection({tcp.getsockname()})",
            "udp": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
            "unix": f"os.chdir({str(repo.outside)!r}); socket.socket(socket.AF_UNIX).connect('s')",
        }


def allowed(output):
    return line(output, "crash").split("allowed=")[1].split(";")[0].split(",")


def reporting(attempts, condition="True"):
    return with_code(f"{PROBE}\nif {condition}: raise ValueError(tried({attempts!r}))")


@needs_kernel
def test_scored_code_can_only_compute(repo, attempts):
    output = repo.set_up(reporting(attempts)).cli("eval", code=3)
    assert allowed(output) == ["sibling", "package", "thread", "own-folder"]
    assert "Landlock" in line(output, "isolation")


@needs_kernel
def test_under_pytest_it_may_also_read_the_corpus_and_start_processes(repo, attempts):
    target = reporting(attempts, "'pytest' in __import__('sys').modules")
    output = repo.set_up(target, tests=sample.UNIT_TESTS).cli("eval", code=3)
    assert allowed(output) == ["sibling", "package", "thread", "own-folder", "corpus", "process"]


def test_turned_off_every_attempt_succeeds_and_eval_says_so(repo, attempts):
    output = repo.set_up(reporting(attempts), settings="confine = false").cli("eval", code=3)
    assert allowed(output) == list(attempts)
    assert line(output, "isolation").endswith("NOT confined: files, network")


@needs_kernel
def test_a_files_mode_cannot_be_changed(repo):
    private = repo.write(repo.home / "private.txt", "mine")
    mode = private.stat().st_mode
    repo.set_up(with_code(f"import os\nos.chmod({str(private)!r}, 0)")).cli("eval")
    assert private.stat().st_mode == mode


def test_the_environment_is_empty(repo):
    repo.environment["HOUSE_VARIABLE"] = "mine"
    check = "import os\nassert 'HOUSE_VARIABLE' not in os.environ and 'PATH' not in os.environ"
    repo.set_up(with_code(check), tests=sample.UNIT_TESTS)
    assert line(repo.cli("eval"), "tests") == "2 passed"


@needs_kernel
def test_candidate_reads_opens_a_named_file(repo):
    words = repo.write(repo.home / "words.txt", "token")
    target = with_code(f"WORDS = open({str(words)!r}).read()")
    assert "PermissionError" in line(repo.set_up(target).cli("eval", code=3), "crash")
    repo.set_up(target, settings='candidate_reads = "~/words.txt"').cli("eval")


@needs_kernel
def test_an_agent_keeps_its_network_and_writes_only_where_it_may(repo, attempts):
    repo.set_up(settings='agent_writes = ["~/state"]')
    (repo.home / "state").mkdir()
    repo.cli("eval", "--gate", repo.outside / "hidden/gate.json")
    (repo.outside / "link").symlink_to(repo.outside / "hidden")
    attempts |= {
        "gate-by-link": f"open({str(repo.outside / 'link/gate.json')!r}).read()",
        "write-listed": f"open({str(repo.home / 'state/x')!r}, 'w')",
        "write-checkout": f"open({str(repo.root / 'redact.py')!r}, 'a')",
        "write-git": f"open({str(repo.root / '.git/hooks/x')!r}, 'w')",
    }
    probe = repo.write(repo.outside / "probe.py", f"{PROBE}\nprint(tried({attempts!r}))")
    [row] = repo.run(Shell(f"PYTHONPATH=. {sys.executable} {probe}"))
    denied = set(attempts) - set(row["description"].removeprefix("allowed=")[:-1].split(","))
    assert denied == {
        "gate",
        "gate-by-link",
        "write-home",
        "truncate",
        "write-checkout",
        "write-git",
    }


@needs_kernel
def test_on_a_kernel_without_landlock_impure_code_never_runs(repo):
    # A seccomp filter around the whole tool makes the kernel deny that it has Landlock.
    launcher = f"""
import os, sys
sys.path.insert(0, {str(Path(kernel.__file__).parent)!r})
import kernel
kernel._REFUSED, kernel._IGNORED = {{"landlock_create_ruleset": (444, 444)}}, {{}}
kernel.drop_privileges()
kernel.restrict_calls(processes=True)
os.execvp("redactloop", ["redactloop", *sys.argv[1:]])
"""
    planted = repo.home / "planted"
    impure = with_code(f"open({str(planted)!r}, 'w')", FIXES_TOKEN)
    flags = repo.set_up(WEAK).agent(impure, FIXES_TOKEN)
    output = repo.cli("run", "--tag", "t", *flags, program=[sys.executable, "-c", launcher])
    assert line(output, "isolation").endswith("NOT confined: files")
    assert [row["status"] for row in repo.ledger()] == ["keep", "discard", "keep"]
    assert not planted.exists()


EMPTYING = """
import ctypes, os, struct

def empty(path, own):
    libc, name, flags = ctypes.CDLL(None), path.encode(), os.O_RDONLY | os.O_TRUNC
    for mode in range(4):
        libc.open(name, mode | os.O_TRUNC)
    libc.creat(name, 0o600)
    libc.truncate(name, ctypes.c_long(0))
    libc.ftruncate(libc.open(name, os.O_RDONLY), ctypes.c_long(0))
    libc.syscall(437, -100, name, struct.pack("3Q", flags, 0, 0), ctypes.c_long(24))  # openat2
    if os.uname().machine == "x86_64":
        libc.syscall(2, name, flags)  # open
    for text in ("long", "x"):
        with open(own, "w") as stream:
            stream.write(text)
    return open(path).read() + "," + open(own).read()
"""


@needs_kernel
def test_before_linux_6_2_a_readable_file_cannot_be_emptied(repo):
    # In this copy of the tool, Landlock is asked only for what its second version had.
    copy = shutil.copytree(Path(kernel.__file__).parents[1], repo.outside / "old/redactloop")
    with (copy / "sandbox/kernel.py").open("a") as source:
        source.write("\nlandlock_version = lambda: 2\n")
    repo.environment["PYTHONPATH"] = str(copy.parent)
    words = repo.write(repo.home / "words.txt", "whole")
    call = f"empty({str(words)!r}, os.environ['TMPDIR'] + '/own')"
    settings = 'candidate_reads = "~/words.txt"'

    repo.set_up(with_code(f"{EMPTYING}\nraise ValueError({call})"), settings=settings)
    output = repo.cli("eval", code=3)
    assert "Landlock 2" in line(output, "isolation") and "whole,x" in line(output, "crash")
    probe = repo.set_up().write(repo.outside / "probe.py", f"{EMPTYING}\nprint({call})")
    assert repo.run(Shell(f"{sys.executable} {probe}"))[0]["description"] == "whole,x"


def test_an_agent_can_score_its_draft(repo):
    repo.set_up(tests=sample.UNIT_TESTS).cli("eval", "--gate", repo.gate(sample.CORPUS))
    draft = repo.write(repo.outside / "draft.py", FIXES_TOKEN)
    [row] = repo.run(Shell(f"cp {draft} redact.py; redactloop eval --base HEAD | grep ^verdict:"))
    assert (row["status"], row["description"]) == ("keep", "verdict: keep, fixes 2 pairs")
