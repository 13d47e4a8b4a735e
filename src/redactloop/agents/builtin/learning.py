"""Learns what no library can know from the secrets that still leak: house names and formats."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from redactloop.agents.builtin.evidence import Sample
from redactloop.agents.builtin.library import library
from redactloop.agents.builtin.rules import Part, Rule, literal
from redactloop.cases.model import Case, as_text
from redactloop.matching.leaks import secret_spans
from redactloop.matching.markers import MARKER
from redactloop.matching.prefixes import guessed_prefix

ENOUGH = 3  # different values that agree, before that is taken for more than chance
_WEAK = "heron7fig"

_KEY = re.compile(
    r"""(?<![\w.-])([^\W\d][\w.-]{1,60})\\?["']? ?(?:=>? ?|: |:(?=["']))\[?\\?["']?\Z"""
    r"|--([\w-]{2,60}) \Z|<([\w.-]{2,60})>\Z"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_TOKEN = re.compile(r"[A-Za-z0-9][\w.:/+=~-]{9,}", re.ASCII)
_FIELD = re.compile(r"[A-Za-z0-9]+")
_GLUED_PREFIX = re.compile(r"(?<![\w\\%-])(?:[A-Za-z][A-Za-z0-9]{0,11}[_-]){1,3}\Z")
_LEAD = re.compile(r"[^\W\d_]{2,}[^\w\n]{1,6}\Z")
_WORDY = re.compile(r"[A-Z][a-z]{4}|(?<![A-Za-z\d])[a-z]{5,12}(?![A-Za-z])")
# A UUID's layout is any id's, and in base64 a plus sign is a digit that may stand anywhere.
_NO_HOUSE_LAYOUT = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[\w/]*\+[\w/+=]*")


@dataclass(frozen=True)
class Secret:
    sample: Sample
    before: str  # back to the secret before it, so that no rule is made of that one
    value: str

    @property
    def key(self) -> str:
        """The name that it is assigned to, if any."""
        return match[match.lastindex or 0] if (match := self.assignment) else ""

    @property
    def assignment(self) -> re.Match[str] | None:
        """The key, and what stands between it and the value."""
        return _KEY.search(self.before[-80:])


def leaking_secrets(sample: Sample, leaked: Iterable[str]) -> Iterator[Secret]:
    if sample.is_personal_data and not sample.is_a_persons:
        return  # the library has rules for it, each with a mask of its kind
    text, done, leaked = as_text(sample.case.input), 0, list(leaked)
    for start, end in secret_spans(text, sample.case.must_not_contain):
        if any(leak in text[start:end] for leak in leaked):
            yield Secret(sample, text[done:start], text[start:end])
        done = end


def with_a_weak_value(sample: Sample) -> Case | None:
    """A value under a name must go for that name, and not only because it looks random."""
    case, leaked = sample.case, [leak.secret for leak in sample.pair.leaks]
    named = [secret for secret in leaking_secrets(sample, leaked) if name_in(secret.key)]
    if not named or sample.secrets[1:] or sample.is_generated or not isinstance(case.input, str):
        return None
    return Case(
        case.id,
        case.input.replace(named[0].value, _WEAK),
        (_WEAK,),
        origin=case.origin,
        family=case.family,
    )


def name_in(key: str) -> list[str]:
    """The last words of a key, as many as it takes to mean something. None if it is all vague."""
    words = [word.lower() for word in _WORD.findall(key)]
    vague = library().vague_words
    name = words[-2:] if words and words[-1] in vague else words[-1:]
    is_telling = name and name[0] not in vague and len("".join(name)) > 1
    return name if is_telling and not MARKER.search(key) and not key[-1].isdigit() else []


def house_names(secrets: Sequence[Secret]) -> list[str]:
    def ending(secret: Secret) -> str:
        """As the key spells it. A short name also ends other words, as "pin" does "spin"."""
        name = "[_.-]?".join(name_in(secret.key))
        found = name and re.search(f"{'[_-]?' * (len(name) < 5)}{name}$", secret.key.lower())
        return found[0] if found and "." not in found[0] else ""

    known = re.compile(f"(?:{'|'.join(library().names)})$")
    unknown = (secret for secret in secrets if not known.search(secret.key.lower()))
    return [name for name, group in _groups(unknown, ending) if _is_attested(group)]


def house_formats(secrets: Sequence[Secret]) -> tuple[list[str], list[Rule]]:
    """Prefixes for the library's rule for tokens, and rules for the formats that it cannot take."""
    tokens = [secret for secret in secrets if _TOKEN.fullmatch(secret.value)]
    prefix_of = _prefixes(tokens)
    prefixes, rules = [], []
    for prefix, group in _groups(tokens, lambda secret: prefix_of[secret]):
        bodies = sorted({secret.value.removeprefix(prefix) for secret in group})
        if not _is_attested(group) or MARKER.search(prefix.replace("_test_", "_")):
            continue
        start = (r"\b" if len(prefix) < 4 else "") + literal(prefix)
        is_usual = all(re.fullmatch(library().token.secret, body) for body in bodies)
        is_mixed = _alphabet(bodies).startswith("[A-Za-z") and not _rigid_shape(bodies)
        if is_usual and is_mixed and len(prefix) > 3:
            prefixes.append(start)
        else:
            shape = _rigid_shape(bodies) or _loose_shape(bodies)
            rules.append(_house_rule(prefix, start, shape, bodies[0]))

    bare = [s for s in tokens if not prefix_of[s] and not _NO_HOUSE_LAYOUT.fullmatch(s.value)]
    for _, group in _groups(bare, lambda secret: _FIELD.sub(_crossed_out, secret.value)):
        values = sorted({secret.value for secret in group})
        rigid = _rigid_shape(values)
        if rigid and len(_FIELD.findall(values[0])) > 2 and not all(map(_WORDY.search, values)):
            rules.append(_house_rule("", "", rf"\b{rigid}", values[0]))
    return prefixes, rules


