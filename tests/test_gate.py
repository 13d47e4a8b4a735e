"""`redactloop gate new` and `gate reveal`."""

import stat
from pathlib import Path

import sample
from harness import line


def test_a_new_gate_is_private_and_overwritten_only_on_request(repo):
    output = repo.set_up().cli("gate", "new")
    gate = Path(line(output, "gate"))
    assert gate.is_relative_to(repo.home) and stat.S_IMODE(gate.stat().st_mode) == 0o600
    assert line(output, "gate use").endswith(
        "0 overlap with the dev set or corpus, consulted 0 times"
    )
    first = repo.cases(gate)
    assert sum(case["id"].startswith("keep-") for case in first) == len(first) / 2
    assert not any(case["id"] in output for case in first)
    assert repo.git("status", "--porcelain") == ""

    assert "--replace" in repo.cli("gate", "new", code=2)
    assert "inside the repo" in repo.cli("gate", "new", "gate.json", code=2)
    assert repo.cases(gate) == first
    assert "gate" not in repo.cli("eval").replace(str(repo.outside), "")  # it must steer nobody
    assert "consulted 1 time" in repo.cli("eval", "--gate", gate)
    assert "consulted 2 times" in repo.cli("run", "--max-iterations", "0", "--gate", gate)

    repo.cli("gate", "new", "--replace")
    assert not {case["id"] for case in first} & {case["id"] for case in repo.cases(gate)}
    assert "consulted 1 time" in repo.cli("eval", "--gate", gate)


def test_a_gate_at_a_named_place_is_found_from_any_worktree(repo):
    gate = repo.outside / "elsewhere" / "gate.json"
    repo.set_up().cli("gate", "new", gate)
    size = len(repo.cases(gate))
    repo.git("worktree", "add", "-q", "../linked")
    repo.cli("cases", "add", "pin=Heron42marsh", "--secret", "Heron42marsh", folder="../linked")
    assert len(repo.cases(gate)) > size and stat.S_IMODE(gate.stat().st_mode) == 0o600


def test_overlap_counts_the_same_text_with_another_secret(repo):
    gate = repo.set_up().gate([sample.DEV[0] | {"id": "copy"}, sample.leak("new", "a token=<<V>>")])
    assert line(repo.cli("eval", "--gate", gate), "gate use").startswith("2 cases, 1 overlap")


def test_reveal_moves_what_a_branch_newly_fails_into_the_dev_set(repo):
    spared = sample.keep("counter", "next token=2 of 9")  # the corpus has this id too
    others = [sample.leak("fixed", "a token=<<V>>"), sample.leak("still", "unmoved pin=<<V>>")]
    gate = repo.set_up().branch(sample.FIXES_TOKEN).gate([spared, *others])
    assert "needs a terminal" in repo.cli("gate", "reveal", "--gate", gate, code=2)
    assert len(repo.cases(gate)) == 3

    shown = repo.on_terminal("gate", "reveal", "--gate", gate).decode()
    assert "next token=[redacted] of 9" in shown and "unmoved" not in shown
    assert repo.cases(gate) == others
    assert repo.cases() == [*sample.DEV, spared | {"id": "keep-counter-revealed"}]
    assert b"newly fails no case" in repo.on_terminal("gate", "reveal", "t", "--gate", gate)


def test_revealing_a_leak_does_not_get_its_branch_confirmed(repo):
    source = sample.FIXES_TOKEN.replace('r"(password=)', 'r"(?<![.])(password=)')
    cases = [sample.leak("fixed", "a token=<<V>>"), sample.leak("broken", "db.password=<<V>>")]
    gate = repo.set_up(settings='suite = ""').branch(source).gate(cases)
    repo.on_terminal("gate", "reveal", "--gate", gate)
    assert repo.cases(gate) == cases[:1]
    output = repo.cli("review", "t", "--gate", gate, code=1)
    assert line(output, "verdict").endswith("it newly leaks in 2 gate pairs")


def test_a_home_that_cannot_be_written_is_named_with_the_way_out(repo):
    repo.set_up().write(repo.home / ".local", "a file in the way, which stops root too")
    gate = repo.outside / "gate.json"
    error = line(repo.cli("gate", "new", gate, code=2), "error")
    assert f"{repo.home}/.local/share/redactloop" in error and "XDG_DATA_HOME" in error
    assert not gate.exists()
    repo.cli("eval")  # what needs no gate still works

    repo.environment["XDG_DATA_HOME"] = str(repo.outside / "data")
    blocked = repo.home / ".local/gate.json"
    assert f"cannot write {blocked}" in repo.cli("gate", "new", blocked, code=2)
    repo.cli("gate", "new", gate)


def test_init_writes_nothing_if_its_gate_cannot_be_recorded(repo):
    repo.write("redact.py", sample.WEAK)
    repo.commit()
    repo.write(repo.home / ".local", "a file in the way")
    assert "XDG_DATA_HOME" in repo.cli("init", "redact.py", code=2)
    assert repo.git("status", "--porcelain") == ""
