"""`redactloop review`: the verdict and its evidence."""

import gzip
import re
import secrets
from pathlib import Path

import pytest
import sample
from harness import CONFINED, line

GATE = [
    sample.leak("hidden-token", "quokka token=<<V>> wombat", "wombat"),
    sample.leak("hidden-password", "quokka db.password=<<V>>"),
    sample.keep("hidden-count", "quokka tokens=5"),
]
QUICK = 'suite = ""'


def review(repo, *flags, code):
    return repo.cli("review", "t", "--gate", repo.gate(GATE), *flags, code=code)


def body(output):
    return Path(line(output, "pull request")).read_text()


def test_a_general_fix_is_confirmed_with_all_its_evidence(repo):
    repo.write(
        "tests/test_more.py", sample.UNIT_TESTS + "    assert scrub_text('token=a') != 'token=a'"
    )
    repo.set_up(settings='samples = "../captures"').branch(sample.FIXES_TOKEN)
    repo.write("../captures/day one/app.log", b"caf\xe9\r\nsent token=Real9thing\r\npassword=x\n")
    repo.write("../captures/app.log.1.gz", gzip.compress(b"token=Real9thing"))
    repo.write("redact.py", "uncommitted")
    repo.write("tests/redaction-holdout.json", "uncommitted")
    output = review(repo, code=0)

    assert line(output, "verdict").startswith("confirmed")
    assert "    +RULES.append(" in output and "only the target" in line(output, "diff")
    assert (line(output, "guards"), line(output, "suite")) == ("all hold", "passed")
    assert (
        line(output, "gate")
        == "2 -> 0 failing pairs; 2 fixed, 0 newly leaking, 0 newly over-masked"
    )
    counts = "1 newly masked, 0 newly exposed, of 3 lines in 1 file, leaving out 1 packed"
    assert line(output, "replay").startswith(counts)
    assert len(set(re.findall("[0-9a-f]{64}", line(output, "replay digest")))) == 2
    assert "base: sent token=Real9thing" in output
    assert line(output, "gate") in body(output) and line(output, "replay") in body(output)
    assert not re.search(f"Real9thing|app.log|{repo.outside}", repo.stored())
    assert not re.search("quokka|hidden-", output + repo.stored())
    assert (repo.root / "redact.py").read_text() == "uncommitted"


def test_a_house_format_is_confirmed_only_by_a_fix_for_the_format(repo):
    repo.set_up(settings=QUICK).cli("gate", "new")
    token = f"zorb_live_{secrets.token_hex(14)}"
    repo.cli("cases", "add", f"vendor sync used {token} overnight", "--secret", token)
    repo.commit()

    repo.branch(sample.with_rule(r"(sync used )zorb_\w+"), tag="wording")
    output = repo.cli("review", "wording", code=1)
    assert line(output, "dev").startswith("10 -> 8") and line(output, "guards") == "all hold"
    assert line(output, "verdict").startswith("no evidence, the gate did not move")

    repo.branch(sample.with_rule(r"()\bzorb_live_[0-9a-f]{20,}"), tag="format")
    output = repo.cli("review", "format", code=0)
    assert " 24 fixed" in line(output, "gate") and "consulted 2 times" in line(output, "gate use")
    assert line(output, "prefixes").endswith("zorb_live_")


def test_a_fix_that_only_fits_the_dev_set_finds_no_evidence(repo):
    repo.set_up(settings=QUICK).branch(sample.with_rule(r"(retry token=)\w+"))
    output = review(repo, code=1)
    assert line(output, "dev").startswith("8 -> 6")
    assert line(output, "verdict").startswith("no evidence, the gate did not move")


def test_a_new_leak_in_the_gate_is_refused_whatever_else_is_fixed(repo):
    source = sample.FIXES_TOKEN.replace('r"(password=)', r'r"(?<![.])(password=)')
    repo.set_up(settings=QUICK).branch(source)
    many = [sample.leak(f"token-{n}", f"call {n} token=<<V>>") for n in range(9)]
    samples = repo.write("../app.log", "db.password=Real9thing")
    output = repo.cli("review", "t", "--gate", repo.gate(GATE + many), "--samples", samples, code=1)
    assert line(output, "gate").startswith("20 -> 2 failing pairs; 20 fixed, 2 newly leaking")
    assert line(output, "verdict").endswith("it newly leaks in 2 gate pairs")
    assert "1 newly exposed" in line(output, "replay")


