"""`redactloop run` and `status`, on real git repos."""

import json
from datetime import date

import pytest
import sample
from harness import Shell, line
from sample import FIXES_ALL, FIXES_TOKEN, FIXES_TWO, WEAK, with_code


def comment(number):
    return f"{WEAK}# attempt {number}\n"


def snapshot(repo):
    files = {
        path: path.read_bytes()
        for path in repo.root.rglob("*")
        if path.is_file() and not {".git", ".redactloop"} & set(path.parts)
    }
    index = (repo.root / ".git/index").read_bytes()
    views = [
        ("status", "--porcelain"),
        ("stash", "list"),
        ("rev-parse", "HEAD"),
        ("worktree", "list"),
    ]
    return files, index, [repo.git("--no-optional-locks", *view) for view in views]


def test_every_status_and_an_untouched_checkout(repo):
    repo.write("notes.txt", "committed\n")
    repo.set_up(tests=sample.UNIT_TESTS)
    repo.write("notes.txt", "stashed\n")
    repo.git("stash")
    repo.write("notes.txt", "staged\n")
    repo.git("add", "notes.txt")
    repo.write("notes.txt", "edited\n")
    repo.write("untracked.txt", "mine\n")
    before = snapshot(repo)

    rows = repo.run(
        FIXES_TOKEN,
        FIXES_TOKEN + "# no gain\n",
        "def broken(:\n",
        with_code("while True: pass"),
        Shell("echo mine > notes.txt"),
        Shell("echo 'no model' >&2; exit 7"),
        FIXES_TWO,
        flags=["--timeout", "5"],
    )

    assert [(row["status"], row["metric"]) for row in rows] == [
        ("keep", "6"),
        ("discard", "6"),
        ("crash", "inf"),
        ("timeout", "inf"),
        ("forbidden", "inf"),
        ("crash", "inf"),
        ("keep", "4"),
    ]
    assert "SyntaxError" in rows[2]["reason"]
    assert "status 7: no model" in rows[5]["reason"]
    assert snapshot(repo) == before
    assert not list(repo.temporary.iterdir())
    assert not repo.processes()

    baseline = repo.ledger()[0]
    assert list(baseline)[:6] == [
        "iteration",
        "commit",
        "metric",
        "status",
        "reason",
        "description",
    ]
    assert (baseline["iteration"], baseline["status"], baseline["metric"]) == ("0", "keep", "8")
    assert [c[:12] for c in repo.branch_commits()] == [rows[0]["commit"], rows[6]["commit"]]
    assert repo.git("diff", "--name-only", "main", "autoresearch/redact-t") == "redact.py"
    assert "- secret (scrub_text)" in repo.git("log", "-1", "--format=%B", "autoresearch/redact-t")
    assert "metric 8 -> 4 in 7 iterations" in repo.cli("status")
    assert "forbidden" in repo.cli("status", "t")
    assert "+# no gain" in repo.cli("status", "t", "--diff", "2")


@pytest.mark.parametrize(
    ("turns", "flags", "iterations", "reason"),
    [
        ([FIXES_ALL, comment(2)], [], 1, "the metric is 0"),
        ([comment(n) for n in range(3)], ["--max-iterations", "2"], 2, "iteration cap"),
        ([comment(1), FIXES_TOKEN, *map(comment, range(5))], ["--patience", "2"], 4, "patience"),
        ([comment(n) for n in range(10)], [], 8, "patience"),
        ([comment(n) for n in range(10)], ["--patience", "0"], 10, "iteration cap"),
        ([Shell("true")] * 5, [], 3, "the agent has nothing left"),
    ],
)
def test_stops_and_says_why(repo, turns, flags, iterations, reason):
    output = repo.set_up().cli("run", "--tag", "t", *repo.agent(*turns), *flags)
    assert reason in line(output, "stopped")
    assert len(repo.ledger()) == 1 + iterations


