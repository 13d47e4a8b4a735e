"""Learns from where a secret stands when it has no key: in a URL, a block, a command or prose."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from redactloop.agents.builtin.examples import Example, Secret
from redactloop.agents.builtin.lessons import Lesson, Topic
from redactloop.agents.builtin.rules import Engine, Rule
from redactloop.agents.builtin.syntax import loosened, without_padding

_ARMOUR = re.compile(r"-----BEGIN ([A-Z0-9 ]{3,60})-----")
_URL = re.compile(r"([a-z]+)://[^\s/]+((?:/[^\s/?\"']*)+)\Z")
_PAIR_IN_HEADER = re.compile(r"([A-Za-z]{4,})[\"']?: [\"']?(?:[^\s=;]+=[^;\n]*; )*([\w.-]+)=\Z")
_FLAG = re.compile(r"(?<!\S)(-[A-Za-z]|--[a-z-]+(?=[ =]))([ =]?[\"']?[\w.@-]+[:%]|[ =]?)[\"']?\Z")
_COMMAND = re.compile(r"(?<![\w-])([a-z][a-z_-]+) -")
_LAST_WORD = re.compile(r"(?<![\w\\%])([^\W\d]{2,20})(\W{1,6})\Z")
_NEXT_WORDS = re.compile(r"[\"']?((?:\W{1,4}[^\W\d]{2,20}\b){2})")
_WORD = re.compile(r"[^\W\d]+")

# What may stand between a URL's `://` and its host.
_LAST_AT = r"""@(?![^\s/"',]{0,100}@)"""
_AS_THE_USER = Rule("contexts", r"([\w.~%+=-]{16,200})(?::[\w-]{0,20})?@", "token as the user")
_AFTER_A_USER = (
    Rule(
        "patterns",
        r"""[^\s/:@\[]{0,64}:(?!\d{1,5}[/?,"'])([^\s"]{1,200}?)""" + _LAST_AT,
        "password",
    ),
    Rule(
        "patterns",
        r"""[^\s/:@]{1,64}@[\w.-]{1,64}:([^\s/"]{1,200})@""",
        "password after an email address",
    ),
    Rule(
        "contexts",
        r"[^\s/:@\[]{0,64}:(?!\d{1,5}\b)([^\n@/]{1,80})" + _LAST_AT,
        "password with blanks",
    ),
)
_ENCODED_PASSWORD = Rule(
    "patterns",
    r"(?i)%2F%2F(?:(?!%2F|%3A)\S){0,64}%3A((?:(?!%2F)[^\s&]){1,200})%40",
    "percent-encoded password",
)


class Places:
    def __init__(self, secrets: Sequence[Secret], examples: Sequence[Example]) -> None:
        self._labels = sorted({label for secret in secrets if (label := _armour_label(secret))})
        self._uses = Counter(word for e in examples for word in _WORD.findall(e.text.lower()))
        self._leads: Counter[str] = Counter()
        self._pairs_in: dict[str, set[str]] = defaultdict(set)
        for secret in secrets:
            if lead := _LAST_WORD.search(_plain(secret)[-30:]):
                self._leads[lead[1].lower()] += 1
            if pair := _pair_in_header(secret):
                self._pairs_in[pair[1].lower()].add(pair[2])

    def enclosing(self, secret: Secret) -> Iterator[Lesson]:
        """Lessons from syntax that holds the secret, whatever word comes before it."""
        yield from self._armoured(secret)
        yield from _before_a_host(secret)

    def nearby(self, secret: Secret) -> Iterator[Lesson]:
        for rule in _in_a_path(secret):
            yield Lesson(Topic.URL, (rule,))
        for rule in (*_in_a_command(secret), *_in_a_record(secret)):
            yield Lesson(Topic.CONTEXT, (rule,))

    def wording(self, secret: Secret) -> Iterator[Lesson]:
        """The last resort: the very words next to the secret."""
        for rule in self._in_prose(secret):
            yield Lesson(Topic.CONTEXT, (rule,))

    def habits(self, secret: Secret) -> Iterator[Rule]:
        """Guesses from what several cases have in common, whichever rule hides each of them."""
        lead = _LAST_WORD.search(_plain(secret)[-30:])
        if lead and lead[2] == " " and lead[1].istitle() and self._leads[lead[1].lower()] > 2:
            yield from self._after_word(lead, "contexts", "{value}")
        # A header whose pairs hold secrets under several names holds them under any.
        pair = _pair_in_header(secret)
        if pair and len(self._pairs_in[header := pair[1].lower()]) > 2:
            pairs = r"""["']?: ["']?(?:[^\s=;]{1,80}=[^\s;]{0,15}; ){0,9}[\w.-]{1,80}="""
            yield Rule("contexts", rf"(?i:{header}){pairs}(?=[^\s;]{{16}}){{value}}", header)

    def _armoured(self, secret: Secret) -> Iterator[Lesson]:
        if not (label := _armour_label(secret)):
            return
        words = label.split()
        phrases = [" ".join(words[i : i + 2]) for i in range(len(words) - 1)][::-1] or words
        shared = max(phrases, key=lambda phrase: sum(phrase in other for other in self._labels))
        for phrase in (shared, label):
            begin = rf"-----BEGIN [A-Z\d ]{{0,30}}{phrase}[A-Z ]{{0,9}}-----"
            gap, line = r"(?:\s|\\[nr]){1,20}", r"[A-Za-z\d+/=]{20,}"
            # The line break stays, or a second pass could read `KEY BLOCK-----***` as a pair.
            whole = Rule("contexts", begin + r"(?:\r?\n)?((?s:(?!-----).)+)-----END", phrase)
            cut = Rule("contexts", rf"{begin}{gap}({line}(?:{gap}{line})*)", f"truncated {phrase}")
            yield Lesson(Topic.ARMOUR, (whole,), (cut,))
            yield Lesson(Topic.ARMOUR, (cut,), (whole,))

    def _after_word(self, lead: re.Match[str], section: str, value: str) -> Iterator[Rule]:
        """One word is clue enough if a secret follows a good share of its uses."""
        word = lead[1].lower()
        if len(word) > 3 and self._leads[word] >= max(2, 0.4 * self._uses[word]):
            yield Rule(section, f"(?i:{word}){loosened(lead[2])}{value}", word)

    def _in_prose(self, secret: Secret) -> Iterator[Rule]:
        before = _plain(secret).rstrip("\\\"'")
        section, value = _value_shape(secret)
        following = _NEXT_WORDS.match(secret.after)
        if lead := _LAST_WORD.search(before):
            word = lead[1].lower()
            tail = loosened(lead[2]) + value
            yield from self._after_word(lead, section, value)
            if earlier := _LAST_WORD.search(before[: lead.start()]):
                phrase = earlier[0].lower() + word
                yield Rule(section, f"(?i:{loosened(phrase)}){tail}", " ".join(phrase.split()))
            if not following:
                yield Rule(section, f"(?i:{word}){tail}", word)
        if following:
            value = value.replace("{value}", r"""["']?([^\s"']{6,200})""")
            pattern = rf"""(?<!\S){value}["']?{loosened(following[1])}"""
            yield Rule(section, pattern, "before " + " ".join(_WORD.findall(following[1])))


def _plain(secret: Secret) -> str:
    return without_padding(secret.before)[0]


def _pair_in_header(secret: Secret) -> re.Match[str] | None:
    return _PAIR_IN_HEADER.search(_plain(secret)) if secret.before.endswith("=") else None


def _value_shape(secret: Secret) -> tuple[str, str]:
    """A section and a regex: a value that does not look secret is matched by its own kind."""
    one_case = re.fullmatch(r"[a-z\d]{1,19}|[A-Z\d]{1,19}", secret.value)
    if Engine.grade(secret.value[:200]) >= Engine.PASSWORD and not one_case:
        return "contexts", "{value}"
    if secret.value.isdigit():
        return "patterns", r"(\d{4,20})\b"
    if secret.before.endswith(("'", '"')):
        return "patterns", r"""["']([^"'\n]{1,200})"""
    if secret.value.isalpha():
        return "patterns", r"([^\W\d_]{8,200})(?![\w(])"
    return "patterns", r"""(?=[^\s\d]{0,40}\d)([^\s"']{6,200})"""


def _armour_label(secret: Secret) -> str | None:
    text = secret.example.text
    begin = _ARMOUR.match(text, max(text.rfind("-----BEGIN ", 0, secret.start), 0))
    if begin and begin.end() <= secret.start and "-----" not in text[begin.end() : secret.start]:
        return begin[1]
    return None


def _before_a_host(secret: Secret) -> Iterator[Lesson]:
    """The secret ends at an `@`; what opens it is read from the case."""
    before, after = secret.before, secret.after
    if after.startswith("%40") and re.search(r"(?i)%2F%2F\S*%3A\Z", before):
        yield Lesson(Topic.URL, (_ENCODED_PASSWORD,))
    if not re.match(r"(?::[\w-]*)?@", after):
        return
    if slashes := re.search(r"(:(?:\\?/){2})([^\s/:]*:)?\Z", before):
        opening = loosened(slashes[1])
        forms = _AFTER_A_USER if slashes[2] else (_AS_THE_USER,)
        rules = [replace(form, text=opening + form.text) for form in forms]
        guesses = (*rules[:2], _without_scheme(":")) if slashes[2] else ()
        for rule in rules:
            yield Lesson(Topic.URL, (rule,), guesses)
    elif user := re.search(r"\w([:/])\Z", before):
        yield Lesson(Topic.URL, (_without_scheme(user[1]),))


def _without_scheme(mark: str) -> Rule:
    pattern = rf"""(?<![\w/.:@-])[\w.-]{{1,40}}{mark}([^\s/:"']{{8,100}})@(?!\w+:\w{{32}})\w"""
    return Rule("contexts", pattern, f"user{mark}password@host")


def _in_a_path(secret: Secret) -> Iterator[Rule]:
    if not (url := _URL.search(secret.before)):
        return
    scheme, (*segments, glued) = url[1], url[2].split("/")
    if not scheme.startswith("http"):  # a rare scheme is clue enough
        scheme = scheme.removesuffix("s")
        pattern = rf"{scheme}[a-z]?://(?:[^\s/]{{1,200}}/){{2,5}}([\w-]{{12,}})"
        yield Rule("contexts", pattern, f"{scheme} path")
    value = r"([\w:-]{16,})" if ":" in secret.value else r"([\w-]{16,})"
    if lead := re.fullmatch(r"([a-z]{2,12})(\d+:)?", glued):
        number = r"\d{1,20}:" if lead[2] else ""
        yield Rule("contexts", f"/{lead[1]}{number}{value}", f"/{lead[1]}")
    for between, segment in enumerate(reversed(segments)):
        if re.fullmatch(r"(?:[A-Z]?[a-z]{2,}[_-]?){1,3}", segment[:40]):
            skipped = rf"(?:[\w@-]{{1,80}}/){{{between}}}" if between else ""
            yield Rule("contexts", f"/{segment}/{skipped}{value}", f"/{segment}/")
            return


def _in_a_command(secret: Secret) -> Iterator[Rule]:
    line = _plain(secret).rpartition("\n")[2]
    flag, command = _FLAG.search(line), _COMMAND.search(line)
    if flag and command:
        joint = flag[2]
        if len(joint) > 1:
            joint = r"""[ =]?["']?[\w.@-]{1,64}""" + joint[-1]
        pattern = rf"{command[1]}\b[^\n|;&]{{0,200}}? {flag[1]}{joint}{{value}}"
        section = "patterns" if _value_shape(secret)[0] == "patterns" else "contexts"
        yield Rule(section, pattern, f"{command[1]} {flag[1]}")


def _in_a_record(secret: Secret) -> Iterator[Rule]:
    """The secret ends a row of fields."""
    record = re.search(r"(?<!\S)[^\s:|,]+([:|,])(?:[^\s:|,]+\1){2,8}\Z", secret.before)
    if record:
        mark = loosened(record[1])
        fields = record[0].split(record[1])[:-1]
        shapes = [r"\d{1,9}" if f.isdigit() else rf"[^\s{record[1]}]{{1,80}}" for f in fields]
        pattern = r"(?<!\S)" + mark.join([*shapes, "{value}"])
        yield Rule("contexts", pattern, f"field {len(fields) + 1} of a record")
