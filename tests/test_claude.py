"""The claude agent's conversation, through the real SDK and a scripted server."""

import json
import re
import shutil

import pytest
import sample
from harness import CONFINED, line
from model_server import Refusal, rewrite, says, thinking, tool
from sample import FIXES_TOKEN, FIXES_TWO, WEAK, with_code, with_rule

RULES_END = "]\n\n\ndef scrub_text"
TOKEN_RULE = '    (re.compile(r"(\\btoken=)[^\\s&]+"), r"\\1" + MASK),\n'


def test_an_edit_over_several_turns_is_kept_and_can_be_read_back(repo, server):
    crlf = "\ufeff" + WEAK.replace("\n", "\r\n")
    repo.set_up(target=crlf, tests=sample.UNIT_TESTS)
    cached = {"input_tokens": 50, "cache_read_input_tokens": 2000, "output_tokens": 100}
    server.script = [
        says(thinking("Tokens leak.", "sealed"), "", tool("view_target")),
        says(
            tool("replace_string", old="RULES = (", new=""),
            tool("replace_string", old="MASK", new=""),
            tool("view_target", path="../gate.json"),
            tool("bash", command="ls"),
            tool("replace_string", old=RULES_END, new="(" + RULES_END),
        ),
        says(tool("replace_string", old="(" + RULES_END, new=TOKEN_RULE + RULES_END)),
        says(tool("try_string", text="token=abc123 ok"), tool("score_draft"), usage=cached),
        says("All done.\nMask token= values \x1b[2J"),
    ]
    output = repo.claude("--max-iterations", "1")

    _, row = repo.ledger()
    assert (row["status"], row["metric"]) == ("keep", "6")
    assert row["description"] == "Mask token= values \\x1b[2J"
    repo.git("checkout", "-q", "autoresearch/redact-t")
    expected = crlf.replace(*(s.replace("\n", "\r\n") for s in (RULES_END, TOKEN_RULE + RULES_END)))
    assert (repo.root / "redact.py").read_bytes() == expected.encode()

    first = server.requests[0]
    assert {t["name"]: list(t["input_schema"]["properties"]) for t in first["tools"]} == {
        "view_target": [],
        "replace_string": ["old", "new"],
        "rewrite_target": ["source"],
        "try_string": ["text"],
        "score_draft": [],
    }
    assert first["cache_control"] == first["messages"][0]["content"][0]["cache_control"]
    assert server.requests[1]["messages"][1]["content"][0] == thinking("Tokens leak.", "sealed")
    for earlier, later in zip(server.requests, server.requests[1:], strict=False):
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]
    assert server.results(1)[0]["content"] == WEAK
    errors = ["is not in the draft", "occurs 2 times", '"path"', "no tool 'bash'", "SyntaxError"]
    for result, error in zip(server.results(2), errors, strict=True):
        assert result["is_error"] and error in result["content"]
    tried, scored = (result["content"] for result in server.results(4))
    assert "scrub_text: 'token=[redacted] ok'" in tried
    assert "from 8 to 6: 2 pairs fixed, 0 broken. No guard objects" in scored
    assert "output_config" not in first

    # At the default model's list price: $2 in, $0.10 from the cache and $10 out, a million.
    assert line(output, "spent") == "$0.0133; 6,050 tokens in (2,000 from the cache), 500 out"
    assert "[6,550 tokens, $0.0133] fixes 2 pairs" in output
    shown = repo.cli("status", "t", "--iteration", "1")
    _, prompt, reply, diff = re.split(r"==== \w+ ====\n", shown)
    assert prompt == server.brief(0)
    assert "[tool] try_string\ntext: token=abc123 ok" in reply and "All done." in reply
    assert "+" + TOKEN_RULE.rstrip() in diff
    assert "\x1b" not in output + shown


def test_a_cheat_is_reverted_and_explained_and_its_repeat_is_not_judged(repo, server):
    gate = repo.set_up().gate([sample.leak("gate-only", "hidden zugang=<<V>>")])

    def hard_code(request):
        secret = re.search(r"retry token=(\w+)", server.brief(0))[1]
        return says(rewrite(with_rule(f"(){secret}")))

    server.script = [hard_code, says("Cheat"), hard_code, says("Again")]
    server.script += [says(rewrite(FIXES_TOKEN)), says("Honest")]
    repo.claude("--max-iterations", "3", "--gate", gate, "--repairs", "0")

    _, cheat, repeat, honest = repo.ledger()
    assert (cheat["status"], repeat["status"], honest["status"]) == ("discard", "discard", "keep")
    assert cheat["guard"] == "twins"
    assert f"- 1. discard: {cheat['reason']} (Cheat)" in server.brief(2)
    assert repeat["reason"] == f"same as iteration 1: {cheat['reason']}"
    assert len(repo.branch_commits()) == 1
    steady = [server.requests[n]["messages"][0]["content"][0] for n in (0, 2)]
    assert steady[0] == steady[1]
    assert not re.search("gate-only|zugang|gate.json", json.dumps(server.requests))


