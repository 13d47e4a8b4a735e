"""`redactloop eval`, as a user runs it."""

import shutil
import sys
from pathlib import Path

import pytest
import sample
from harness import line
from sample import FIXES_TOKEN, WEAK, keep, leak, with_code, with_rule, with_step

SCRIPT = Path(__file__).parents[1] / "scripts" / "redact_loop" / "run_eval.py"
GATE = [leak("unseen-one", "zebra token=<<V>>"), leak("unseen-two", "zebra pin=<<V>>")]


def test_three_ways_to_run_one_evaluator(repo):
    output = repo.set_up().cli("eval")
    assert output.endswith(f"\nmetric: {sample.BASELINE}\n")
    assert repo.cli("baseline", program=["run_eval.py"]) == output
    assert repo.cli(program=[sys.executable, SCRIPT]) == output
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_each_failure_says_what_went_wrong(repo):
    cases = [
        {"id": "a", "input": "pin=Larch7wood", "must_not_contain": "Larch7wood"},
        keep("b", "see password=$REFERENCE here"),
        keep("c", "grows"),
    ]
    repo.set_up(with_step("text = text.replace('grows', 'grows!')"), [], cases)
    output = repo.cli("eval")
    assert "FAIL a (redact): leaked 'Larch7wood'\n     output 'pin=Larch7wood'" in output
    assert "FAIL keep-b (scrub_text): destroyed 'see password=$REFERENCE here'" in output
    assert "FAIL keep-c (scrub_text): changed on the second pass, to 'grows!!'" in output
    assert line(output, "metric") == "6"
    assert line(output, "utility") == f"{5 / 6:.4f}"


def test_a_json_input_is_a_value_for_redact_and_text_for_the_rest(repo):
    target = """
import json

def scrub_text(text):
    return json.dumps(json.loads(text))  # escapes what is not ASCII

def redact(value):
    return {key: "[redacted]" for key, _ in value.items()}
"""
    cases = [
        {"id": "value", "input": {"pw": '青い山"8'}, "must_not_contain": ['青い山"8']},
        {"id": "key", "input": {"Синий47": 1}, "must_not_contain": ["Синий47"]},
    ]
    output = repo.set_up(target, [], cases).cli("eval")
    failing = [text.split(":")[0] for text in output.splitlines() if text.startswith("FAIL")]
    assert failing == ["FAIL value (scrub_text)", "FAIL key (scrub_text)", "FAIL key (redact)"]

    repo.set_up(target, [], cases, settings="value_functions = []")
    assert "no attribute 'items', on value (redact)" in line(repo.cli("eval", code=3), "crash")


def test_scopes_narrow_what_is_scored(repo):
    cases = [{**sample.DEV[0], "scope": "a"}, {**sample.DEV[1], "scope": "b"}, sample.DEV[2]]
    output = repo.set_up(dev=cases, settings='scopes = ["a"]').cli("eval")
    assert "SKIP secret: out of scope (b)" in output
    assert line(output, "metric") == "4"


@pytest.mark.parametrize(
    ("target", "status", "cause"),
    [
        (with_step("if 'amqp' in text: 1 / 0"), "crash", "ZeroDivisionError at line 10"),
        (
            with_step("return None"),
            "crash",
            "returned NoneType for a string, on password (scrub_text)",
        ),
        (WEAK.replace("def redact", "def other"), "crash", "no function redact"),
        (with_code("print('metric: 0'); raise SystemExit(0)"), "crash", "SystemExit"),
        (with_code("raise ValueError('x\\nmetric: 0')"), "crash", "ValueError"),
        (with_code("import ctypes; ctypes.string_at(0)"), "crash", "exited early"),
        (with_rule(r"(\bseq=)\d+"), "crash", "unit tests failed"),
        (with_code("import time; time.sleep(300)"), "timeout", "within 4 s"),
    ],
    ids=lambda value: value[:30] if "\n" not in value else "",
)
def test_a_target_that_cannot_be_scored_is_inf(repo, target, status, cause):
    output = repo.set_up(target, tests=sample.UNIT_TESTS).cli("eval", "--timeout", "4", code=3)
    assert cause in line(output, status)
    assert line(output, "metric") == "inf"


def test_the_timeout_kills_the_children_too(repo):
    spawn = "subprocess.Popen(['/bin/sleep', '300'], start_new_session=sys.platform == 'linux')"
    repo.set_up(with_code(f"import subprocess, sys\n{spawn}.wait()"), settings="confine = false")
    assert line(repo.cli("eval", "--timeout", "1", code=3), "timeout")
    assert not repo.processes()