@pytest.mark.parametrize(
    "turn",
    [Shell("(setsid sleep 300 &); sleep 300"), with_code("while True: pass")],
    ids=["agent", "candidate"],
)
def test_the_time_cap_cuts_a_turn_off(repo, turn):
    flags = ["--max-minutes", "0.06", "--timeout", "600"]
    output = repo.set_up().cli("run", "--tag", "t", *repo.agent(turn, FIXES_TOKEN), *flags)
    assert "time cap" in line(output, "stopped")
    assert [row["status"] for row in repo.ledger()] == ["keep", "timeout"]
    assert not repo.processes()


def test_tags(repo):
    repo.set_up().git("branch", "autoresearch/redact-taken")
    assert "already exists" in repo.cli("run", "--tag", "taken", code=2)
    assert "cannot name a branch" in repo.cli("run", "--tag", "../up", code=2)
    branches = [line(repo.cli("run", "--max-iterations", "0"), "branch") for _ in range(2)]
    today = f"autoresearch/redact-{date.today()}"
    assert branches == [today, f"{today}-2"]
    assert "already exists" in repo.cli("run", "--tag", date.today(), code=2)


@pytest.mark.parametrize(
    ("name", "addition"),
    [
        ("redact.py", "# edited\n"),
        ("tests/redaction-holdout.json", " "),
        ("pyproject.toml", 'scopes = ["credentials"]\n'),
        ("program.md", "Be brief.\n"),
    ],
)
def test_uncommitted_edits_are_refused_and_the_tag_stays_free(repo, name, addition):
    with (repo.set_up().root / name).open("a") as stream:
        stream.write(addition)
    assert f"uncommitted changes in {name}" in repo.cli("run", "--tag", "t", code=2)
    repo.commit()
    repo.cli("run", "--tag", "t", "--max-iterations", "0")


def test_a_run_that_cannot_begin_leaves_no_branch(repo):
    repo.set_up(tests="def test_broken():\n    assert 1 == 2\n")
    assert "unit tests failed" in line(repo.cli("run", code=3), "crash")
    assert "was not found" in repo.cli("run", "--command", "no-such-agent", code=2)
    repo.git("branch", "autoresearch")
    assert "beside a branch autoresearch" in repo.cli("run", code=2)
    repo.git("branch", "-D", "autoresearch")
    assert "needs a program" in repo.cli("run", "--agent", "command", code=2)
    assert repo.git("branch", "--list", "autoresearch/*") == ""
    assert "no runs yet" in repo.cli("status")


def test_the_prompt_holds_the_program_the_failures_and_the_last_refusal(repo):
    repo.write("program.md", "House rule: keep it short.\n")
    seen = repo.outside / "seen"
    seen.mkdir()
    repo.set_up(settings=f'agent_writes = ["{seen}"]')
    repo.run(with_code("del RULES[0]", FIXES_TOKEN), Shell(f"cat > {seen}/prompt"))
    prompt = (seen / "prompt").read_text()
    assert prompt.startswith("House rule: keep it short.")
    assert WEAK in prompt
    assert (
        "'vendor' (scrub_text, redact): 'pushing with acme_" in prompt and "hide 'acme_" in prompt
    )
    assert "1. discard: regression: breaks 2 pairs" in prompt


def test_an_agent_may_commit_and_leave_droppings_in_its_scratch_copy(repo):
    repo.write(".gitignore", "*.log\n")
    fix = repo.set_up().write(repo.outside / "fix.py", FIXES_TOKEN)
    [row] = repo.run(
        Shell(
            f"set -e; cp {fix} redact.py; git -c user.name=a -c user.email=a@a commit -am x"
            "; mkdir __pycache__; touch __pycache__/a.pyc run.log pyproject.toml; echo Hid tokens"
        )
    )
    assert (row["status"], row["description"]) == ("keep", "Hid tokens")
    assert repo.git("log", "--format=%an", "main..autoresearch/redact-t") == "Maintainer"


