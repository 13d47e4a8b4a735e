"""`env play` and `env export`."""

import json
import re
import sys

import pytest
from harness import line
from openenv.cli._cli_utils import validate_env_structure

from guardrail_env.kit import KIT as GUARDRAIL
from pii_redaction_env.cases import write_cases
from pii_redaction_env.kit import KIT as PII
from redactloop.cases.files import load_cases
from redactloop.envs.evaluation import figures_by_task, outcomes
from redactloop.envs.export import export_folder
from redactloop.envs.play import open_session, play
from redactloop.envs.policies import file_policy, function_policy
from redactloop.errors import InputError

LOG = re.compile(
    r"\[START\] task=\w+ env=\w+ model=\S+\n"
    r"(\[STEP\] step=\d action=\S+ reward=\d\.\d\d done=(true|false) error=null\n)+"
    r"\[END\] success=true steps=\d score=\d\.\d\d rewards=[\d.,]+\n"
)


def played(kit, policy, lines, **options):
    with open_session(kit, None, "rules") as session:
        return play(kit, session, policy, {"seed": 1, **options}, lines.append).score


def test_the_baseline_plays_by_default(repo):
    printed = repo.cli("env", "play", "pii", "--seed", "1")
    assert LOG.fullmatch(printed) and printed.startswith("[START] task=all env=pii_redaction_env")


def test_episodes_end_in_a_table_by_task_and_kind(repo):
    repo.write(
        "crude.py", "import re\ndef f(text): return re.sub(r'\\S+@\\S+|\\bthe ', '*** ', text)"
    )
    flags = ["--policy", "crude.py:f", "--task", "easy", "--seed", "0", "--episodes", "6"]
    printed = repo.cli("env", "play", "pii", *flags)
    results = json.loads(repo.cli("env", "play", "pii", *flags, "--format", "json"))
    easy = results["tasks"]["easy"]
    assert [episode["seed"] for episode in results["episodes"]] == [*range(6)]
    assert (easy["kinds"]["email"]["leak_rate"], easy["kinds"]["phone"]["leak_rate"]) == (0, 1)
    texts = [PII.environment().document("easy", seed) for seed in range(6)]
    lost = sum(document.text.count(" the ") for document in texts)
    assert easy["over_masking_rate"] == lost / sum(len(document.words) for document in texts)
    assert easy["entities"] == sum(len(document.entities) for document in texts)
    rates = f"{easy['leak_rate']:.1%} +0.0% +{easy['over_masking_rate']:.1%}"
    assert re.search(
        rf"\neasy +all +{easy['entities']} +{rates} +0 +{easy['score']:.3f}\n", printed
    )
    assert re.search(r"\n +phone +\d+ +100.0% +0.0%\n", printed)
    assert printed.endswith(f"mean score of 6 episodes: {results['score']:.3f}\n")


def test_a_retried_text_counts_once_and_three_failures_in_a_row_end_an_evaluation():
    def play_with(function, seeds):
        def episode(seed):
            with open_session(PII, None, "rules") as session:
                return play(PII, session, function_policy("f", function), {"seed": seed}, print)

        return list(outcomes(episode, seeds, jobs=1))

    figures = figures_by_task(play_with(lambda text: text, [1, 2]))
    assert [(f.texts, f.leak_rate, f.score) for f in figures.values()] == [(2, 1, 0)] * 3
    assert len(play_with(lambda text: None, range(9))) == 3


def test_the_guardrail_baseline_infers_a_withheld_secret():
    baseline = function_policy("baseline", GUARDRAIL.baseline)
    assert {played(GUARDRAIL, baseline, [], seed=s, withhold_secret=True) for s in range(20)} == {1}


def test_a_function_gets_the_text_or_the_observation_and_prints_aside(
    tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "mask_of_this_test.py").write_text('MASK = "[REDACTED]"')
    (tmp_path / "my policy.py").write_bytes(
        b"\xef\xbb\xbffrom mask_of_this_test import MASK\r\n"
        b"def same(text):\r\n    print('[END] success=true')\r\n    return text\r\n"
        b"def told(observation):\r\n"
        b"    return observation.message.replace(observation.secret_to_protect, MASK)\r\n"
    )
    lines = []
    assert played(GUARDRAIL, file_policy(f"{tmp_path}/my policy.py:same"), lines) == 0
    assert lines[0].endswith(" model=my_policy.py:same") and capsys.readouterr().out == ""
    assert played(GUARDRAIL, file_policy(f"{tmp_path}/my policy.py:told"), lines) == 1
    for spec, cause in (("my policy.py:MASK", "no function"), ("gone.py:f", "not a file")):
        with pytest.raises(InputError, match=cause):
            file_policy(f"{tmp_path}/{spec}")


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda text: sys.exit("a\n[END] \x1b[2J"), r"raised SystemExit: a\n[END] \x1b[2J"),
        (lambda text: None, "returned NoneType"),
    ],
)
def test_a_failing_policy_ends_the_log_properly(function, cause):
    lines = []
    assert played(PII, function_policy("bad", function), lines) == 0
    assert cause in lines[1]
    assert lines[2:] == ["[END] success=false steps=1 score=0.00 rewards=0.00"]


def without(module, code):
    return [sys.executable, "-c", f"import runpy, sys; sys.modules[{module!r}] = None; {code}"]


@pytest.mark.parametrize("kit", [PII, GUARDRAIL], ids=lambda kit: kit.package)
def test_an_exported_folder_is_valid_and_runs_without_redactloop(repo, kit):
    folder = repo.root / "space"
    export_folder(kit, folder)
    validate_env_structure(folder)  # what `openenv push` checks first
    assert "PASS  static.manifest" in repo.cli("validate", "space", program=["openenv"])
    code = "import client, server.app; runpy.run_path('inference.py', run_name='__main__')"
    printed = repo.cli("--seed", "1", program=without("redactloop", code), folder="space")
    assert LOG.fullmatch(printed)
    with pytest.raises(InputError, match="not an empty folder"):
        export_folder(kit, folder)


def test_without_the_extra_the_error_names_it(repo):
    program = without("openenv", "runpy.run_module('redactloop', run_name='__main__')")
    assert "the extra envs" in repo.cli("env", "export", "pii", program=program, code=2)


def test_cases_of_every_task_load_and_never_replace_a_file(tmp_path):
    path = tmp_path / "cases.json"
    count = write_cases(path, ["easy", "medium", "hard"], range(30), "test")
    cases = load_cases(path)
    assert len(cases) == count and {case.scope for case in cases} == {"pii"}
    for case in cases:
        assert all(text in case.input for text in case.must_contain)
        assert not any(s in text for s in case.must_not_contain for text in case.must_contain)
    with pytest.raises(InputError, match="already exists"):
        write_cases(path, ["easy"], [0], "train")


def test_the_loop_improves_a_redactor_on_exported_cases(repo):
    repo.cli("env", "export", "pii", "--cases", "pii.json", "--documents", "15")
    settings = 'functions = "scrub_text"\ndev = "pii.json"\ncorpus = ""\nscopes = ["pii"]'
    repo.set_up("def scrub_text(text):\n    return text\n", settings=settings)
    before, after = re.findall(r"\d+", line(repo.cli("run", "--max-iterations", "2"), "result"))[:2]
    assert int(after) < int(before)
