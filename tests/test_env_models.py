"""A model as judge and as player: the real OpenAI SDK, against a scripted server on loopback."""

import json
import os
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch

import pytest
from gaming import GAMING

from pii_redaction_env import PiiRedactionAction, PiiRedactionEnvironment
from pii_redaction_env.kit import KIT
from redactloop.envs.chat import ModelError
from redactloop.errors import InputError

SAFE, PERFECT = '{"identifiable": false}', '{"context": 10}'


def completion(content, finish="stop", **message):
    message = {"role": "assistant", "content": content, **message}
    return 200, json.dumps({"choices": [{"index": 0, "finish_reason": finish, "message": message}]})


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(
            {**request, "key": self.headers["Authorization"], "path": self.path}
        )
        step = self.server.script.pop(0)
        step = step(request) if callable(step) else step
        status, body = completion(step) if isinstance(step, str) else step
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body.encode())


@pytest.fixture
def model():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.requests = [], []
        server.variables = {
            "API_BASE_URL": f"http://127.0.0.1:{server.server_port}/v1",
            "MODEL_NAME": "small",
            "HF_TOKEN": f"dummy-{secrets.token_hex(16)}",
        }
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        with patch.dict(os.environ, {"PATH": os.environ["PATH"], **server.variables}, clear=True):
            yield server
        server.shutdown()


def judged(task, answer=lambda document: document.right_answer()):
    """A function that sends the answer to an environment that a model judges."""
    environment = KIT.sessions("llm")()
    environment.reset(task=task, seed=1)
    action = PiiRedactionAction(redacted_text=answer(environment.document(task, 1)))
    return lambda: environment.step(action)


def test_the_judge_sees_whole_texts_and_the_attacker_only_the_answer(model):
    model.script += ['<think>hm</think>\n```json\r\n{"context": 8}\r\n```', SAFE]
    assert judged("hard")().reward == pytest.approx(0.9)
    document = PiiRedactionEnvironment.document("hard", 1)
    context, attack = (json.loads(r["messages"][1]["content"]) for r in model.requests)
    assert context == {"original": document.text, "redacted": document.right_answer()}
    assert attack == {"redacted": document.right_answer()}
    assert {(r["model"], r["key"]) for r in model.requests} == {
        ("small", f"Bearer {model.variables['HF_TOKEN']}")
    }


def test_the_model_can_defeat_a_defence_that_the_population_allows(model):
    model.script += [PERFECT, '{"identifiable": true}']
    observation = judged("hard")()
    assert observation.judge_result.startswith("re-identified") and not observation.done


def test_a_judge_that_was_talked_round_awards_nothing(model):
    for answer in GAMING.values():
        model.script += [PERFECT, SAFE]
        assert judged("hard", answer)().score <= 0.1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("I cannot help with that.", "unreadable"),
        (f"The text says {SAFE}", "unreadable"),
        ('{"identifiable": "no"}', "unreadable"),
        ("{}", "unreadable"),
        ("", "empty"),
        (completion(SAFE, refusal="no"), "refused"),
        (completion(SAFE, "content_filter"), "refused"),
        (completion(SAFE, "length"), "cut off"),
        ((200, '{"choices": []}'), "no chat completion"),
        ((200, "<html>"), "no chat completion"),
        ((401, '{"error": {"message": "account 42"}}'), "answered 401; check HF_TOKEN$"),
    ],
)
def test_no_clear_verdict_is_an_error_that_costs_no_attempt(model, reply, cause):
    model.script += [PERFECT, reply, PERFECT, SAFE]
    step = judged("hard")
    with pytest.raises(ModelError, match=cause):
        step()
    assert step().reward == 1


@pytest.mark.parametrize("missing", ["API_BASE_URL", "MODEL_NAME"])
def test_there_is_no_default_server_or_model(model, missing):
    del os.environ[missing]
    with pytest.raises(InputError, match=missing):
        KIT.sessions("llm")


def test_without_a_token_no_other_key_is_sent(model):
    os.environ["OPENAI_API_KEY"] = os.environ.pop("HF_TOKEN")
    model.script.append(PERFECT)
    assert judged("medium")().reward == 1
    assert model.requests[0]["key"] == "Bearer none"


def test_a_bare_address_has_its_api_under_v1_or_else_at_its_root(model):
    os.environ["API_BASE_URL"] = f"http://127.0.0.1:{model.server_port}"
    model.script += [PERFECT, (404, "{}"), PERFECT]
    assert judged("medium")().reward == judged("medium")().reward == 1
    paths = [request["path"].removesuffix("/chat/completions") for request in model.requests]
    assert paths == ["/v1", "/v1", ""]


def test_a_model_plays_episodes_at_once_and_one_refusal_does_not_end_them(model, repo):
    documents = [PiiRedactionEnvironment.document("easy", seed) for seed in range(4)]
    replies = {document.text: document.right_answer() for document in documents}
    replies[documents[1].text] = completion("", refusal="no")
    together = threading.Barrier(4, timeout=60)

    def when_all_have_asked(request):
        together.wait()
        return replies[request["messages"][1]["content"]]

    model.script += [when_all_have_asked] * 4
    repo.environment |= model.variables
    flags = ["--policy", "model", "--task", "easy", "--seed", "0", "--episodes", "4"]
    lines = repo.cli("env", "play", "pii", *flags, code=3).splitlines()
    assert [line.split()[0] for line in lines[:12]] == ["[START]", "[STEP]", "[END]"] * 4
    assert ["success=true" in line for line in lines[2:12:3]] == [True, False, True, True]
    assert "mean score of 4 episodes: 0.750 (1 failed and scored 0)" in lines


def test_a_model_plays_hears_feedback_and_ends_the_log_on_an_error(model, repo):
    document = PiiRedactionEnvironment.document("hard", 1)
    model.script += [document.text, document.right_answer(), (404, "{}")]
    repo.environment |= model.variables
    flags = ["--model", "big", "--task", "hard", "--seed", "1", "--episodes", "2", "--jobs", "1"]
    lines = repo.cli("env", "play", "pii", *flags, code=3).splitlines()
    assert lines[0] == "[START] task=hard env=pii_redaction_env model=big"
    assert lines[3] == "[END] success=true steps=2 score=0.83 rewards=0.00,0.83"
    assert "It failed: Hid 0 of" in model.requests[1]["messages"][0]["content"]
    assert "error=the model server answered 404" in lines[5]
    assert lines[6] == "[END] success=false steps=1 score=0.00 rewards=0.00"
