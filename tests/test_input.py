"""Settings and case files as people save them, and as they get them wrong, through `eval`."""

import json

import pytest
import sample
from harness import line
from sample import leak

DEV = "tests/redaction-holdout.json"
CASE = leak("zebra", "zebra pin=<<V>>", scope="credentials")
SLIPS = {
    "misspelled key": (
        [CASE | {"must_not_contian": ["zebra"]}],
        "case 1",
        'a key looks like a misspelling of "must_not_contain"',
    ),
    "duplicate id": ([CASE, CASE], "case 2", "duplicate id, also used by case 1"),
    "empty expectation": ([CASE | {"must_not_contain": []}], "case 1", "no expectation"),
    "absent secret": ([CASE | {"must_not_contain": "zebras"}], "case 1", "is not in the input"),
    "broken JSON": ('[\n{"id": zebra}]', "line 2, column 8", "not valid JSON"),
    "last case deleted": ('[\n{"id": "zebra"},\n]', "line 2, column 16", "a comma after the last"),
    "empty file": ("", "", "the file is empty"),
    "misspelled top key": ({"cases": [CASE], "slow_input": []}, "", 'of "slow_inputs"'),
    "long input": ([CASE | {"input": "<<V>>" * 50_000}], "case 1", "limit of 1,000,000 characters"),
    "many cases": (f"[{'0,' * 500_000}0]", "500,001 cases", "over the limit of 500,000"),
    "much to draw": ([CASE | {"values": {"V": "a{99999}"}}] * 501, "", "limit of 50,000,000"),
}


def test_files_as_people_save_them_give_the_clean_result(repo):
    clean = repo.set_up(settings='functions = ["scrub_text"]').cli("eval")
    settings = '[tool.redactloop]\r\ntarget = "./redact.py"\r\nfunctions = "scrub_text"'
    repo.write("pyproject.toml", settings.encode("utf-8-sig"))
    cases = [case | {"must_not_contain": case["must_not_contain"][0]} for case in sample.DEV]
    repo.write(DEV, json.dumps(cases, indent=1).replace("\n", "\r\n").encode("utf-8-sig"))
    assert repo.cli("eval").replace("./redact.py", "redact.py") == clean
    assert line(clean, "metric") == "4"


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_gets_the_file_the_place_and_the_cause_and_from_a_gate_no_content(repo, slip):
    content, place, cause = SLIPS[slip]
    gate = repo.set_up().write(repo.outside / "gate.json", content)
    about_gate = repo.cli("eval", "--gate", gate, code=2)
    repo.write(DEV, content)
    for output, name in ((about_gate, f"the gate {gate}"), (repo.cli("eval", code=2), DEV)):
        assert output.startswith(f"error: {name}: {place}")
        assert cause in output
    assert "zebra" not in about_gate


def test_an_empty_set_is_no_score_of_0(repo):
    assert "has no case to score" in repo.set_up().cli("eval", "--gate", repo.gate([]), code=2)
    output = repo.set_up(corpus=[], dev=[]).cli("eval", "--max-metric", "0", code=2)
    assert f'the dev set ("{DEV}") are empty' in output


@pytest.mark.parametrize(
    ("in_case", "listed"),
    [("Credentials ", "credentials"), ("credentials", "credentails"), ("vendor-tokens", "vendor")],
)
def test_a_misspelled_scope_takes_no_case_out_of_the_score(repo, in_case, listed):
    repo.set_up(dev=[CASE | {"scope": in_case}], settings=f'scopes = "{listed}"')
    assert f"{DEV}: case 'zebra': its scope is '{in_case}'" in repo.cli("eval", code=2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('[tool.redact-loop]\ntarget = "redact.py"', "is it [tool.redactloop]?"),
        (
            '[tool.redactloop]\ntarget = "redact.py"\nfunctions = ["a b"]',
            '"functions" entry 1 must',
        ),
        ('[tool.redactloop]\ntarget = "redact.py"\npython = "nowhere"', '"python": nowhere is'),
        ('[tool.redactloop]\ntarget = "redact.py"\npython = "~nobody9/x"', "no known home"),
        ('[tool.redactloop]\ntarget = "redact.py"\nvalue_functions = "redcat"', "mean redact?"),
        pytest.param("#" * 2**23, "larger than the limit of 4 MB", id="large"),
    ],
)
def test_bad_settings_name_the_file(repo, settings, message):
    repo.set_up().write("pyproject.toml", settings)
    output = repo.cli("eval", code=2)
    assert output.startswith("error: pyproject.toml: ")
    assert message in output


def test_a_case_file_past_the_limit_is_refused_unread(repo):
    with repo.set_up().write(DEV, "").open("wb") as stream:
        stream.truncate(2**32)
    assert f"{DEV}: larger than the limit of 256 MB" in repo.cli("eval", code=2)


@pytest.mark.parametrize(("key", "name"), [("dev", DEV), ("corpus", "tests/redaction-cases.json")])
def test_a_case_file_that_went_missing_does_not_lower_the_score(repo, key, name):
    repo.set_up().git("mv", name, "tests/renamed.json")
    assert f'set {key} = ""' in repo.cli("eval", "--max-metric", "99", code=2)
    repo.commit()
    assert f'set {key} = ""' in repo.cli("run", "--max-iterations", "0", code=2)
    repo.git("clone", "-q", "--depth=1", repo.root.as_uri(), "../ci")
    assert f'set {key} = ""' in repo.cli("eval", folder="../ci", code=2)
    repo.write("pyproject.toml", f'[tool.redactloop]\ntarget = "redact.py"\n{key} = ""')
    repo.cli("eval")


def test_a_new_case_does_not_paper_over_a_lost_dev_set(repo):
    (repo.set_up().root / DEV).unlink()
    assert "start anew" in repo.cli("cases", "add", "page=2", "--harmless", code=2)
    repo.write(DEV, "[]")
    repo.cli("cases", "add", "page=2", "--harmless")


@pytest.mark.parametrize("name", [DEV, "tests/redaction-cases.json"])
def test_a_project_that_never_had_one_of_the_files_is_scored(repo, name):
    repo.set_up().git("rm", "-q", name)
    repo.git("commit", "-q", "--amend", "--no-edit")
    assert line(repo.cli("eval"), "metric") == ("0" if name == DEV else "8")


@pytest.mark.parametrize("key", ["dev", "corpus"])
def test_a_case_file_that_is_wholly_out_of_scope_does_not_lower_the_score(repo, key):
    repo.set_up(**{key: [CASE | {"scope": "pii"}]}, settings='scopes = "credentials"')
    assert f'set {key} = ""' in repo.cli("eval", "--max-metric", "99", code=2)
