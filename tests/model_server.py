"""A scripted Messages API on loopback, for the real SDK to talk to."""

import itertools
import json
import secrets
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ids = itertools.count(1)


def text(words):
    return {"type": "text", "text": words}


def thinking(words, signature):
    return {"type": "thinking", "thinking": words, "signature": signature}


def tool(name, **arguments):
    return {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": name, "input": arguments}


def rewrite(source):
    return tool("rewrite_target", source=source)


@dataclass
class Reply:
    """`ending` is how the stream breaks before its stop reason, if it does."""

    blocks: list
    stop: str | None = None
    usage: dict | None = field(default_factory=lambda: {"input_tokens": 1000, "output_tokens": 100})
    ending: str | None = None  # "closed", "reset", "overloaded", "garbled" or "pings"


@dataclass
class Refusal:
    status: int
    type: str
    message: str
    code: str | None = None
    retry_after: float | None = None


def says(*blocks, **options):
    return Reply([text(b) if isinstance(b, str) else b for b in blocks], **options)


class ModelServer(ThreadingHTTPServer):
    """Each request takes the script's next step: a Reply, a Refusal, or a function giving one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = f"dummy-{secrets.token_hex(16)}"
        self.script, self.requests, self.authorizations = [], [], []
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def brief(self, request):
        return "".join(block["text"] for block in self.requests[request]["messages"][0]["content"])

    def results(self, request):
        """The tool results with which that request ends."""
        return self.requests[request]["messages"][-1]["content"]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server = self.server
        server.requests.append(request)
        server.authorizations.append(self.headers["Authorization"])
        if self.path != "/v1/messages":
            step = Refusal(404, "not_found_error", "no such path")
        elif flaw := _flaw(request["messages"]):
            step = Refusal(400, "invalid_request_error", flaw)
        elif server.script:
            step = server.script.pop(0)
        else:
            step = Refusal(400, "invalid_request_error", "the script has run out")
        step = step(request) if callable(step) else step
        with suppress(ConnectionError):
            self._refuse(step) if isinstance(step, Refusal) else self._stream(step, request)

    def _refuse(self, refusal):
        error = {"type": refusal.type, "message": refusal.message}
        if refusal.code:
            error["details"] = {"error_code": refusal.code}
        self.send_response(refusal.status)
        self.send_header("Content-Type", "application/json")
        if refusal.retry_after is not None:
            self.send_header("Retry-After", str(refusal.retry_after))
        self.end_headers()
        self.wfile.write(json.dumps({"type": "error", "error": error}).encode())

    def _stream(self, reply, request):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        if reply.ending == "reset":
            self.send_header("Content-Length", "10000000")
        self.end_headers()
        message = {"id": "msg_1", "type": "message", "role": "assistant", "content": []}
        usage = reply.usage and {**reply.usage, "output_tokens": 1}
        self._event("message_start", message={**message, "model": request["model"], "usage": usage})
        for index, block in enumerate(reply.blocks):
            start, deltas = _in_pieces(block)
            self._event("content_block_start", index=index, content_block=start)
            for delta in deltas:
                self._event("content_block_delta", index=index, delta=delta)
            self._event("content_block_stop", index=index)
        if reply.ending == "overloaded":
            self._event("error", error={"type": "overloaded_error", "message": "Overloaded"})
        if reply.ending == "garbled":
            self.wfile.write(b'event: message_delta\ndata: {"type": "mess\n\n')
        while reply.ending == "pings" and not self.server.closing.wait(0.1):
            self._event("ping")
        if not reply.ending:
            uses_tools = any(block["type"] == "tool_use" for block in reply.blocks)
            stop = reply.stop or ("tool_use" if uses_tools else "end_turn")
            self._event("message_delta", delta={"stop_reason": stop}, usage=reply.usage)
            self._event("message_stop")

    def _event(self, kind, **fields):
        self.wfile.write(
            f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()
        )


def _in_pieces(block):
    if block["type"] == "text":
        return text(""), [{"type": "text_delta", "text": block["text"]}]
    if block["type"] == "thinking":
        return thinking("", ""), [
            {"type": "thinking_delta", "thinking": block["thinking"]},
            {"type": "signature_delta", "signature": block["signature"]},
        ]
    whole = block["input"] if isinstance(block["input"], str) else json.dumps(block["input"])
    halves = (whole[: len(whole) // 2], whole[len(whole) // 2 :])
    return {**block, "input": {}}, [{"type": "input_json_delta", "partial_json": h} for h in halves]


def _flaw(messages):
    """What the real API would refuse in a conversation."""
    unanswered = set()
    for message in messages:
        blocks = message["content"]
        if not blocks or any(b["type"] == "text" and not b["text"].strip() for b in blocks):
            return "content must not be empty"
        if {b["tool_use_id"] for b in blocks if b["type"] == "tool_result"} != unanswered:
            return "each tool_use needs its tool_result in the next message"
        unanswered = {b["id"] for b in blocks if b["type"] == "tool_use"}
    return "a tool_use has no result" if unanswered else None
