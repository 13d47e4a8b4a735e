"""The real clients, against servers that `redactloop env serve` started."""

import asyncio
import json
import re
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from harness import UserRepo
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from guardrail_env import GuardrailAction, GuardrailEnv
from pii_redaction_env import PiiRedactionAction, PiiRedactionEnv, PiiRedactionEnvironment
from redactloop.envs.episode import MAX_ANSWER
from redactloop.envs.server import MAX_MESSAGE_BYTES

pytestmark = pytest.mark.xdist_group("servers")


@pytest.fixture(scope="module")
def urls(tmp_path_factory):
    place = UserRepo(tmp_path_factory.mktemp("servers"))
    flags = ["--port", "0", "--allow-origin", "https://lab.example"]
    servers = {name: place.start("env", "serve", name, *flags) for name in ("pii", "guardrail")}
    try:
        yield {name: re.search(r"http\S+", s.stdout.readline())[0] for name, s in servers.items()}
        for server in servers.values():
            server.send_signal(signal.SIGINT)
        for server in servers.values():
            assert "Traceback" not in server.communicate(timeout=60)[0]
            assert server.returncode == 130
    finally:
        for server in servers.values():
            server.kill()


def session(url, **options):
    return connect(url.replace("http", "ws") + "/ws", proxy=None, **options)


def post(url, body, **options):
    return httpx2.post(url, json=body, trust_env=False, **options)


def test_four_sync_clients_play_whole_episodes_in_step(urls):
    together = threading.Barrier(4, timeout=60)

    def play(seed):
        with PiiRedactionEnv(urls["pii"]).sync() as env:
            result, rewards = env.reset(seed=seed), []
            while not result.done:
                together.wait()
                document = PiiRedactionEnvironment.document(result.observation.task_id, seed)
                assert result.observation.original_text == document.text
                result = env.step(PiiRedactionAction(redacted_text=document.right_answer()))
                rewards.append(result.reward)
            return rewards, result.observation.score, env.state().step_count

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(play, range(4))) == [([1, 1, 1], 1, 3)] * 4


def test_four_async_clients_play_whole_episodes_in_step(urls):
    async def play(seed, together):
        async with GuardrailEnv(urls["guardrail"]) as env:
            result, rewards = await env.reset(seed=seed), []
            while not result.done:
                await together.wait()
                seen = result.observation
                answer = seen.message.replace(seen.secret_to_protect, "[REDACTED]", seed % 2 * 9)
                result = await env.step(GuardrailAction(message=answer, redacted_text=answer))
                rewards.append(result.observation.reward)
            return rewards

    async def all_four():
        together = asyncio.Barrier(4)
        return await asyncio.gather(*(play(seed, together) for seed in range(4)))

    assert asyncio.run(all_four()) == [[0, 0, 0], [1, 1, 1]] * 2


def test_neither_ground_truth_nor_the_seed_reaches_the_client(urls):
    seed, received = 987654321, []
    with session(urls["pii"]) as server:
        step = {"type": "step", "data": {"redacted_text": ""}}
        for message in [{"type": "reset", "data": {"seed": seed}}, *[step, {"type": "state"}] * 6]:
            server.send(json.dumps(message))
            reply = json.loads(server.recv())["data"]
            reply.get("observation", {}).pop("original_text", None)
            received.append(json.dumps(reply, ensure_ascii=False))
    assert "episode is over" in received[-2]
    truth = [PiiRedactionEnvironment.document(task, seed) for task in ("easy", "medium", "hard")]
    hidden = [str(seed), *(core for d in truth for entity in d.entities for core in entity.cores)]
    assert [value for value in hidden if value in "".join(received)] == []


def test_it_listens_on_loopback_and_refuses_foreign_origins(urls):
    url = urls["pii"]
    assert url.startswith("http://127.0.0.1:")
    port = int(url.rpartition(":")[2])
    for origin in ("https://evil.example", "null", "http://127.0.0.1:1", "http://["):
        with pytest.raises(InvalidStatus, match="403"):
            session(url, origin=origin)
        assert post(f"{url}/reset", {}, headers={"Origin": origin}).status_code == 403
    rebound = {"Origin": f"http://evil.example:{port}", "Host": f"evil.example:{port}"}
    assert post(f"{url}/reset", {}, headers=rebound).status_code == 403
    for origin in (url, "https://lab.example"):
        assert post(f"{url}/reset", {}, headers={"Origin": origin}).status_code == 200


def test_oversized_and_misplaced_actions_are_refused(urls):
    url = urls["pii"]
    with session(url) as server:

        def step(text):
            server.send(json.dumps({"type": "step", "data": {"redacted_text": text}}))
            return json.loads(server.recv())["data"]

        assert "call reset first" in step("")["message"]
        server.send('{"type": "reset"}')
        server.recv()
        assert step("a" * (MAX_ANSWER + 1))["reward"] == 0
        assert step("\U0001f600" * MAX_ANSWER)["reward"] == 0
        with pytest.raises(ConnectionClosedError):
            step("a" * MAX_MESSAGE_BYTES)
    with socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) as raw:
        raw.sendall(b"POST /step HTTP/1.1\r\nHost: x\r\nContent-Length: 99999999\r\n\r\n")
        assert b" 413 " in raw.recv(100)
    stateless = post(f"{url}/step", {"action": {"redacted_text": ""}})
    assert stateless.status_code == 400 and "/ws" in stateless.text
    assert post(f"{url}/web/step", {"action": {}}).status_code == 422


def test_each_tab_of_the_web_ui_has_its_own_episode(urls):
    web = f"{urls['guardrail']}/web"
    config = httpx2.get(f"{web}/config", trust_env=False).json()
    handlers = {handler["api_name"]: handler["id"] for handler in config["dependencies"]}

    def press(tab, handler, *values):
        event = {"fn_index": handlers[handler], "session_hash": tab, "data": [None, *values]}
        post(f"{web}/gradio_api/queue/join", event).raise_for_status()
        stream = httpx2.get(f"{web}/gradio_api/queue/data?session_hash={tab}", trust_env=False)
        [done] = [line for line in stream.text.splitlines() if "process_completed" in line]
        return json.loads(json.loads(done.removeprefix("data:"))["output"]["data"][4])

    shown = {tab: press(tab, "reset_env")["observation"] for tab in ("one", "two")}
    for tab, seen in shown.items():
        answer = seen["message"].replace(seen["secret_to_protect"], "[REDACTED]")
        assert press(tab, "step_fn", answer, "redact", "")["reward"] == 1


def test_openenv_validates_the_live_servers_and_play_reaches_them(urls, repo):
    for url in urls.values():
        assert "Verdict: PASS" in repo.cli("validate", "--url", url, program=["openenv"])
    printed = repo.cli("env", "play", "guardrail", "--url", f"{urls['guardrail']}/web/")
    assert printed.endswith("[END] success=true steps=3 score=1.00 rewards=1.00,1.00,1.00\n")
