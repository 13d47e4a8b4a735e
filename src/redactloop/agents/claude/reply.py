"""Puts a streamed reply together.

The SDK's own helper completes half-written JSON, and drops the whole reply, with its usage, over a
tool call that does not parse. Here a call is whole, or it is marked so that the model can mend it.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

Block = dict[str, Any]

_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass
class Reply:
    blocks: list[Block] = field(default_factory=list)  # as the API takes them back
    unparsed: dict[str, str] = field(default_factory=dict)  # by a tool call's id: what is wrong
    usage: dict[str, int] = field(default_factory=dict)  # only the counts above 0
    stop_reason: str = ""
    stop_details: Block = field(default_factory=dict)
    room: int = 0  # the most tokens that it was allowed

    @property
    def words(self) -> str:
        return "".join(block["text"] for block in self.blocks if block["type"] == "text").strip()

    @property
    def tool_calls(self) -> list[Block]:
        return [block for block in self.blocks if block["type"] == "tool_use"]


def read_reply(events: Iterable[Block]) -> Reply | None:
    """None if the stream ended before its stop reason, or was garbled."""
    try:
        reply = _assemble(events)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return reply if reply.stop_reason else None


def _assemble(events: Iterable[Block]) -> Reply:
    reply = Reply()
    blocks: dict[int, Block] = {}
    for event in events:
        match event["type"]:
            case "message_start":  # its output count is only the first token's
                reply.usage |= _counts(event["message"].get("usage"))
                reply.usage.pop("output_tokens", None)
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                block = blocks[event["index"]]
                for name in ("text", "thinking", "signature", "partial_json"):
                    if piece := event["delta"].get(name):
                        block[name] = (block.get(name) or "") + piece
            case "message_delta":
                reply.usage |= _counts(event.get("usage"))
                reply.stop_reason = str(event["delta"].get("stop_reason") or reply.stop_reason)
                reply.stop_details |= event["delta"].get("stop_details") or {}
            case "message_stop":
                break
    for block in blocks.values():
        if block["type"] == "tool_use":
            _parse_arguments(block, reply)
        # The API can send an empty text block, yet refuses to take one back.
        if block["type"] != "text" or (block.get("text") or "").strip():
            reply.blocks.append(_sendable(block))
    return reply


def _parse_arguments(call: Block, reply: Reply) -> None:
    call["id"], call["name"] = str(call["id"]), str(call["name"])
    written = call.pop("partial_json", "")
    try:
        call["input"] = json.loads(written) if written.strip() else call.get("input") or {}
    except ValueError as error:
        call["input"], reply.unparsed[call["id"]] = {}, str(error)
    if not isinstance(call["input"], dict):
        call["input"], reply.unparsed[call["id"]] = {}, "not an object"


def _counts(usage: Block | None) -> dict[str, int]:
    return {name: n for name, n in (usage or {}).items() if isinstance(n, int) and n > 0}


def _sendable(block: Block) -> Block:
    """JSON can name half a character, which UTF-8 cannot hold."""
    whole: Block = json.loads(_SURROGATE.sub("\ufffd", json.dumps(block, ensure_ascii=False)))
    return whole
