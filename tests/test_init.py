"""`redactloop init`, as a user runs it."""

import json
import shutil
import sys
import tomllib

import pytest
import sample
from harness import QUICK_PYTEST, line
from sample import WEAK, keep, leak

from redactloop.cases.draw import draw

STARTERS = 190
TWO_JOBS = """\
import re

def in_urls(text):
    return re.sub(r"(://[^\\s:/@]{0,64}:)[^\\s@]{1,200}@", r"\\1***@", text)

def in_headers(text):
    return re.sub(r"(?i)((?:bearer|basic|cookie:) )\\S{12,200}", r"\\1***", text)
"""


def settings_of(repo):
    return tomllib.loads((repo.root / "redactloop.toml").read_text())


def files_of(repo):
    paths = (path for path in repo.root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path: path.read_bytes() for path in paths}


def test_it_sets_a_repo_up_and_names_the_next_command(repo):
    pyproject = b'\xef\xbb\xbf# ours\r\n[project]\r\nname = "app"\r\n[tool.redactlog]\r\nlevel = 2'
    repo.write("pyproject.toml", pyproject)
    repo.write("redact.py", WEAK)
    output = repo.cli("init", "redact.py")

    assert "no terminal to ask, so taking every scope: credentials, vendor-tokens" in output
    assert (repo.root / "pyproject.toml").read_bytes() == pyproject
    assert settings_of(repo) == {
        "target": "redact.py",
        "functions": ["scrub_text", "redact"],
        "scopes": ["credentials", "vendor-tokens"],
    }
    corpus, dev = repo.cases("tests/redaction-cases.json"), repo.cases()
    assert len({case["id"] for case in corpus + dev}) == STARTERS
    assert f"{sum(case['family'] == 'cookie' for case in dev):>5} cookie\n" in output
    report = json.loads(repo.cli("eval", "--format", "json"))
    assert {failure["case"] for failure in report["failures"]} == {case["id"] for case in dev}
    assert report["metric"] == int(line(output, "metric")) == 2 * len(dev)
    assert "Harden the redactor" in (repo.root / "program.md").read_text()
    [gate] = repo.home.rglob("gates/*.json")
    assert str(gate) in output

    repo.cli("-c", f"{line(output, 'next')} --max-iterations 0", program=["sh"])
    assert repo.git("status", "--porcelain") == "?? pyproject.toml"


def test_the_written_test_needs_only_pytest_and_draws_as_the_tool_does(repo):
    repo.write("src/app/redact.py", WEAK)
    repo.cli("init", "src/app/redact.py")
    assert "redactloop" not in (repo.root / "tests/test_redact.py").read_text()

    patterns = [r"ab\.[A-Z_-]{4,9}-\d{3}", r"[\w+/]{30}={2}", "[а-я]{5}", r'["\\]{3,8}']
    corpus = [
        {
            "id": str(number),
            "input": {"notes": ["<<V>>"]},
            "must_contain": draw(str(number), "V", pattern),
            "values": {"V": pattern},
        }
        for number, pattern in enumerate(patterns)
    ]
    pytest_alone = {"program": [sys.executable, "-I", "-m", "pytest", "-q", "-p", "no:faker"]}
    repo.write("tests/redaction-cases.json", json.dumps(corpus).encode("utf-8-sig"))
    assert "10 passed" in repo.cli("..", folder="src", **pytest_alone)
    repo.write("tests/redaction-cases.json", [leak("a", "pin=<<V>>"), keep("b", "password=$X")])
    assert "4 failed" in repo.cli(code=1, **pytest_alone)


def test_it_overwrites_nothing_and_a_second_run_changes_nothing(repo):
    repo.write("redact.py", WEAK)
    repo.write("program.md", "Our own rules.")
    repo.write("tests/test_redact.py", sample.UNIT_TESTS)
    repo.write("tests/redaction-cases.json", [leak("flag-space", "password=<<V>>", scope="ours")])
    theirs = files_of(repo)
    output = repo.cli("init", "redact.py")
    assert theirs.items() <= files_of(repo).items()
    assert "kept program.md as it is" in output
    assert "flag-space" not in [case["id"] for case in repo.cases()]
    assert "ours" in settings_of(repo)["scopes"]

    [gate] = repo.home.rglob("gates/*.json")
    before = files_of(repo), gate.read_bytes()
    assert "wrote" not in repo.cli("init", "redact.py")
    repo.write("other.py", WEAK)
    assert "already has the target redact.py" in repo.cli("init", "other.py", code=2)
    assert 'another "functions"' in repo.cli("init", "redact.py", "--function", "redact", code=2)
    (repo.root / "other.py").unlink()
    assert (files_of(repo), gate.read_bytes()) == before


