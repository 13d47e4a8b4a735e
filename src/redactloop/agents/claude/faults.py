"""Sorts the failures of a call into those that waiting cures and those that a person must."""

import re
from contextlib import suppress
from dataclasses import dataclass

from anthropic import APIStatusError

from redactloop.errors import InputError
from redactloop.keys import without_keys
from redactloop.text import one_line

# A limit that the customer set comes as a plain 400, and gateways have words of their own.
_SPEND_LIMIT = re.compile(
    r"spend.?(ing.)?limit|usage limits|credit balance|billing_error|insufficient_quota|budget_exc",
    re.IGNORECASE,
)
_TOO_LONG = re.compile(r"(prompt|input) is too long|context.(size|window|length|limit)", re.I)


class TooLongError(InputError):
    """The conversation does not fit the model's context."""


@dataclass(frozen=True)
class Setback:
    """A failure that is worth another try."""

    cause: str
    busy: bool = False  # the server works, and asks for patience
    retry_after: float = 0


def sort_refusal(error: APIStatusError, model: str) -> Setback | InputError:
    """An error inside a stream has the status 200, so its type counts too."""
    status, kind, wait = error.status_code, error.type, _retry_after(error)
    sent = error.request.headers.get("authorization", "")
    said = one_line(without_keys(str(error.api_message or error.body or status), sent), 300)
    # A limit that names a time to come back is a rate limit, whatever its wording.
    wording = "" if wait else error.api_message
    if status == 402 or _SPEND_LIMIT.search(f"{kind} {error.error_code} {wording}"):
        return InputError(f"the account has reached a spend limit: {said}")
    if status == 401 or kind == "authentication_error":
        return InputError(f"the server refused the API key; check ANTHROPIC_API_KEY: {said}")
    if status == 403 or kind == "permission_error":
        return InputError(f"the server denied access (403); check the key and --model: {said}")
    if status == 404 or kind == "not_found_error":
        return InputError(f"unknown model {model}, or a wrong base URL; check --model: {said}")
    if status == 413 or (status != 429 and _TOO_LONG.search(said)):
        return TooLongError(f"the conversation is too long for the context of {model}: {said}")
    if status == 429 or kind == "rate_limit_error":
        return Setback(f"rate limited: {said}", True, wait)
    if status in (503, 529) or kind == "overloaded_error":
        return Setback(f"the server is overloaded: {said}", True, wait)
    if status in (408, 409) or status >= 500 or (status == 200 and kind != "invalid_request_error"):
        return Setback(f"the server failed: {said}", False, wait)
    return InputError(f"the server refused the request ({status}): {said}")


def _retry_after(error: APIStatusError) -> float:
    with suppress(ValueError):
        return max(0.0, float(error.response.headers.get("retry-after", "")))
    return 0.0