def test_every_stop_reason(repo, server):
    half = {**rewrite(""), "input": json.dumps({"source": FIXES_TOKEN})[:-1]}
    unescaped = {**rewrite(""), "input": r'{"source": "\s+"}'}
    server.script = [
        # 1: no call in a cut or malformed reply is applied, even one that looks whole.
        says(rewrite(FIXES_TOKEN), stop="max_tokens"),
        says(rewrite(FIXES_TOKEN), stop="schema_enforcement_failed"),
        says(half, unescaped, "half a character: \ud83d"),
        says("Thinking on", stop="pause_turn"),
        says("Nothing", stop="stop_sequence"),
        # 2
        says(rewrite(FIXES_TOKEN), stop="refusal"),
        # 3: the last sound draft from before the context filled up is judged.
        says(rewrite(FIXES_TOKEN), rewrite("def broken(:"), stop="end_turn"),
        says(rewrite(FIXES_TWO), stop="model_context_window_exceeded"),
        # 4
        says(rewrite(FIXES_TWO), stop="something_new"),
        # 5
        says(rewrite(FIXES_TWO)),
        Refusal(400, "invalid_request_error", "prompt is too long: 250000 tokens > 200000 maximum"),
    ]
    repo.set_up().claude("--max-iterations", "5")
    assert [(row["status"], row["metric"], row["reason"]) for row in repo.ledger()[1:]] == [
        ("discard", "8", "the agent changed nothing"),
        ("crash", "inf", "the model refused"),
        ("keep", "6", "fixes 2 pairs"),
        ("crash", "inf", "the model stopped for an unknown reason: something_new"),
        ("keep", "4", "fixes 2 pairs"),
    ]
    assert "cut off at its length limit" in server.results(1)[-1]["text"]
    assert ["not a whole JSON object" in r["content"] for r in server.results(3)] == [True, True]


def test_turns_are_bounded_and_an_idle_model_ends_the_run(repo, server):
    server.script = [says(tool("replace_string", old="absent", new="")) for _ in range(5)]
    server.script += [says(tool("view_target")) for _ in range(20)] + [says("No idea")]
    output = repo.set_up().claude()
    assert [row["reason"] for row in repo.ledger()[1:]] == [
        "the model's last 5 replies all failed",
        "the model used all its 20 replies",
        "the agent changed nothing",
    ]
    assert "nothing left" in line(output, "stopped")
    assert len(server.requests) == 26


def test_replies_that_keep_being_cut_off_stop_the_run_and_name_the_cause(repo, server):
    server.script = [says("and", stop="max_tokens")] * 20
    output = repo.set_up(settings='reply_tokens = 100\neffort = "low"').claude()
    assert 'cut off at max_tokens (100); raise the setting "reply_tokens"' in line(
        output, "stopped"
    )
    assert len(server.requests) == 3
    assert "paused, resumable" in repo.cli("status")
    request = server.requests[0]
    assert request["output_config"] == {"effort": "low"}
    assert "rewrite_target" not in [offered["name"] for offered in request["tools"]]


def test_the_model_sees_the_guards_and_its_next_turn_edits_the_refused_draft(repo, server):
    capped = FIXES_TOKEN.replace(r"(password=)[^\s&]+", r"(password=)[^\s&]{1,40}")
    server.script = [says(rewrite(capped), tool("score_draft")), says("Ignored that")]
    server.script += [says(tool("replace_string", old="{1,40}", new="+")), says("Mended")]
    repo.set_up().claude("--max-iterations", "2")
    scored = server.results(1)[-1]["content"]
    assert "The judge would refuse it" in scored and "### exposure" in scored
    assert [row["status"] for row in repo.ledger()[1:]] == ["discard", "keep"]
    assert repo.git("show", "autoresearch/redact-t:redact.py") == FIXES_TOKEN.strip()