def house_contexts(secrets: Sequence[Secret], samples: Sequence[Sample]) -> Iterator[Rule]:
    """Rules for the wording that leads up to secrets that nothing else gives away."""

    def last_word(secret: Secret) -> str:
        match = _LEAD.search(secret.before[-40:])
        return match[0] if match and not secret.key else ""

    for _, group in _groups(secrets, last_word):
        values = sorted({secret.value for secret in group})
        words = re.findall(r"[^\W\d_]+(?:\W+\Z| )", group[0].before[-60:])
        leads = ("".join(words[-count:]) for count in (3, 2, 1))
        lead = next((x for x in leads if all(s.before.endswith(x) for s in group)), "")
        has_spaces = any(len(value.split()) > 1 for value in values)
        if len(values) < ENOUGH or has_spaces or not lead or MARKER.search(lead):
            continue
        # In generated cases, only syntax is sure to be no filler, and only if nothing else tells.
        is_written = not any(secret.sample.is_generated for secret in group)
        is_syntax = re.search(r"""[^\w\s"'(,:]""", lead) and not any(map(_has_a_hint, group))
        if (is_written or is_syntax) and _only_leads_to_secrets(lead, samples):
            yield Rule(
                name=f"value after {lead.strip()}",
                title="A value after its label",
                example=lead + _like(values[0]),
                keep=literal(lead),
                keyword=lead.strip().lower(),
                secret=_loose_shape(values),
            )


def exact_keys(secrets: Iterable[Secret]) -> Iterator[Rule]:
    """For a person's case that every general rule spares, a rule for just its key."""

    def lead(secret: Secret) -> str:
        found = secret.assignment if secret.sample.is_a_persons else None
        return found[0] if found and not MARKER.search(found[0]) else ""

    for text, group in _groups(secrets, lead):
        is_quoted = text[-1] in "\"'"
        ends = rf"{text[-1]}\r\n" if is_quoted else r"""\s"'<"""
        if name_in(group[0].key) or _has_a_hint(group[0]):
            yield Rule(
                name=f"value of {group[0].key}",
                title="Any value under this key",
                example=f"{text}SECRET",
                keep=literal(text),
                keyword=group[0].key.lower(),
                secret=rf"[^{ends}$%{{*\[][^{ends}]{{3,}}",
            )


def spelled_out(text: str, start: int) -> Iterator[Part]:
    """Patterns for the one harmless value at `start`: by its very words, or else by its key."""
    value = re.match(r"""["']?[^\s"',;&)}@]*""", text[start:])
    word = value[0] if value else ""
    key = _KEY.search(text[max(start - 80, 0) : start])
    if len(word) < 4:
        return
    if len(word) <= 40 and len(re.findall(r"\d+", word)) < 2:
        end = literal(text[start + len(word) :][:1].strip()) or r"""[\s"'\\]|$"""
        pattern = literal(word)
        yield Part(title="A harmless value", example=word, pattern=pattern, followed_by=end)
    # The key of a random value, such as page_token, must say more than that it is a secret.
    elif key and len(_WORD.findall(key[0])) > 1:
        yield Part(
            title="A harmless key", example=f"{key[0]}...", preceded_by=literal(key[0]), pattern=""
        )


