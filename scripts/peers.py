"""Other redactors as text-to-text functions, each with its default rules.

Where one only reports a secret, what it reports is masked here.
"""

import os
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import Any

import redact_secret
from credsweeper.app import CredSweeper
from credsweeper.file_handler.string_content_provider import StringContentProvider
from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
from detect_secrets.core.scan import _process_line_based_plugins
from detect_secrets.settings import configure_settings_from_baseline
from oslo_utils.strutils import mask_password

from redactloop.redact import MASK


def all_peers() -> dict[str, Callable[[str], str]]:
    plugins = get_mapping_from_secret_type_to_class().values()
    configure_settings_from_baseline({"plugins_used": [{"name": p.__name__} for p in plugins]})
    peers: dict[str, Callable[[str], str]] = {
        "credsweeper": _credsweeper,
        "redact-secret": _redact_secret,
        "oslo.utils": mask_password,
        "detect-secrets": _detect_secrets,
    }
    return {f"{name} {version(name)}": function for name, function in peers.items()}


def _redact_secret(text: str) -> str:
    """By default it only warns of some findings. Here all are masked."""
    for found in reversed(redact_secret.scan(text)):
        text = text[: found.start] + MASK + text[found.end :]
    return text


@cache
def _sweeper() -> Any:
    return CredSweeper(ml_threshold=0)  # its rules and filters, without its model


def _credsweeper(text: str) -> str:
    lines = text.split("\n")
    hidden: dict[int, set[int]] = {}
    for candidate in _sweeper().file_scan(StringContentProvider(lines)):
        for found in candidate.line_data_list:
            # The lines of a key come with no span.
            span = (found.value_start, found.value_end) if found.value_start >= 0 else (0, 1 << 30)
            places = range(span[0], min(span[1], len(lines[found.line_pos])))
            hidden.setdefault(found.line_pos, set()).update(places)
    for number, positions in hidden.items():
        lines[number] = _masked(lines[number], positions)
    return "\n".join(lines)


def _detect_secrets(text: str) -> str:
    """As it scans a file. Its public `scan_line` ignores the entropy limits, and masks far more."""
    lines = text.split("\n")
    for found in _process_line_based_plugins(list(enumerate(lines, start=1)), "input.txt"):
        if found.secret_value:
            number = found.line_number - 1
            lines[number] = lines[number].replace(found.secret_value, MASK)
    return "\n".join(lines)


def personal_peers() -> dict[str, Callable[[str], str]]:
    """Presidio's recognizers that need no model, and scrubadub's default detectors."""
    os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""  # or Presidio would download a list
    import presidio_analyzer.predefined_recognizers as known  # type: ignore[import,unused-ignore]
    import scrubadub  # type: ignore[import,unused-ignore]

    recognizers: list[Any] = [
        known.CreditCardRecognizer(),
        known.EmailRecognizer(),
        known.IbanRecognizer(),
        known.IpRecognizer(),
        known.PhoneRecognizer(),
        known.UsSsnRecognizer(),
    ]

    def presidio(text: str) -> str:
        results = (r.analyze(text, r.supported_entities, None) for r in recognizers)
        return _masked(
            text, {at for found in results for f in found for at in range(f.start, f.end)}
        )

    return {
        f"presidio-analyzer {version('presidio-analyzer')}": presidio,
        f"scrubadub {version('scrubadub')}": scrubadub.Scrubber().clean,
    }


def _masked(text: str, positions: set[int]) -> str:
    return "".join(
        MASK * (at - 1 not in positions) if at in positions else character
        for at, character in enumerate(text)
    )
