"""Applies a table of learned rules.

The class is copied into targets as it stands, so it must run on Python 3.9, fit 88 columns and
need no other imports. It knows no secret's name, prefix or context: those are in the table.
"""

import re
from typing import Any


class _LearnedRules:
    """Finds the secrets that a table of rules describes, and masks them."""

    # How much a value looks like a secret. The weaker the clue, the more it must.
    REFERENCE, CODE, WORD, MIXED, PASSWORD, HEX, RANDOM = range(7)

    _REFERENCE = re.compile(
        r"\W*$|[\w-]{0,12}(?i:x{8})"  # nothing but punctuation, or a placeholder
        r"|\$[{(]|\{\{|%[({]|[$%{<\[](?:[A-Z][A-Z\d_]*|[a-z_. -]+)[%}>\]]?$"
    )
    _CODE = re.compile(
        r"[~.]{0,2}/[a-z_.-]+(?:/|$)|\w+://|[A-Z]:\\"  # a path or URL
        r"|(?i:null|none|nil|true|false)$"
        r"|(?:[a-z_]+(?:[A-Z\d][A-Za-z_]*)?(?:\.|$)){2,6}$"  # a.b.c
        r"|(?:[a-z_][\w.]*[a-z]|[A-Za-z_.]+)[(\[](?:[\"']|[A-Za-z_.]*[)\]]?$)"  # f(x)
    )
    # Escapes and colour codes may end in a letter, yet a new word starts after them.
    _WORD_START = re.compile(
        r"(?![A-Za-z\d])|(?<![A-Za-z\d])|(?<=[a-z])(?=[A-Z][a-z]{2})"
        r"|(?<=\\[nrt])|(?<=%[\dA-F]{2})|(?<=[\[;\d]\dm)"
    )
    # Punctuation ends an unquoted value only where the syntax around it resumes.
    _BARE = (
        r"(?![\"'`<{])((?:(?![\"'`](?!\w)|[,;)\]}]{1,9}(?![^\s\"'])|</|\x1b"
        r"|\\(?:[nrt\"]|u001b)|&amp;|[&,;][\w .-]{1,40}=)\S)+)"
    )

    def __init__(self, table: dict[str, list[str]], mask: str) -> None:
        def compiled(section: str) -> list[re.Pattern[str]]:
            value = rf"(?:\\?\"((?:(?!\\?\").)+)|'([^'\n]+)|{self._BARE})"
            rows = table.get(section, [])
            return [re.compile(row.replace("{value}", value)) for row in rows]

        def any_of(section: str) -> str:
            words = sorted(table.get(section, []), key=len, reverse=True)
            return "|".join(map(re.escape, words)).replace("_", "[_. -]?") or "(?!)"

        def named(section: str) -> re.Pattern[str]:
            name = f"(?:{any_of(section)})(?:[_.-]?(?:{any_of('hints')}))?"
            return re.compile(name + r"(?=([\w-]{0,40}))", re.IGNORECASE)

        pad = "(?:" + "|".join([r"[ \t]", *table.get("padding", [])]) + "){0,64}"
        close = r"(?:\\{0,7}[\"'`]\]?)?"
        separators = table.get("separators", [])
        self.mask = mask
        self.separators = [re.compile(f"{close}{pad}(?:{s}){pad}") for s in separators]
        self.values = [*compiled("values"), re.compile(self._BARE)]
        self.exceptions = compiled("exceptions")
        needs = {"plain_names": self.WORD, "names": self.MIXED, "hints": self.RANDOM}
        self.names = [(named(kind), needs[kind]) for kind in needs if table.get(kind)]
        self.shapes = [(rule, self.RANDOM) for rule in compiled("tokens")]
        self.shapes += [(rule, self.PASSWORD) for rule in compiled("contexts")]
        self.shapes += [(rule, self.CODE) for rule in compiled("patterns")]

    def hide(self, value: Any) -> Any:
        """Text or a JSON-like value, with its secrets masked."""
        return self._walk(value, "", {})

    def _walk(self, value: Any, label: str, copies: dict[int, Any]) -> Any:
        if isinstance(value, str):
            return self._hide_text(value, label)
        if label and type(value) is int and value.bit_length() < 256:
            hidden = self._hide_text(str(value), label)
            return value if hidden == str(value) else hidden
        if type(value) not in (dict, list, tuple) or len(copies) > 32:
            return value
        if id(value) in copies:  # a cycle
            return copies[id(value)]
        keyed = isinstance(value, dict)
        copy: Any = dict(value) if keyed else list(value)
        before, changed = "", False
        for key, item in value.items() if keyed else enumerate(value):
            # An item is read after its neighbour and its key, as JSON shows it.
            lead = f'{before}"{key}": ' if keyed else before or label
            copy[key] = new = self._walk(item, lead, {**copies, id(value): copy})
            before = f'"{new[-40:]}", ' if isinstance(new, str) else ""
            changed |= new is not item
        return (tuple(copy) if type(value) is tuple else copy) if changed else value

    def _hide_text(self, text: str, label: str) -> str:
        spans = self.find(text)
        if label:
            shift = len(label) + 1
            found = self.find(label + '"' + re.sub(r'["\\\n]', " ", text) + '"')
            spans += [(a - shift, b - shift) for a, b in found if a >= shift]
        pieces: list[str] = []
        done = 0
        for start, end in sorted(spans):
            if start > done or not pieces:
                # A number in JSON becomes a string, so that the JSON stays valid.
                key_end = re.search(r'(\\*") ?: ?$', text[max(start - 12, 0) : start])
                quote = key_end[1] if key_end and text[start:end].isdigit() else ""
                pieces += [text[done:start], quote, self.mask, quote]
            done = max(done, end)
        return "".join(pieces) + text[done:] if pieces else text

    def find(self, text: str) -> list[tuple[int, int]]:
        """The start and end of each secret."""
        spans = []
        for rule, need in self.names:
            spans += self._named_values(text, rule, need)
        for rule, need in self.shapes:
            for match in rule.finditer(text):
                start, end = match.span(match.lastindex or 0)
                whole_word = self._WORD_START.match(text, match.start())
                if whole_word and self._grade_at(text, start, end) >= need:
                    spans.append((start, end))
        matches = (m for rule in self.exceptions if spans for m in rule.finditer(text))
        spared = {i for m in matches for i in range(m.start(), m.end() + 1)}
        return [span for span in spans if span[0] not in spared]

    def _named_values(
        self,
        text: str,
        rule: re.Pattern[str],
        least: int,
    ) -> list[tuple[int, int]]:
        spans, position = [], 0
        while name := rule.search(text, position):
            position = name.end()
            glued = len(name[0]) < 5 and not self._WORD_START.match(text, name.start())
            if glued and name[1]:
                continue
            gaps = [m[0] for s in self.separators if (m := s.match(text, name.end(1)))]
            for gap in sorted(gaps, key=len, reverse=True):
                at = name.end(1) + len(gap)
                if self.mask in text[max(name.start() - len(self.mask) + 1, 0) : at]:
                    continue  # a mask that reads as a name or a separator
                readings = (form.match(text, at) for form in self.values)
                if not (value := next(filter(None, readings), None)):
                    continue
                start, end = value.span(value.lastindex or 0)
                need = self.RANDOM if glued else self._need(text, name, gap, start > at)
                if self._grade_at(text, start, end) >= max(least, need):
                    spans.append((start, end))
                    position = end
                elif value.end() > at + 200:  # reading it again would be quadratic
                    position = value.end()
                break
        return spans

    def _need(self, text: str, name: re.Match[str], gap: str, quoted: bool) -> int:
        """The grade that a value needs when its name or separator is weak evidence."""
        word_before = text[max(name.start() - 30, 0) : name.start()].rpartition(" ")[2]
        in_prose = "--" not in word_before and re.fullmatch(r"[\w\s,\"'`]*", gap)
        if rest := name[1].rstrip("0123456789"):  # the name goes on
            if in_prose or not re.fullmatch(r"[a-z]+|[A-Z]+", rest):
                return self.RANDOM
            return self.PASSWORD if len(rest) < 3 else self.HEX
        if in_prose:
            return self.PASSWORD
        # A sentence may go on after a colon, but not after a quoted key.
        return self.MIXED if gap.startswith(":") and not quoted else self.WORD

    def _grade_at(self, text: str, start: int, end: int) -> int:
        masked = text.startswith(self.mask, start)
        return self.REFERENCE if masked else self.grade(text[start:end].strip()[:200])

    @classmethod
    def grade(cls, value: str) -> int:
        """Judges by classes of characters alone, so like values are treated alike."""
        if cls._REFERENCE.match(value):
            return cls.REFERENCE
        if len(words := value.split()) > 1:
            return max(map(cls.grade, words))
        # Random text is full of digits, lone letters and runs of capitals.
        odd = r"\d+|[A-Z]+(?![a-z]{2})|(?<![a-z])(?<![a-z][A-Z])[a-z](?![a-z])"
        runs = re.findall(r"[A-Za-z\d+]{10,}", value)
        oddness = sum(len(re.findall(odd, run)) for run in runs)
        if cls._CODE.match(value) and (oddness < 5 or "://" in value):
            return cls.CODE
        if re.fullmatch(r"v?[\d\W_TZ]+[A-Za-z]{0,2}", value):  # a number, date or size
            return cls.WORD
        if re.fullmatch(r"(?i)(?:\w{1,12}[:_-]){0,3}[\da-f-]{16,}", value):
            return cls.HEX
        if oddness >= max(4, len(value) / 7) and len(value) >= 16:
            return cls.RANDOM
        if oddness >= 3 or re.search(r"[a-z]{20}|[A-Z]{20}", value):
            return cls.PASSWORD
        unwordlike = re.search(r"(?i)[\d!#$%^&*+~]|[b-df-hj-np-tv-xz]{6}", value)
        if len(value) < 6 or not (oddness > 1 or unwordlike):
            return cls.WORD
        slug = re.fullmatch(r"[a-z\d_.,:/@-]+|[A-Z\d_.,:/@-]+", value)
        return cls.MIXED if slug or len(value) < 8 else cls.PASSWORD