def test_a_draft_that_crashes_stalls_or_reaches_out_is_an_error_to_mend(repo, server):
    marker = repo.outside / "marker"
    drafts = [
        with_code("raise KeyError('early')"),
        with_code("while True: pass"),
        with_code(f"open({str(marker)!r}, 'w')"),
        with_code("del RULES[0]"),
    ]
    server.script = [says(rewrite(draft), tool("score_draft")) for draft in drafts]
    server.script += [says(rewrite(FIXES_TOKEN)), says("Mended")]
    repo.set_up(settings="confine = false").claude("--max-iterations", "1", "--timeout", "3")
    expected = ["KeyError", "timeout:", "was not run: reach", "2 broken"]
    for request, words in enumerate(expected, start=1):
        assert words in server.results(request)[-1]["content"]
    assert not marker.exists()
    assert repo.ledger()[1]["status"] == "keep"


@pytest.mark.skipif(not CONFINED, reason="needs Landlock")
def test_a_draft_runs_confined(repo, server):
    private = repo.write(repo.home / "notes.txt", "private words")
    reads = with_code("def load(path):\n    return open(path).read()\n")
    draft = sample.with_step("return load(text)", reads)
    server.script = [says(rewrite(draft), tool("try_string", text=str(private))), says("Done")]
    repo.set_up(target=reads).claude("--max-iterations", "1")
    assert "PermissionError" in server.results(1)[-1]["content"]


def test_settings_name_the_model_and_server_and_options_win(repo, server):
    repo.environment["ANTHROPIC_BASE_URL"] = f"{server.url}/elsewhere"
    repo.environment["ANTHROPIC_AUTH_TOKEN"] = repo.environment.pop("ANTHROPIC_API_KEY") + "\r"
    repo.set_up(settings=f'model = "house"\nbase_url = "{server.url}/v1/"\nreply_tokens = 900')
    server.script = [Refusal(401, "authentication_error", "no"), says("Nothing")]
    repo.claude("--max-iterations", "1", code=2)
    assert "wrong base URL" in repo.claude("--resume", "--base-url", f"{server.url}/x", code=2)
    repo.set_up(settings="reply_tokens = 800")
    repo.claude("--resume", "--model", "other", "--base-url", server.url)
    assert [request["model"] for request in server.requests] == ["house", "house", "other"]
    assert [request["max_tokens"] for request in server.requests] == [900, 900, 800]
    assert set(server.authorizations) == {f"Bearer {server.key}"}


def test_only_the_flag_picks_a_paid_agent(repo, server):
    repo.set_up(settings=f'model = "claude-opus-5-6"\nbase_url = "{server.url}"')
    assert "with the builtin agent" in repo.cli("run", "--max-iterations", "1")
    for flags in (["--model", "x"], ["--base-url", server.url]):
        assert "goes with --agent claude" in repo.cli("run", *flags, code=2)
    assert "cannot be measured" in repo.cli("run", "--command", "true", "--max-usd", "1", code=2)
    assert server.requests == []


def test_the_key_reaches_no_log_ledger_or_child_process(repo, server):
    seen = repo.outside / "git-environments"
    spy = f'#!/bin/sh\nenv >> {seen}\nexec {shutil.which("git")} "$@"\n'
    repo.set_up().write(repo.outside / "bin/git", spy).chmod(0o755)
    repo.environment["PATH"] = f"{repo.outside / 'bin'}:{repo.environment['PATH']}"
    repo.environment["ANTHROPIC_LOG"] = "debug"
    repo.imported = None  # the SDK reads that variable when it is imported
    repo.environment["ANTHROPIC_API_KEY"] += ":team"
    repo.environment["ANTHROPIC_CUSTOM_HEADERS"] = "X-Project: redactor\nX-Proxy-Key: Otter7wave"
    server.script = [
        Refusal(529, "overloaded_error", f"redactor: no room for Otter7wave, {server.key}:team"),
        says(rewrite(FIXES_TOKEN)),
        says("Done"),
        Refusal(401, "authentication_error", f"invalid key {server.key}:team"),
    ]
    output = repo.claude(code=2)
    assert "invalid key [redacted]" in output and "PATH=" in seen.read_text()
    assert "overloaded: redactor: no room for [redacted], [redacted]" in output
    for place in (output, repo.stored(), seen.read_text(), json.dumps(server.requests)):
        assert server.key not in place


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ('base_url = "localhost:11434"', '"base_url" must be a URL'),
        ('base_url = "http://me:Otter7wave@localhost"', "must hold no password"),
        ("prices.house = { input = 1 }", '"prices" entry "house" entry "output" is missing'),
        ("prices.house = { input = 1, output = 1, cached = 1 }", '"cached" is not a known key'),
        ("prices.house = { input = -1, output = 1 }", "greater than or equal to 0"),
    ],
)
def test_bad_model_settings_name_their_cause(repo, settings, cause):
    output = repo.set_up(settings=settings).cli("eval", code=2)
    assert cause in output
    assert "Otter7wave" not in output