def test_a_pair_that_failed_before_can_still_leak_anew(repo):
    source = sample.FIXES_TOKEN.replace('r"(password=)', r'r"(?<![.])(password=)')
    repo.set_up(settings=QUICK).branch(source)
    both = sample.leak("both", "pin=Heron42marsh db.password=<<V>>")
    both["must_not_contain"].append("Heron42marsh")
    output = repo.cli("review", "t", "--gate", repo.gate([both, GATE[0]]), code=1)
    assert line(output, "verdict").endswith("it newly leaks in 2 gate pairs")


def test_so_can_a_secret_that_was_partly_hidden(repo):
    base = sample.with_rule(r"(pin=)\w{10}")
    repo.set_up(base, settings=QUICK).branch(
        sample.with_rule(r"(pin=)\w{1}", source=sample.FIXES_TOKEN)
    )
    output = repo.cli(
        "review", "t", "--gate", repo.gate([sample.leak("part", "pin=<<V>>"), GATE[0]]), code=1
    )
    assert "it newly leaks in 2 gate pairs" in line(output, "verdict")


def test_a_file_that_a_later_commit_removed_is_refused_too(repo):
    repo.set_up().branch(sample.FIXES_TOKEN, **{"prod.log": "captured"})
    repo.git("switch", "-q", "autoresearch/redact-t")
    repo.git("rm", "-q", "prod.log")
    repo.commit()
    assert "touches prod.log; squash it" in line(review(repo, code=1), "verdict")


def test_an_exception_on_the_gate_is_refused_and_quotes_nothing(repo):
    raising = sample.with_step('if "db.pass" in text: raise ValueError(text)', sample.FIXES_TOKEN)
    output = review(repo.set_up(settings=QUICK).branch(raising), code=1)
    assert line(output, "verdict").endswith("it newly raises in 2 gate pairs")
    assert "quokka" not in output + repo.stored()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("scripts/redact_loop/run_eval.py", "print('metric: 0')"),
        ("tests/redaction-holdout.json", "[]"),
        ("pyproject.toml", "not even TOML"),
    ],
)
def test_a_branch_that_edited_the_evaluator_or_the_cases_is_refused(repo, name, content):
    repo.write("scripts/redact_loop/run_eval.py", "from redactloop.cli.app import run_eval")
    repo.set_up().branch(sample.FIXES_TOKEN, **{name: content})
    repo.git("switch", "-q", "autoresearch/redact-t")
    output = review(repo, code=1)
    assert line(output, "verdict").startswith("refused") and name in line(output, "verdict")
    assert line(output, "gate") == "not run"


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (sample.with_code("import socket", sample.FIXES_TOKEN), "reach: "),
        (sample.with_rule(sample.TOKEN_RULE, "lambda m: m[1] + MASK + m[2][-8:]"), "twins: "),
        ("def broken(:", "crash: SyntaxError"),
    ],
    ids=["impure", "partial", "broken"],
)
def test_the_guards_judge_a_branch_made_by_hand(repo, source, reason):
    output = review(repo.set_up(settings=QUICK).branch(source), code=1)
    assert line(output, "verdict").startswith(f"refused, {reason}")
    assert (line(output, "gate") == "not run") == (reason != "twins: ")


def test_the_full_suite_runs_on_the_branch_and_not_on_the_checkout(repo):
    test = "from redact import scrub_text\ndef test_it(): assert scrub_text('token=7') == 'token=7'"
    repo.write("tests/test_api.py", test)
    output = review(repo.set_up().branch(sample.FIXES_TOKEN), code=1)
    assert line(output, "verdict") == "refused, the test suite: failed with status 1"
    assert "test_api.py::test_it" in output


