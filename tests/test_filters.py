"""Any program as a redactor: started for each input, or answering in JSON lines."""

import shlex

import pytest
from harness import CONFINED, line
from toolchains import equip

from redactloop.config import Project, Settings
from redactloop.errors import CrashError, InputError
from redactloop.languages import runner
from redactloop.languages.filter import running

pytestmark = pytest.mark.skipif(not CONFINED, reason="needs Landlock and seccomp")

SED = "s/(password=)[^ &]+/\\1[redacted]/g\ns/zqk_[[:alnum:]]{24,}/[redacted]/g\n"
FIX = "s/(glpat-)[A-Za-z0-9_-]{20,}/\\1[redacted]/g\n"
# It leaves JSON's escapes alone, so it needs no library.
RUST = r"""
fn main() {
    for line in std::io::stdin().lines() {
        let mut text = line.unwrap();
        for start in ["password="] {
            let mut from = 0;
            while let Some(found) = text[from..].find(start) {
                from += found + start.len();
                let length = text[from..].find([' ', '"', '\\', '&']).unwrap();
                text.replace_range(from..from + length, if length > 0 { "[redacted]" } else { "" });
            }
        }
        println!("{text}");
    }
}
"""


def test_a_sed_script_from_report_card_to_kept_edit(repo):
    repo.write("redact.sed", SED)
    flags = ["--filter", "sed -E -f redact.sed"]
    card = repo.cli("eval", *flags)
    assert "started once for each input" in card
    assert int(line(card, "secrets hidden").split()[0]) > 5
    assert line(card, "to close the gaps") == shlex.join(["redactloop", "init", "FILE", *flags])

    repo.cli("init", "redact.sed", *flags)
    repo.commit()
    broken, kept = repo.run(SED + "s/(/", SED + FIX, flags=["--timeout", "6"])
    assert broken["status"] == "crash" and "sed: file redact.sed line 3" in broken["reason"]
    assert kept["status"] == "keep", kept["reason"]


def test_a_rust_program_is_built_for_each_version(repo):
    equip(repo, "rustc").write("redact.rs", RUST)
    flags = ["--build", "rustc redact.rs", "--filter", "./redact", "--json-lines"]
    repo.cli("init", "redact.rs", *flags)
    repo.commit()
    edits = [RUST.replace('["password="]', starts) for starts in ("[1]", '["glpat-"]')]
    broken, reverted = repo.run(*edits)
    assert broken["status"] == "crash" and "the build failed: error[E0" in broken["reason"]
    assert (reverted["status"], reverted["guard"]) == ("discard", "regression")
    assert not (repo.root / "redact").exists()


def runner_for(repo, script, **settings):
    repo.write("redact.sh", script)
    settings = Settings(target="redact.sh", filter="sh redact.sh", **settings)
    project = Project(repo.root, repo.root / "redactloop.toml", settings, repo.outside / "none")
    return runner.Runner(project, repo.temporary)


def answers(repo, script, texts, limit=None, **settings):
    with runner_for(repo, script, **settings).worker(script.encode()) as worker:
        return worker.call([("filter", text) for text in texts], limit)


@pytest.mark.parametrize("script", ["cat", 'printf %s "$(cat)"', "cat; echo"])
def test_programs_may_differ_on_the_last_line_end(repo, script):
    texts = ["a", "a\n", "a\r\n\nb\n\n", "", "é" * 200_000]
    assert [answer.output for answer in answers(repo, script, texts)] == texts


def test_a_failure_or_a_stall_is_one_calls_own(repo):
    script = (
        "read t; case $t in fail) echo why >&2; exit 4;; stall) while :; do :; done;; esac; echo $t"
    )
    failed, stalled, fine = answers(repo, script, ["fail", "stall", "a"], limit=0.05)
    assert failed.detail == "the filter ended with status 4: why"
    assert (stalled.output, stalled.raised, fine.output) == (None, "", "a")


def test_the_timeout_of_a_slow_starter_is_for_each_batch(repo, monkeypatch):
    monkeypatch.setattr(running, "BATCH", 1)
    assert len(answers(repo, "sleep 0.3; cat", ["a"] * 15, timeout=4)) == 15


def test_a_program_that_stays_is_timed_by_its_cpu_and_not_by_the_clock(repo):
    script = 'while read -r line; do sleep 0.5; printf "%s\\n" "$line"; done'
    [answer] = answers(repo, script, ['a"\nb'], json_lines=True)
    assert answer.output == 'a"\nb' and answer.seconds < 0.5


def test_a_build_is_confined(repo):
    secret = repo.write(repo.home / "private", "x")
    with pytest.raises(CrashError, match=r"the build failed: .*Permission denied"):
        answers(repo, f"cat {secret}", ["a"], build="sh redact.sh")


def test_what_nothing_can_hold_runs_only_with_leave(repo, monkeypatch):
    monkeypatch.setattr(runner, "can_confine", lambda: False)
    with pytest.raises(InputError, match="set confine = false"):
        runner_for(repo, "cat").worker(b"rev").__enter__()
    with runner_for(repo, "cat", confine=False).worker(b"tr a b") as worker:
        assert worker.call([("filter", "a")])[0].output == "b"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["init", "a.rs"], "give --filter the command that runs it"),
        (["init", "a.rs", "--build", "make"], "go with --filter"),
        (["init", "a.rs", "--filter", "no-such-program"], "status 127"),
        (["eval", "--filter", "sed 's/a"], "cannot be split into words"),
    ],
)
def test_bad_input_is_one_line(repo, arguments, message):
    repo.write("a.rs", "")
    [said] = repo.cli(*arguments, code=2).splitlines()
    assert message in said