def _groups(
    secrets: Iterable[Secret], by: Callable[[Secret], str]
) -> list[tuple[str, list[Secret]]]:
    groups = defaultdict(list)
    for secret in secrets:
        groups[by(secret)].append(secret)
    return sorted((label, group) for label, group in groups.items() if label)


def _only_leads_to_secrets(lead: str, samples: Sequence[Sample]) -> bool:
    """A filler also turns up where no secret follows it."""
    return all(
        any(start == match.end() for start, _ in sample.secrets)
        for sample in samples
        for match in re.finditer(re.escape(lead), sample.text if sample.secrets else "")
    )


def _has_a_hint(secret: Secret) -> bool:
    return any(word in secret.before[-60:].lower() for word in library().words["hint"])


def _is_attested(group: Sequence[Secret]) -> bool:
    is_written = any(not secret.sample.is_generated for secret in group)
    return is_written or len({secret.value for secret in group}) >= ENOUGH


def _prefixes(tokens: Sequence[Secret]) -> dict[Secret, str]:
    """What several secrets share comes first: in one value, random text can pass for a prefix."""
    values = {secret.value for secret in tokens}
    lengths = Counter(map(len, values))
    sharing = defaultdict(list)
    for value in values:
        for start in _starts(value):
            sharing[start].append(value)

    def is_shared(start: str) -> bool:
        group = sharing[start]
        if len(group) < ENOUGH or all(_WORDY.search(value[len(start) :]) for value in group):
            return False
        # Among many random values of one length, a few start with the same letters.
        is_typical = len(set(map(len, group))) == 1 and 2 * len(group) > lengths[len(group[0])]
        return not start.isalpha() or (is_typical and len(group) == len(sharing[start[:2]]))

    def prefix(secret: Secret) -> str:
        if glued := _GLUED_PREFIX.search(secret.before[-40:]):
            return glued[0]
        alone = guessed_prefix(secret.value)
        is_long = len(secret.value) - len(alone) >= 16 and len(alone) <= 24
        return next(filter(is_shared, _starts(secret.value)), alone if is_long else "")

    return {secret: prefix(secret) for secret in tokens}


def _starts(value: str) -> list[str]:
    """The longest first: those that end in punctuation, then bare letters."""
    room = value[: min(24, len(value) - 8)]
    marks = [mark.end() for mark in re.finditer(r"(?<=\w\w)[^A-Za-z0-9]", room)]
    letters = len(re.split("[^A-Za-z]", room)[0])
    return [value[:end] for end in (*reversed(marks), *range(min(letters, 12), 1, -1))]


def _house_rule(prefix: str, keep: str, secret: str, body: str) -> Rule:
    example = prefix + _like(body)
    return Rule(
        name=f"{prefix or 'grouped'} token",
        title="A token with this prefix" if prefix else "A token with this layout",
        example=example,
        keep=keep,
        secret=secret,
        keyword=prefix.lower(),
        may_go_whole=True,
    )


def _crossed_out(field: re.Match[str]) -> str:
    return "x" * len(field[0])


def _like(value: str) -> str:
    """A value of the same shape that gives nothing of this one away."""
    return re.sub(r"\d", "0", re.sub("[a-z]", "a", re.sub("[A-Z]", "A", value)))


def _rigid_shape(values: Sequence[str]) -> str:
    """A pattern for values that all have the same punctuation in the same places."""
    layouts = {_FIELD.sub(_crossed_out, value) for value in values}
    if len(layouts) > 1 or len(values) < ENOUGH or values[0].isalnum():
        return ""
    columns = zip(*map(_FIELD.findall, values), strict=True)
    marks = map(literal, _FIELD.split(values[0]))
    shape = next(marks)
    for column, mark in zip(columns, marks, strict=True):
        is_number = "".join(column).isdigit() and len("".join(column)) >= 9
        alphabet = _alphabet(column if is_number else _FIELD.findall(" ".join(values)))
        shape += f"{alphabet}{{{len(column[0])}}}{mark}"
    return shape + (r"\b" if values[0][-1].isalnum() else "")


def _loose_shape(values: Sequence[str]) -> str:
    """With room for the shorter and longer values that a few examples miss."""
    return f"{_alphabet(values)}{{{min(min(map(len, values)) * 3 // 4, 20)},}}"


def _alphabet(values: Iterable[str]) -> str:
    text = "".join(values)
    letters = "A-Z" * bool(re.search("[A-Z]", text)) + "a-z" * bool(re.search("[a-z]", text))
    others = "".join(sorted(set(re.sub(r"[A-Za-z\d-]", "", text))))
    others = re.sub(r"[\\\[\]^]", r"\\\g<0>", others) + "-" * ("-" in text)
    return rf"[{letters}\d{others}]" if letters or others else r"\d"