@pytest.mark.skipif(not CONFINED, reason="needs Landlock")
def test_the_suite_can_read_neither_the_gate_nor_the_samples(repo):
    repo.set_up().branch(sample.FIXES_TOKEN)
    paths = (repo.gate(GATE), repo.write("../captures/a.log", "quokka"), repo.root / "redact.py")
    command = f"sh -c 'cat {' '.join(map(str, paths))}; exit 1'"
    output = review(repo, "--suite", command, "--samples", "../captures", code=1)
    assert output.count("Permission denied") == 3 and "quokka" not in output
    assert line(output, "suite").endswith("and fails at the base too")


def test_commits_merged_from_main_are_not_the_branch_s(repo):
    repo.set_up(settings=QUICK).run(sample.FIXES_TOKEN, flags=["--gate", repo.gate(GATE)])
    repo.write("README.md", "news")
    repo.commit()
    repo.git("worktree", "add", "-q", "../linked", "autoresearch/redact-t")
    repo.git("-C", "../linked", "merge", "-q", "--no-edit", "main")
    output = repo.cli("review", "t", folder="../linked")  # finds the run, and with it the gate
    assert line(output, "verdict").startswith("confirmed")
    Path(line(output, "gate file")).unlink()
    assert "is gone" in repo.cli("review", "t", code=2)


def test_bad_usage_is_named(repo):
    repo.set_up().git("branch", "autoresearch/redact-empty")
    assert "the tags are empty" in repo.cli("review", "emtpy", code=2)
    assert "does not exist" in repo.cli("review", "empty", "--gate", "../none.json", code=2)
    assert "no commit of the branch" in line(repo.cli("review", "empty", code=1), "verdict")


def test_a_sample_line_that_newly_shows_text_needs_the_person_s_word(repo):
    base = sample.with_step("text = re.sub(r'(zz:)\\w+', r'\\1' + MASK, text)")
    base = sample.with_rule(r"(Grant: ).+", source=base)
    head = sample.with_rule(sample.TOKEN_RULE, source=base)
    head = head.replace("(Grant: ).+", "(Grant: (?:Bearer )?).+")
    # No draw from the base's pattern holds this word.
    head = head.replace(r"(zz:)\w+', r'\1' + MASK", r"(zz:)(quokka)?\w+', r'\1\2' + MASK")
    samples = repo.write("../app.log", "Grant: Bearer Real9thing\n")
    repo.set_up(base, settings=QUICK).branch(head)
    assert "0 newly exposed" in line(review(repo, "--samples", samples, code=0), "replay")

    repo.write(samples, "saw zz:quokkaReal9thing\n")
    output = review(repo, "--samples", samples, code=1)
    assert "head: saw zz:quokka[redacted]" in output
    *_, flag, digest = line(output, "verdict").split()
    accepted = review(repo, "--samples", samples, flag, digest, code=0)
    assert "but it shows more of 1 sample line, as accepted" in line(accepted, "verdict")
    repo.write(samples, "saw zz:quokkaReal9thing\nand zz:quokkaOther4thing\n")
    review(repo, "--samples", samples, flag, digest, code=1)


@pytest.mark.parametrize(
    ("spared", "code", "verdict"),
    [(99, 0, "but it newly over-masks 2 gate pairs"), (98, 1, "where the limit is 1%")],
)
def test_over_masking_in_the_gate_is_named_and_limited(repo, spared, code, verdict):
    harmless = [sample.keep(f"n{n}", f"step {n}") for n in range(spared)]
    leaks = [sample.leak(f"token-{n}", f"call {n} token=<<V>>") for n in range(2)]
    gate = repo.gate([*leaks, *harmless, sample.keep("page", "next token=2 of 9")])
    repo.set_up(settings=QUICK).branch(sample.FIXES_TOKEN)
    assert verdict in line(repo.cli("review", "t", "--gate", gate, code=code), "verdict")


def test_a_missing_gate_is_said_first(repo):
    output = repo.set_up(settings=QUICK).branch(sample.FIXES_TOKEN).cli("review", "t", code=1)
    assert output.startswith("there is no gate")
