"""Gets one whole reply from the model, inside the budget and the time cap."""

import json
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import anthropic
import httpx2
from anthropic.types import MessageParam, ToolParam

from redactloop.agents.base import TIME_IS_UP, CapReached, Progress
from redactloop.agents.claude.budget import Budget
from redactloop.agents.claude.faults import Setback, sort_refusal
from redactloop.agents.claude.reply import Block, Reply, read_reply
from redactloop.config import Settings
from redactloop.errors import InputError, RedactloopError, TimedOutError
from redactloop.keys import without_keys
from redactloop.repo.spend import Spend
from redactloop.sandbox.waiting import call_until, pause
from redactloop.text import one_line

HIDDEN_TOKENS = 1024  # for what the server adds to a request, such as how to call tools
MOST_FAULTS = 8  # in a row, not counting those of a server that is merely busy
MOST_FIRST_CONTACTS = 3  # a server that has never answered is more likely mistyped than down
LONGEST_PAUSE = 60

_NEVER_ARRIVED = (
    httpx2.ConnectError,
    httpx2.ConnectTimeout,
    httpx2.LocalProtocolError,
    httpx2.ProxyError,
    httpx2.TooManyRedirects,
    httpx2.UnsupportedProtocol,
)


@dataclass
class Conversation:
    """It only grows: a thinking block is valid only after the very messages that led to it."""

    system: str
    tools: Sequence[ToolParam]
    messages: list[Block]
    replied_tokens: int = 0  # thinking comes back sealed, so its bytes do not show its tokens

    def most_tokens(self) -> int:
        """No tokenizer makes more than one token of a byte."""
        parts = [self.system, self.tools, self.messages]
        text = json.dumps(parts, ensure_ascii=False)
        return len(text.encode()) + self.replied_tokens


class Model:
    def __init__(
        self,
        name: str,
        base_url: str | None,
        settings: Settings,
        budget: Budget,
        progress: Progress,
    ) -> None:
        self.name = name
        self.budget = budget
        self._base_url = base_url
        self.reply_tokens = settings.reply_tokens
        self._effort = settings.effort
        self._progress = progress
        self._hidden_tokens = HIDDEN_TOKENS
        self._has_answered = False

    def ask(self, conversation: Conversation, deadline: float) -> Reply:
        """Raises CapReached, TimedOutError in mid-call, or an error that a person must mend."""
        tries = faults = 0
        while isinstance(result := self._call(conversation, deadline), Setback):
            tries, faults = tries + 1, 0 if result.busy else faults + 1
            if not self._has_answered and faults == MOST_FIRST_CONTACTS:
                raise InputError(f"cannot reach {_host(self._client)}: {result.cause}")
            if faults == MOST_FAULTS:
                raise RedactloopError(f"gave up after {faults} tries: {result.cause}")
            backoff = min(0.25 * 2 ** min(tries, 10), LONGEST_PAUSE) * random.uniform(0.75, 1)
            wait = max(result.retry_after, backoff)
            if time.monotonic() + wait >= deadline:
                raise CapReached(f"a wait of {wait:.0f} s would pass the time cap: {result.cause}")
            self._progress.notice(f"retrying in {wait:.1f} s: {result.cause}")
            pause(wait)
        return result

    @cached_property
    def _client(self) -> anthropic.Anthropic:
        """The SDK's own retries know neither the caps nor a stream that breaks."""
        try:
            client = anthropic.Anthropic(base_url=self._base_url, max_retries=0)
        except (anthropic.AnthropicError, httpx2.InvalidURL) as error:
            raise InputError(f"cannot set the API client up: {_cause(error)}") from None
        # A key from a file with CRLF line ends keeps the CR.
        client.api_key = (client.api_key or "").strip() or None
        client.auth_token = (client.auth_token or "").strip() or None
        key = client.api_key or client.auth_token or ""
        headers = {name.lower() for name in client.default_headers}
        if not (client.credentials or headers & {"authorization", "x-api-key"}):
            raise InputError("no API key: set ANTHROPIC_API_KEY (to any word, for a local server)")
        if not (key.isascii() and key.isprintable()):
            raise InputError("the API key holds a character that no key has; check how it was set")
        self._progress.notice(f"model: {self.name} at {_host(client)}; {self.budget.describe()}")
        return client

    def _call(self, conversation: Conversation, deadline: float) -> Reply | Setback:
        budget = self.budget
        with budget.meter.lock:  # so that the jobs make one client
            client = self._client
        most_input = conversation.most_tokens() + self._hidden_tokens
        most_output = budget.reserve(most_input, self.reply_tokens, deadline)
        spent = budget.worst_case(most_input, most_output)  # unless the server says otherwise
        try:
            reply = call_until(deadline, lambda: self._stream(client, conversation, most_output))
            if reply is None:
                return Setback("the reply was cut off or garbled")
            spent = self._cost(reply, most_input, most_output)
            reply.usage["output_tokens"] = spent.output_tokens
            reply.room = most_output
            return reply
        except TimeoutError:
            raise TimedOutError(TIME_IS_UP) from None
        except anthropic.APIStatusError as error:
            self._has_answered = True
            if error.status_code != 200:
                spent = Spend()
            if isinstance(fault := sort_refusal(error, self.name), Setback):
                return fault
            raise fault from None
        except anthropic.APIConnectionError as error:
            if isinstance(error.__cause__, _NEVER_ARRIVED):
                spent = Spend()
            else:
                self._has_answered = True
            return Setback(f"the connection failed: {_cause(error.__cause__ or error)}")
        except anthropic.AnthropicError as error:  # a profile or an identity token that is unusable
            spent = Spend()
            raise InputError(f"cannot use the credentials: {_cause(error)}") from None
        finally:
            budget.meter.settle(spent)

    def _stream(
        self, client: anthropic.Anthropic, conversation: Conversation, most_output: int
    ) -> Reply | None:
        with client.messages.create(
            model=self.name,
            max_tokens=most_output,
            system=conversation.system,
            tools=conversation.tools or anthropic.omit,
            messages=cast(list[MessageParam], conversation.messages),
            cache_control={"type": "ephemeral"},
            output_config={"effort": self._effort} if self._effort else anthropic.omit,
            stream=True,
        ) as stream:
            self._has_answered = True
            if "text/event-stream" not in stream.response.headers.get("content-type", ""):
                raise InputError(f"{_host(client)} does not stream as the Messages API does")
            return read_reply(event.to_dict(warnings=False) for event in stream)

    def _cost(self, reply: Reply, most_input: int, most_output: int) -> Spend:
        """A count that the server leaves out is taken at its worst, never as nothing."""
        names = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
        plain, written, cached = (reply.usage.get(name, 0) for name in names)
        output = reply.usage.get("output_tokens", most_output)
        if not plain + written + cached:
            return self.budget.worst_case(most_input, output)
        if (surplus := plain + written + cached - most_input) > 0:
            self._hidden_tokens += surplus
            self._progress.notice(
                f"the server counted {surplus:,} input tokens more than were reserved, so this "
                "call may have passed the cap; later calls allow for them"
            )
        return self.budget.cost(plain, written, cached, output)


def _host(client: anthropic.Anthropic) -> str:
    return client.base_url.netloc.decode() or "a base URL without http:// or https://"


def _cause(error: BaseException) -> str:
    return one_line(without_keys(str(error) or type(error).__name__))