def test_it_fits_in_with_the_tests_that_are_there(repo):
    repo.write("redact.py", WEAK)
    repo.write("checks/test_redact.py", sample.UNIT_TESTS)
    repo.write("pytest.ini", "[pytest]\naddopts = -p no:xdist -p no:faker\n")
    repo.write(".gitignore", "*.json\n")
    output = repo.cli("init", "redact.py", "--scope", "vendor-tokens")
    assert settings_of(repo)["tests"] == "tests/test_redact_2.py"
    assert {case["scope"] for case in repo.cases()} == {"vendor-tokens"}
    assert line(output, "next").startswith("git add --force ")
    assert " passed" in repo.cli(program=settings_of(repo)["suite"].split())


def test_a_conftest_that_needs_a_variable_does_not_block_the_loop(repo):
    repo.write("redact.py", WEAK)
    repo.write("tests/conftest.py", "import os\n\nos.environ['DATABASE']")
    assert "KeyError: 'DATABASE'" in repo.cli("init", "redact.py")
    assert settings_of(repo)["tests"] == ""
    repo.write("redactloop.toml", 'target = "redact.py"\nenvironment = { DATABASE = "none" }')
    assert line(repo.cli("eval"), "tests").endswith(" passed")


def test_the_next_command_commits_what_the_target_imports_and_no_staged_work(repo):
    repo.write("rules.py", WEAK)
    repo.write("logs.py", "from rules import scrub_text\n\ndef redact(t, n): return scrub_text(t)")
    repo.write("unfinished.txt", "")
    repo.git("add", "unfinished.txt")
    output = repo.cli("init", "logs.py", "--function", "redact(text, 1)")
    assert settings_of(repo)["value_functions"] == []
    repo.cli("-c", f"{line(output, 'next')} --max-iterations 0", program=["sh"])
    assert repo.git("status", "--porcelain") == "A  unfinished.txt"


def test_settings_that_lack_the_functions_get_the_line_to_add(repo):
    repo.write("logs.py", WEAK.replace("scrub_text", "format").replace("redact(", "_walk("))
    repo.write("pyproject.toml", '[tool.redactloop]\ntarget = "logs.py"\n')
    assert line(repo.cli("eval", "--target", "logs.py"), "target") == "logs.py (format)"
    missing = repo.cli("init", "logs.py", code=2).rpartition(": ")[2]
    repo.write("pyproject.toml", f'[tool.redactloop]\ntarget = "logs.py"\n{missing}')
    assert line(repo.cli("init", "logs.py"), "tests").endswith(" passed")


def test_a_case_on_which_the_target_raises_is_left_out(repo):
    repo.write("redact.py", sample.with_step("text.encode('ascii')"))
    output = repo.cli("init", "redact.py")
    assert "left out, as the target fails outright on them" in output
    assert "(UnicodeEncodeError)" in output
    assert int(line(output, "metric")) > 0


def test_at_a_terminal_it_asks_for_the_function_and_the_scopes(repo):
    repo.write("hide.py", TWO_JOBS)
    answers = ["7", "in_headers", "n", "n", "", "", "n", ""]
    shown = repo.on_terminal("init", "hide.py", answers=answers, prompt=b"]: ")
    assert b"Choose at least one" in shown
    assert settings_of(repo)["functions"] == ["in_headers"]
    assert settings_of(repo)["scopes"] == ["credentials"]


