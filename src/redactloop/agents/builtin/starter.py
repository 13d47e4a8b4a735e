"""The engine for a table that holds nothing but token patterns.

A target that needs only those should not have to carry the full engine. The agent swaps this class
for that one when the table outgrows it; the same limits on imports and line length hold.
"""

import re
from typing import Any


class _LearnedRules:
    """Masks what the patterns in a table match."""

    # Escapes and colour codes may end in a letter, yet a new word starts after them.
    _WORD_START = r"(?:(?<![A-Za-z\d])|(?<=\\[nrt])|(?<=%[\dA-F]{2})|(?<=[\[;\d]\dm))"

    def __init__(self, table: dict[str, list[str]], mask: str) -> None:
        self.mask = mask
        rows = table.get("patterns", [])
        self.patterns = [re.compile(f"{self._WORD_START}(?:{row})") for row in rows]

    def hide(self, value: Any) -> Any:
        """Text or a JSON-like value, with its secrets masked."""
        return self._walk(value, {})

    def _walk(self, value: Any, copies: dict[int, Any]) -> Any:
        if isinstance(value, str):
            for pattern in self.patterns:
                value = pattern.sub(self._masked, value)
        if type(value) not in (dict, list, tuple) or len(copies) > 32:
            return value
        if id(value) in copies:  # a cycle
            return copies[id(value)]
        copy: Any = dict(value) if isinstance(value, dict) else list(value)
        changed = False
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            copy[key] = self._walk(item, {**copies, id(value): copy})
            changed |= copy[key] is not item
        return (tuple(copy) if type(value) is tuple else copy) if changed else value

    def _masked(self, match: re.Match[str]) -> str:
        """If a pattern has groups, only the last one is the secret."""
        start, end = (edge - match.start() for edge in match.span(match.lastindex or 0))
        return match[0][:start] + self.mask + match[0][end:]
