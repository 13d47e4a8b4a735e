"""The claude agent's failures and caps, through the real SDK and a scripted server."""

import json
import socket

import pytest
from harness import line, wait_until
from model_server import Refusal, rewrite, says, tool
from sample import FIXES_ALL, FIXES_TOKEN, FIXES_TWO

PRICED = 'model = "house"\nprices.house = { input = 8, output = 40, cache_write = 10 }'


def dearest(*blocks):
    """A reply that uses all its room, to a prompt of one token a byte, all written to the cache.

    Earlier replies count at their full length again, as sealed thinking does.
    """

    def reply(request):
        prompt = json.dumps([request["system"], request["tools"], request["messages"]])
        tokens = len(prompt) + 16_000 * (len(request["messages"]) // 2)
        usage = {
            "input_tokens": 0,
            "cache_creation_input_tokens": tokens,
            "output_tokens": request["max_tokens"],
        }
        reply.usd = (tokens * 10 + request["max_tokens"] * 40) / 1e6
        return says(*blocks, usage=usage)

    reply.usd = 0
    return reply


def dollars(output):
    return float(line(output, "spent").partition(";")[0].removeprefix("$"))


def test_what_a_person_must_mend_stops_the_run_at_once_and_it_resumes(repo, server):
    key = repo.set_up().environment.pop("ANTHROPIC_API_KEY")
    assert "set ANTHROPIC_API_KEY" in line(repo.claude(code=2), "error")
    assert server.requests == []

    repo.environment["ANTHROPIC_API_KEY"] = key
    own_limit = "You have reached your specified API usage limits."
    for refusal, cause in [
        (Refusal(401, "authentication_error", "invalid x-api-key"), "refused the API key"),
        (Refusal(404, "not_found_error", "model: x"), "unknown model claude-sonnet-5-6"),
        (Refusal(400, "invalid_request_error", own_limit), "spend limit"),
        (Refusal(429, "rate_limit_error", "No.", "enforced_spend_limit_reached"), "spend limit"),
        (Refusal(400, "invalid_request_error", "prompt is too long"), "too long for the context"),
    ]:
        server.script, server.requests = [refusal], []
        output = repo.cli("run", "--resume", code=2)
        assert cause in line(output, "error")
        assert line(output, "carry on with") == "redactloop run --resume --tag t"
        assert len(server.requests) == len(repo.ledger()) == 1

    # A draft that was paid for outlives the failure, and is judged without another call.
    server.script = [says(rewrite(FIXES_ALL)), Refusal(402, "billing_error", "No credit")]
    assert "spend limit" in repo.cli("run", "--resume", code=2)
    output = repo.cli("run", "--resume")
    assert line(output, "result") == "metric 8 -> 0, 1 kept of 1 iteration"
    assert dollars(output) == 0.003  # a refused request costs nothing


def test_a_server_that_is_not_there_is_named(repo, server):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        output = repo.set_up().claude("--base-url", f"http://{address}", code=2)
    assert line(output, "error").startswith(f"cannot reach {address}")
    assert "spent:" not in repo.cli("status", "t")


def test_overload_rate_limits_and_cut_streams_are_retried_and_are_no_iterations(repo, server):
    def cut(ending):
        return says(rewrite(FIXES_ALL), ending=ending)

    server.script = [
        Refusal(529, "overloaded_error", "Overloaded"),
        Refusal(429, "rate_limit_error", "Slow down", retry_after=1.5),
        says(tool("view_target")),
        cut("closed"),
        cut("reset"),
        says(tool("view_target")),
        cut("overloaded"),
        cut("garbled"),
        says(rewrite(FIXES_TOKEN)),
        Refusal(500, "api_error", "Internal server error"),
        says("Done"),
    ]
    output = repo.set_up().claude("--max-iterations", "1")
    assert [(row["status"], row["metric"]) for row in repo.ledger()[1:]] == [("keep", "6")]
    assert output.count("retrying in") == 7
    assert "retrying in 1.5 s: rate limited" in output
    assert server.requests[3] == server.requests[4] == server.requests[5]
    assert dollars(output) > 4 * 0.16  # a cut reply may have been billed at its full length


def test_a_wait_past_the_time_cap_is_not_begun(repo, server):
    tomorrow = Refusal(429, "rate_limit_error", "Over your usage limits", retry_after=86_400)
    server.script = [says(tool("view_target")), tomorrow]
    output = repo.set_up().claude()
    assert "86400 s would pass the time cap" in line(output, "stopped")
    assert (len(repo.ledger()), len(server.requests)) == (1, 2)
    assert "paused, resumable" in repo.cli("status")


def test_the_time_cap_cuts_off_a_stream_that_never_ends(repo, server):
    server.script = [Refusal(401, "authentication_error", "no")]
    repo.set_up().claude(code=2)
    spent = float((repo.root / ".redactloop/runs/t/seconds").read_text())
    server.script = [says("Still here", tool("view_target")), says("and", ending="pings")]
    # The first start shows how long this machine takes to get to a call.
    output = repo.claude("--resume", "--max-minutes", (3 * spent + 2) / 60)
    assert "time cap" in line(output, "stopped")
    assert repo.ledger()[1]["status"] == "timeout"
    assert "Still here" in repo.cli("status", "t", "--iteration", "1")


def test_the_money_cap_holds_when_every_call_costs_its_worst(repo, server):
    script = [dearest(rewrite(FIXES_TOKEN)), dearest("Done"), dearest(rewrite(FIXES_TWO))]
    script += [dearest(tool("view_target")) for _ in range(19)]
    server.script = list(script)
    output = repo.set_up(settings=PRICED).claude()

    billed = sum(step.usd for step in script)
    assert 4.5 < billed <= 5
    assert dollars(output) == pytest.approx(billed, abs=1e-4)
    assert "money cap (--max-usd 5)" in line(output, "stopped")
    # The draft that was paid for is judged, although the cap ended its turn.
    assert [row["metric"] for row in repo.ledger()] == ["8", "6", "4"]


def test_a_call_that_the_run_died_in_stays_paid_for(repo, server):
    server.script = [says("never ends", ending="pings")]
    process = repo.set_up(settings=PRICED).start(
        "run", "--tag", "t", "--agent", "claude", "--max-usd", "0.5"
    )
    wait_until(lambda: server.requests)
    process.kill()
    process.communicate()
    assert 4096 < server.requests[0]["max_tokens"] < 16_000  # shortened to fit the cap

    output = repo.cli("run", "--resume")
    assert "money cap (--max-usd 0.5)" in line(output, "stopped")
    assert 0.49 < dollars(output) <= 0.5
    assert len(server.requests) == len(repo.ledger()) == 1

    server.script = [says(rewrite(FIXES_ALL)), says("Fixed all")]
    assert "metric is 0" in repo.cli("run", "--resume", "--max-usd", "2")


def test_a_model_without_a_price_has_a_token_cap_and_is_never_free(repo, server):
    usages = (None, {"input_tokens": 900}, {"input_tokens": -1, "output_tokens": 0})
    server.script = [says(tool("view_target"), usage=usage) for usage in usages]
    server.script += [dearest(tool("view_target")) for _ in range(19)]
    output = repo.set_up().claude("--model", "local", "--max-usd", "2")
    assert "price is unknown, so the cap is 400,000 tokens" in line(output, "model")
    assert "token cap" in line(output, "stopped")
    assert "cost unknown" in line(output, "spent") and "$" not in output
    spend = json.loads((repo.root / ".redactloop/runs/t/iterations/0001/spend.json").read_text())
    assert 300_000 < spend["input_tokens"] + spend["output_tokens"] <= 400_000
    # The first replies reported no output, so they count at their worst.
    assert spend["output_tokens"] == sum(request["max_tokens"] for request in server.requests)


def test_a_terminal_shows_tokens_and_cost_in_mid_turn(repo, server):
    def slowly(request):
        server.closing.wait(1)
        return says("Nothing")

    server.script = [says(tool("view_target")), slowly]
    shown = repo.set_up().on_terminal("run", "--agent", "claude", "--max-iterations", "1")
    assert b"1,100 tokens, $0.0030" in shown
    assert b"2,200   $0.0060" in shown