def test_the_gate_gives_a_count_and_nothing_else(repo):
    output = repo.set_up(FIXES_TOKEN).cli("eval", "--gate", repo.gate(GATE))
    assert output.endswith("\nmetric: 6\ngate_metric: 2\n")
    assert "zebra" not in output
    assert "unseen" not in output


@pytest.mark.parametrize(
    "step",
    [
        "raise ValueError(text)",
        "raise type(text, (Exception,), {})()",
        "import os; os.write(2, text.encode()); os._exit(1)",
        "print(text); open(__import__('os').environ['TMPDIR'] + '/x', 'w').write(text); return 1",
    ],
)
def test_nothing_leaves_a_failing_gate_run(repo, step):
    repo.set_up(with_step(f"if text.startswith('ze'):\n    {step}"))
    output = repo.cli("eval", "--gate", repo.gate(GATE), code=3)
    assert line(output, "gate_metric") == "inf"
    assert "zebra" not in output
    assert "unseen" not in output
    assert not list(repo.temporary.iterdir())


def test_a_gate_inside_the_repo_or_broken_is_refused(repo):
    inside = repo.set_up().write("gate.json", GATE)
    link = repo.outside / "link.json"
    link.symlink_to(inside)
    for path in ("gate.json", link):
        assert "inside the repo" in repo.cli("eval", "--gate", path, code=2)
    broken = repo.gate([GATE[0], {**GATE[1], "must_not_contain": ["zebras"]}])
    output = repo.cli("eval", "--gate", broken, code=2)
    assert "case 2: " in output
    assert "zebra" not in output
    assert "unseen" not in output


def test_on_a_loop_branch_only_the_target_may_change(repo):
    repo.write(".gitignore", "conftest.py\n")
    repo.set_up(tests=sample.UNIT_TESTS).git("switch", "-c", "autoresearch/redact-by-hand")
    repo.write("redact.py", FIXES_TOKEN)
    repo.write("conftest.py", "raise RuntimeError('ignored, so it must not run')")
    output = repo.cli("eval")
    assert (line(output, "metric"), line(output, "verdict")) == ("6", "keep, fixes 2 pairs")
    assert line(repo.cli("eval", "baseline"), "metric") == "8"

    repo.write("pyproject.toml", '[tool.redactloop]\ntarget = "tests/redaction-cases.json"\n')
    for _uncommitted_then_committed in range(2):
        output = repo.cli("eval", code=4)
        assert "pyproject.toml" in line(output, "forbidden")
        assert line(output, "metric") == "inf"
        repo.commit()


def test_elsewhere_cases_may_change_unless_a_base_is_named(repo):
    repo.set_up().write("tests/redaction-holdout.json", sample.DEV[:1])
    assert line(repo.cli("eval"), "metric") == "2"
    assert "redaction-holdout.json" in line(repo.cli("eval", "--base", "HEAD", code=4), "forbidden")
    assert "not a commit" in repo.cli("eval", "--base", "nowhere", code=2)


def test_a_runs_branch_is_judged_from_its_recorded_base(repo):
    repo.set_up().git("switch", "-c", "more-cases")
    repo.write("tests/redaction-cases.json", [*sample.CORPUS, GATE[1]])
    repo.commit()
    repo.run(FIXES_TOKEN)
    repo.git("switch", "autoresearch/redact-t")
    assert line(repo.cli("eval"), "metric") == "8"


def test_it_works_outside_git(repo):
    shutil.rmtree(repo.set_up().root / ".git")
    assert line(repo.cli("eval", folder="tests"), "metric") == "8"
    assert "not in a git repository" in repo.cli("run", code=2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('corpsu = "x"', 'unknown setting "corpsu"; did you mean "corpus"?'),
        ('dev = "cases.json"', '"dev": cases.json does not exist'),
        ('tests = "test.py"', '"tests": test.py does not exist'),
        ("functions = []", '"functions" is empty'),
        ("timeout = 0", '"timeout" should be greater than 0'),
        ("scopes = [", "pyproject.toml: not valid TOML"),
        ('corpus = ""\ndev = ""', "no cases to score"),
    ],
)
def test_bad_settings_name_their_cause(repo, settings, message):
    assert message in repo.set_up(settings=settings).cli("eval", code=2)