@pytest.mark.parametrize(
    ("source", "flags", "code", "message"),
    [
        (TWO_JOBS, [], 2, "several functions redact, so name yours with --function: in_"),
        (WEAK, ["--function", "scrub_txt"], 2, "did you mean scrub_text?"),
        (WEAK, ["--function", "scrub_text("], 2, "must be one name such as"),
        (WEAK, ["--scope", "credential"], 2, "there is no scope 'credential'"),
        (WEAK, ["--python", "nowhere"], 2, "--python: nowhere is neither a Python nor"),
        (
            "def total(a):\n    return len(a)\n\ndef shout(a):\n    return a.upper()",
            [],
            2,
            "found no",
        ),
        ("def scrub(text, *, mask):\n    return mask", [], 2, '--function "scrub(text, mask=...)"'),
        ("import absent\n" + WEAK, [], 3, "No module named 'absent' in "),
        ("def scrub(text:\n", [], 3, "SyntaxError"),
        ("def scrub(event):\n    return event.missing", ["--function", "scrub"], 3, "at line 2"),
        pytest.param("#" * 2**21, [], 2, "larger than the limit of 1 MB", id="large"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) and "\n" not in value else "",
)
def test_what_it_cannot_set_up_it_explains_and_leaves_alone(repo, source, flags, code, message):
    repo.write("redact.py", source)
    assert message in repo.cli("init", "redact.py", *flags, code=code)
    assert repo.git("status", "--porcelain", "--ignored") == "?? redact.py"
    assert not list(repo.home.iterdir())


def test_outside_git_it_says_what_to_do(repo):
    shutil.rmtree(repo.root / ".git")
    repo.write("redact.py", WEAK)
    assert "run `git init` first" in repo.cli("init", "redact.py", code=2)
    assert "absent.py does not exist" in repo.cli("init", "absent.py", code=2)
    assert list(files_of(repo)) == [repo.root / "redact.py"]


def test_the_project_s_own_tests_count_wherever_they_are(repo):
    repo.write("app/__init__.py", "")
    repo.write("app/redact.py", WEAK)
    own = sample.UNIT_TESTS.replace("from redact", "from app.redact")
    repo.write("tests/agent/test_redact.py", own + "\n\ndef test_needs_a_server():\n    assert 0\n")
    repo.write("tests/test_other.py", "def test_other():\n    pass\n")
    repo.write("pyproject.toml", QUICK_PYTEST)
    repo.cli("init", "app/redact.py")
    assert settings_of(repo)["more_tests"] == ["tests/agent/test_redact.py"]
    assert "redaction-cases.json" in (repo.root / settings_of(repo)["tests"]).read_text()
    repo.commit()
    fix = sample.with_rule(r"()\bglpat-[\w-]{20,}")
    broken, kept = repo.run(sample.with_rule(r"(\bseq=)\d+", source=fix), fix)
    assert "test_leaves_a_sequence_number" in broken["reason"]
    assert (broken["status"], kept["status"]) == ("crash", "keep")


def test_the_usual_two_functions_are_taken_without_asking(repo):
    repo.write("redact.py", WEAK + TWO_JOBS)
    repo.cli("init", "redact.py")
    assert settings_of(repo)["functions"] == ["scrub_text", "redact"]


def test_a_leak_case_asks_only_for_context_that_is_kept_today(repo):
    repo.write("redact.py", sample.with_rule(r"(\?)\S+"))
    repo.cli("init", "redact.py")
    failures = json.loads(repo.cli("eval", "--format", "json"))["failures"]
    of_leaks = [f for f in failures if not f["case"].startswith("keep-")]
    assert of_leaks and not any("destroyed" in p for f in of_leaks for p in f["problems"])
    repo.cli("find", "--shapes", "1500")
    assert "asks the redactor to show more" in repo.cli("triage", "--accept", "all")


def test_a_scrubber_that_changes_objects_in_place_gets_a_true_card_and_a_loop(repo):
    source = """\
class Hidden:
    def __str__(self):
        return "[Filtered]"

KEYS = ["password"]

def scrub_event(event):
    if isinstance(event, dict):
        for key, value in event.items():
            if str(key).lower() in KEYS:
                event[key] = Hidden()
            else:
                scrub_event(value)
"""
    repo.write("events.py", source)
    repo.write("pyproject.toml", QUICK_PYTEST)
    card = repo.cli("eval", "--target", "events.py")
    assert line(card, "secrets hidden").startswith("3 of ")
    kept, _, harmless = line(card, "harmless text kept").split()
    assert kept == harmless and line(card, "bundled redactor").startswith("hides 1")
    assert line(repo.cli("init", "events.py"), "tests").endswith(" passed")
    assert settings_of(repo)["object_functions"] == ["scrub_event"]
    repo.commit()
    [row] = repo.run(source.replace('"password"', '"password", "client_secret"'))
    assert row["status"] == "keep", row["reason"]
