"""Learns tokens that give themselves away, by a public prefix or a rigid shape."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from redactloop.agents.builtin.examples import Secret
from redactloop.agents.builtin.heads import ENOUGH, Heads, is_wordy
from redactloop.agents.builtin.lessons import Lesson, Topic
from redactloop.agents.builtin.rules import Rule
from redactloop.agents.builtin.strings import common_start
from redactloop.agents.builtin.syntax import loosened

_TOKEN = re.compile(r"[A-Za-z0-9][\w.:/+=~|$#-]{7,}", re.ASCII)
_FIELD = re.compile(r"[A-Za-z0-9]+")
_GLUED_HEAD = re.compile(r"(?<![\w\\%-])(?:[A-Za-z][A-Za-z0-9]{0,11}[_-]){1,3}\Z")
_SHORT_HEAD = re.compile(r"[a-z]{2,8}[_-]")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ANY_HEAD = Rule(
    "tokens",
    r"(?<![\w.+/-])[a-z]{2,8}[_-](?=[\w-]{0,60}[a-z][A-Z])[\w-]{30,}",
    "any prefix with a long random rest",
)


class Tokens:
    """Groups the secrets by how they start."""

    def __init__(self, secrets: Sequence[Secret]) -> None:
        candidates = [secret for secret in secrets if _TOKEN.fullmatch(secret.value)]
        self._layouts: dict[str, set[str]] = defaultdict(set)
        for secret in candidates:
            self._layouts[_layout(secret.value)].add(secret.value)
        punctuated = {secret.value for secret in candidates if not secret.value.isalnum()}
        self._lengths = Counter(map(len, punctuated))
        self._heads = Heads(secret.value for secret in candidates)
        self._split = {secret: self._head_and_body(secret) for secret in candidates}
        self._bodies: dict[str, set[str]] = defaultdict(set)
        for head, body in self._split.values():
            if head:
                self._bodies[head].add(body)
        self._short_heads = [head for head in self._bodies if _SHORT_HEAD.fullmatch(head)]
        stems = {head[:2] for head in self._short_heads}
        self._has_many_heads = len(self._short_heads) > ENOUGH and len(stems) > 1
        self._shapes: dict[tuple[str, ...], tuple[str, str]] = {}

    def familiar(self, secret: Secret) -> Iterator[Lesson]:
        """Lessons from a prefix that other secrets have too."""
        head, _ = self._split.get(secret, ("", ""))
        if len(self._bodies.get(head, ())) > 1:
            yield from self.novel(secret)

    def novel(self, secret: Secret) -> Iterator[Lesson]:
        head, body = self._split.get(secret, ("", ""))
        if not head:
            return
        guesses = (_ANY_HEAD,) if self._has_many_heads else ()
        if family := self._family(head):
            yield Lesson(Topic.TOKEN, (family,), guesses)
        # A head outside the secret may be text that has to stay.
        opening, closing = ("", "") if secret.value.startswith(head) else ("(", ")")
        for section, shape in (self._shape_after(head), _body_shape([head], [body])):
            rule = Rule(section, f"{_literal(head)}{opening}{shape}{closing}", f"{head}...")
            yield Lesson(Topic.TOKEN, (rule,), guesses)

    def headless(self, secret: Secret) -> Iterator[Lesson]:
        """A lesson from several secrets that have the same groups of characters."""
        values = sorted(self._layouts.get(_layout(secret.value), ()))
        wordy = len(_FIELD.findall(secret.value)) < 3 and any(map(is_wordy, values))
        if len(values) >= ENOUGH and not wordy and not _UUID.fullmatch(secret.value):
            shape = _rigid_shape(values)
            # Among many random values of one length, a few have a dash in the same place.
            typical = 2 * len(values) > self._lengths[len(secret.value)]
            if shape and typical and len(_FIELD.findall(secret.value)) > 1:
                label = _FIELD.sub(lambda field: "x" * min(len(field[0]), 8), secret.value)
                yield Lesson(Topic.TOKEN, (Rule("patterns", rf"(?<![_-]){shape}", label),))

    def _head_and_body(self, secret: Secret) -> tuple[str, str]:
        value = secret.value
        if glued := _GLUED_HEAD.search(secret.before):
            return glued[0], value
        head = self._heads.of(value)
        return head, value[len(head) :]

    def _family(self, head: str) -> Rule | None:
        """`ab[a-z]_` from `abx_`, `aby_` and `abz_`."""
        kin = [h for h in self._short_heads if (h[:2], h[-1]) == (head[:2], head[-1])]
        if head not in kin or len(kin) < ENOUGH:
            return None
        stem = common_start(kin)
        longest = max(map(len, kin)) - len(stem) - 1
        letters = "[a-z]" if longest == 1 else f"[a-z]{{1,{longest + 1}}}"
        section, shape = self._shape_after(*kin)
        return Rule(section, stem + letters + head[-1] + shape, f"{stem}*{head[-1]}...")

    def _shape_after(self, *heads: str) -> tuple[str, str]:
        if heads not in self._shapes:
            self._shapes[heads] = _body_shape(
                heads, sorted(b for h in heads for b in self._bodies[h])
            )
        return self._shapes[heads]


def _body_shape(heads: Sequence[str], bodies: Sequence[str]) -> tuple[str, str]:
    """A section and a regex for bodies like these, with room for what few examples miss."""
    if all(len(_FIELD.findall(body)) > 1 for body in bodies) and (rigid := _rigid_shape(bodies)):
        return "patterns", rigid
    joined = "".join(bodies)
    lengths = set(map(len, bodies))
    least = min(min(lengths) * 3 // 4, 20 if len(lengths) == 1 else 16)
    inner = "".join(sorted(set(joined) & set(".:|~$#")))
    characters = r"[\w+/=-]" if set(joined) & set("+/=") else r"[\w-]"
    rest = rf"(?:[{inner}]{characters}+)*" if inner else ""
    if inner:
        least = min(least, *(len(re.split(f"[{inner}]", body)[0]) * 3 // 4 for body in bodies))
    shape = f"{characters}{{{max(least, 1)},}}{rest}"
    one_case = joined in (joined.lower(), joined.upper())
    if joined.isalnum() and (one_case or least < 15):
        return "patterns", rf"{_alphabet(joined)}{{{least}}}[\w-]*"
    # After a distinctive head, both cases of letters are enough to rule out words and placeholders.
    if len(heads) == 1 and len(heads[0]) > 3 and not one_case and not inner:
        return "patterns", rf"(?={characters}{{0,60}}[A-Z])(?={characters}{{0,60}}[a-z]){shape}"
    return "contexts", shape


def _rigid_shape(values: Sequence[str]) -> str | None:
    """A regex for values that all have the same punctuation in the same places."""
    if len(set(map(_layout, values))) > 1:
        return None
    columns = list(zip(*map(_FIELD.findall, values), strict=True))
    if len(values) < ENOUGH and len({len(column[0]) for column in columns}) > 1:
        return None  # in one random value the punctuation falls anywhere
    whole = _alphabet("".join(values))
    marks = _FIELD.split(values[0])
    shape = ""
    for mark, column in zip(marks, columns, strict=False):
        digits = "".join(column).isdigit() and len("".join(column)) >= 9
        shape += loosened(mark) + (r"\d" if digits else whole) + f"{{{len(column[0])}}}"
    return shape + loosened(marks[-1]) + r"(?!-?[A-Za-z\d])"


def _layout(value: str) -> str:
    return re.sub(r"[A-Za-z0-9]", "x", value)


def _alphabet(text: str) -> str:
    if not re.search("[A-Za-z]", text):
        return r"\d"
    upper, lower = ("A-Z" * (text != text.lower())), ("a-z" * (text != text.upper()))
    return rf"[{upper}{lower}\d]"


def _literal(head: str) -> str:
    return re.escape(head).replace(r"\-", "-")
