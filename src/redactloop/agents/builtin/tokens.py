"""Learns tokens that give themselves away, by a public prefix or a rigid shape."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from redactloop.agents.builtin.examples import Secret
from redactloop.agents.builtin.lessons import Lesson, Topic
from redactloop.agents.builtin.rules import Engine, Rule
from redactloop.agents.builtin.strings import common_start
from redactloop.agents.builtin.syntax import loosened
from redactloop.judge.leaks import public_head

_TOKEN = re.compile(r"[A-Za-z0-9][\w.:/+=~|$#-]{7,}", re.ASCII)
_FIELD = re.compile(r"[A-Za-z0-9]+")
_GLUED_HEAD = re.compile(r"(?<![\w\\%-])(?:[A-Za-z][A-Za-z0-9]{0,11}[_-]){1,3}\Z")
_SHORT_HEAD = re.compile(r"[a-z]{2,8}[_-]")
_WHOLE_WORD = re.compile(r"[A-Z][a-z]{4}|(?<![A-Za-z\d])[a-z]{4,}(?![A-Za-z])")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ENOUGH = 3  # different values that agree, before that is taken for more than chance
_ANY_HEAD = Rule(
    "tokens",
    r"(?<![\w.+/-])[a-z]{2,8}[_-](?=[\w-]{0,60}[a-z][A-Z])[\w-]{30,}",
    "any prefix with a long random rest",
)


class Tokens:
    """Groups the secrets by how they start."""

    def __init__(self, secrets: Sequence[Secret]) -> None:
        candidates = [secret for secret in secrets if _TOKEN.fullmatch(secret.value)]
        self._starts: dict[str, set[str]] = defaultdict(set)
        self._layouts: dict[str, set[str]] = defaultdict(set)
        for secret in candidates:
            self._starts[secret.value[:4]].add(secret.value)
            self._layouts[_layout(secret.value)].add(secret.value)
        self._shared = {start: _shared_head(values) for start, values in self._starts.items()}
        self._split = {secret: self._head_and_body(secret) for secret in candidates}
        self._bodies: dict[str, set[str]] = defaultdict(set)
        for head, body in self._split.values():
            if head:
                self._bodies[head].add(body)
        self._short_heads = [head for head in self._bodies if _SHORT_HEAD.fullmatch(head)]
        stems = {head[:2] for head in self._short_heads}
        self._has_many_heads = len(self._short_heads) > _ENOUGH and len(stems) > 1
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
        for section, shape in (self._shape_after(head), _body_shape([body])):
            rule = Rule(section, f"{_literal(head)}{opening}{shape}{closing}", f"{head}...")
            yield Lesson(Topic.TOKEN, (rule,), guesses)

    def headless(self, secret: Secret) -> Iterator[Lesson]:
        """A lesson from several secrets that have the same groups of characters."""
        values = sorted(self._layouts.get(_layout(secret.value), ()))
        if len(values) >= _ENOUGH and not _UUID.fullmatch(secret.value):
            shape = _rigid_shape(values)
            if shape and len(_FIELD.findall(secret.value)) > 1:
                label = _FIELD.sub(lambda field: "x" * min(len(field[0]), 8), secret.value)
                yield Lesson(Topic.TOKEN, (Rule("patterns", rf"(?<![\w-]){shape}", label),))

    def _head_and_body(self, secret: Secret) -> tuple[str, str]:
        value = secret.value
        if glued := _GLUED_HEAD.search(secret.before):
            return glued[0], value
        head = public_head(value)
        if head.startswith("eyJ"):  # the rest of such a head differs from token to token
            head = "eyJ"
        if len(head) < 3 or not _is_drawn(value[len(head) :]):
            head = ""
        head = max(head, self._shared[value[:4]], key=len) if head != "eyJ" else head
        return head, value[len(head) :]

    def _family(self, head: str) -> Rule | None:
        """`ab[a-z]_` from `abx_`, `aby_` and `abz_`."""
        kin = [h for h in self._short_heads if (h[:2], h[-1]) == (head[:2], head[-1])]
        if head not in kin or len(kin) < _ENOUGH:
            return None
        stem = common_start(kin)
        longest = max(map(len, kin)) - len(stem) - 1
        letters = "[a-z]" if longest == 1 else f"[a-z]{{1,{longest + 1}}}"
        section, shape = self._shape_after(*kin)
        return Rule(section, stem + letters + head[-1] + shape, f"{stem}*{head[-1]}...")

    def _shape_after(self, *heads: str) -> tuple[str, str]:
        if heads not in self._shapes:
            self._shapes[heads] = _body_shape(sorted(b for h in heads for b in self._bodies[h]))
        return self._shapes[heads]


def _is_drawn(body: str) -> bool:
    """Whether this is the random part of a token, and not the rest of a passphrase."""
    grade = Engine.grade(body[:200])
    return grade >= Engine.HEX or (len(body) >= 12 and not _WHOLE_WORD.search(body))


def _shared_head(values: set[str]) -> str:
    """The start that several different values have in common, cut back to a whole word."""
    if len(values) < _ENOUGH:
        return ""
    common = common_start(sorted(values))
    head = re.match(r".*[^A-Za-z0-9]|[A-Za-z]+", common)
    rests = [value[head.end() :] for value in values] if head else []
    if not head or not 3 <= head.end() <= 24 or min(map(len, rests)) < 8:
        return ""
    # Passwords made from one list of words start alike too, but their lengths vary.
    one_length = len(set(map(len, rests))) == 1
    generated = all(Engine.grade(rest[:200]) >= Engine.HEX for rest in rests)
    wordy = all(_WHOLE_WORD.search(rest) for rest in rests)
    return head[0] if generated or (one_length and not wordy) else ""


def _body_shape(bodies: Sequence[str]) -> tuple[str, str]:
    """A section and a regex for bodies like these, with room for what few examples miss."""
    if all(len(_FIELD.findall(body)) > 1 for body in bodies) and (rigid := _rigid_shape(bodies)):
        return "patterns", rigid
    joined = "".join(bodies)
    least = min(min(map(len, bodies)) * 3 // 4, 20)
    inner = "".join(sorted(set(joined) & set(".:|~$#")))
    characters = r"[\w+/=-]" if set(joined) & set("+/=") else r"[\w-]"
    rest = rf"(?:[{inner}]{characters}+)*" if inner else ""
    if inner:
        least = min(least, *(len(re.split(f"[{inner}]", body)[0]) * 3 // 4 for body in bodies))
    if joined.isalnum() and (joined in (joined.lower(), joined.upper()) or least < 15):
        return "patterns", rf"{_alphabet(joined)}{{{least}}}[\w-]*"
    return "contexts", f"{characters}{{{max(least, 1)},}}{rest}"


def _rigid_shape(values: Sequence[str]) -> str | None:
    """A regex for values that all have the same punctuation in the same places."""
    if len(set(map(_layout, values))) > 1:
        return None
    columns = list(zip(*map(_FIELD.findall, values), strict=True))
    if len(values) < _ENOUGH and len({len(column[0]) for column in columns}) > 1:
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