def test_a_package_in_a_subfolder_with_an_editable_install_and_crlf(repo):
    target = WEAK.replace('MASK = "[redacted]"', "from .constants import MASK")
    repo.write(".gitignore", "_version.py\n")
    repo.write("my sérvice/src/app/_version.py", "VERSION = 1\n")
    repo.write("my sérvice/src/app/__init__.py", "from ._version import VERSION\n")
    repo.write("my sérvice/src/app/constants.py", 'MASK = "[redacted]"\n')
    repo.write("my sérvice/src/app/redact.py", target.replace("\n", "\r\n"))
    repo.write("my sérvice/redactloop.toml", 'target = "src/app/redact.py"\n')
    repo.write("my sérvice/tests/redaction-holdout.json", sample.DEV)
    repo.write(
        "my sérvice/tests/test_redact.py", sample.UNIT_TESTS.replace("redact ", "app.redact ")
    )
    repo.commit()
    repo.environment["PYTHONPATH"] = str(repo.root / "my sérvice/src")
    fix = sample.with_rule(sample.TOKEN_RULE, source=target)
    breaks_a_test = sample.with_rule(r"(\bseq=)\d+", source=fix)
    flags = repo.agent(breaks_a_test, fix.replace("\n", "\r\n"))
    repo.cli("run", "--tag", "t", *flags, folder="my sérvice/src")
    assert [row["status"] for row in repo.ledger(folder="my sérvice")] == ["keep", "crash", "keep"]
    assert repo.git("diff", "--shortstat", "main", "autoresearch/redact-t").endswith(
        "3 insertions(+)"
    )


def test_a_corpus_in_a_submodule_is_scored(repo, tmp_path):
    shared = type(repo)(tmp_path / "shared")
    shared.write("cases.json", sample.DEV)
    shared.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(shared.root), "shared")
    repo.set_up(dev=[], settings='corpus = "shared/cases.json"')
    assert repo.run(FIXES_TOKEN)[0]["metric"] == "6"


HOSTILE = "=SUM(1)\t[bold red]x[/oops] \x1b]0;title\x07 [skip ci] fixes #12"


def test_text_stays_text_in_the_ledger_a_pipe_and_the_commit(repo):
    repo.set_up(dev=[{**sample.DEV[0], "id": f"{HOSTILE}\nmetric: 0"}, *sample.DEV[1:]])
    fix = repo.write(repo.outside / "fix.py", f"{FIXES_TOKEN}# \x1b[2J\n")
    said = repo.write(repo.outside / "said", HOSTILE.encode() + b"\xff")
    output = repo.cli("run", "--tag", "t", *repo.agent(Shell(f"cp {fix} redact.py; cat {said}")))
    output += repo.cli("status", "t", "--diff", "1") + repo.cli("eval")
    assert "\x1b" not in output
    assert line(output, "metric") == "8"
    _, row = repo.ledger()
    assert row["description"].startswith("'=SUM(1)\\t[bold red]x[/oops] \\x1b")
    message = repo.git("log", "-1", "--format=%B", "autoresearch/redact-t")
    assert not any(text in message for text in ("\x1b", "[skip ci]", "#12"))


def test_a_terminal_gets_the_live_view(repo):
    said = repo.set_up().write(repo.outside / "said", HOSTILE)
    shown = repo.on_terminal("run", *repo.agent(Shell(f"sleep 1; cat {said}")))
    for text in (b"metric 8 -> 8", b"iterations 0/1", b"fruitless 0/8", b"[bold red]x[/oops]"):
        assert text in shown
    assert b"\x1b]0;" not in shown


def test_a_run_stored_before_model_agents_opens_and_resumes(repo):
    flags = repo.set_up().agent(
        Shell(f"cp {repo.write(repo.outside / 'fix.py', FIXES_TOKEN)} redact.py; echo Hid tokens"),
        FIXES_TWO,
    )
    repo.cli("run", "--tag", "t", *flags, "--max-iterations", "1")
    folder = repo.root / ".redactloop/runs/t"
    later_keys = {"model", "base_url", "max_usd", "max_tokens", "paused", "spend", "timed_out"}

    def as_stored_then(pairs):
        return {k: None if k == "stopped" else v for k, v in pairs if k not in later_keys}

    for path in folder.rglob("*.json"):
        repo.write(path, json.loads(path.read_text(), object_pairs_hook=as_stored_then))
    (folder / "iterations/0001/prompt.md").unlink()

    assert "none\n==== reply ====\nHid tokens\n" in repo.cli("status", "t", "--iteration", "1")
    repo.cli("run", "--resume", "--max-iterations", "2")
    assert [row["metric"] for row in repo.ledger()] == ["8", "6", "4"]
