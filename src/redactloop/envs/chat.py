"""One question to a model behind an OpenAI-compatible server."""

import os
import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import openai
from openai.types.chat import ChatCompletion

from redactloop.envs.replies import answer_in
from redactloop.errors import InputError, RedactloopError
from redactloop.schema import is_url

TIMEOUT = 120  # seconds, for each of two tries
_REPLY_TOKENS = 4096  # or two for each character of a long text
_HINTS = {401: "HF_TOKEN", 403: "HF_TOKEN", 404: "API_BASE_URL and the model's name"}


class ModelError(RedactloopError):
    """No usable reply. The message may reach a client, so it quotes nothing of the server's."""


class Chat:
    def __init__(self, model: str | None = None) -> None:
        """There is no default server, so that a token goes only where a person sent it."""
        url, token = (os.environ.get(name, "").strip() for name in ("API_BASE_URL", "HF_TOKEN"))
        self.model = model or os.environ.get("MODEL_NAME", "").strip()
        if not is_url(url, "http", "https"):
            raise InputError("API_BASE_URL must name a server, such as http://localhost:11434")
        if not self.model:
            raise InputError("MODEL_NAME must name a model")
        if not re.fullmatch(r"[!-~]*", token):
            raise InputError("HF_TOKEN holds a space or a character that no token has")
        # Local servers take any word. Without one the SDK would send OPENAI_API_KEY.
        self._client = openai.OpenAI(
            base_url=url, api_key=token or "none", timeout=TIMEOUT, max_retries=1
        )
        self._is_bare = not urlsplit(url).path.strip("/")

    def ask(self, messages: list[dict[str, str]]) -> str:
        """The answer in the model's reply."""
        try:
            choice = self._complete(messages).choices[0]
            if choice.message.refusal or choice.finish_reason == "content_filter":
                raise ModelError("the model refused")
            if choice.finish_reason == "length":
                raise ModelError("the model's reply was cut off")
            reply = answer_in(choice.message.content or "").strip()
        except openai.APIStatusError as error:
            hint = f"; check {_HINTS[error.status_code]}" if error.status_code in _HINTS else ""
            raise ModelError(f"the model server answered {error.status_code}{hint}") from None
        except openai.APIConnectionError:
            raise ModelError("the model server did not answer; check API_BASE_URL") from None
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
            # The SDK checks nothing of a reply.
            raise ModelError("the model server's reply is no chat completion") from None
        if not reply:
            raise ModelError("the model's reply is empty")
        return reply

    def _complete(self, messages: Any) -> ChatCompletion:
        """A bare address, as people give Ollama's, has its API under /v1, or else at its root."""
        limit = max(_REPLY_TOKENS, 2 * len(messages[-1]["content"]))

        def through(client: openai.OpenAI) -> ChatCompletion:
            return client.chat.completions.create(
                model=self.model, messages=messages, temperature=0, max_tokens=limit
            )

        if self._is_bare:
            with suppress(openai.NotFoundError):
                return through(self._client.copy(base_url=self._client.base_url.join("/v1")))
        return through(self._client)
