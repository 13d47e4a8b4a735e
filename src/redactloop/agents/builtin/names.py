"""Learns names, separators and delimiters, as independent factors, from keyed secrets."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from urllib.parse import unquote

from redactloop.agents.builtin import syntax
from redactloop.agents.builtin.examples import Secret
from redactloop.agents.builtin.lessons import Lesson, Topic
from redactloop.agents.builtin.rules import Engine, Rule
from redactloop.agents.builtin.strings import common_start, words_of

_KEY = re.compile(r"%[0-9A-Fa-f]{2}|\\+[nrt]|&\w{2,4};|([^\W\d_][\w-]*)")
_MOST_LINKING_WORDS = 3  # as in `password is set to`
_LONGEST_GAP = 40


@dataclass(frozen=True)
class _Key:
    """A word or identifier that stands before a secret."""

    words: tuple[str, ...]
    gap: str
    onward: str  # the text after the gap
    is_flag: bool
    is_field: bool  # one of several joined by colons, as in `user:password`
    rules: tuple[Rule, ...]  # for its padding and its value's delimiter

    @property
    def separator(self) -> Rule:
        padding = [rule for rule in self.rules if rule.section == "padding"]
        return syntax.separator_for(self.gap, self.onward, padding)

    @property
    def is_assigned(self) -> bool:
        """Whether syntax, and not only nearness, ties the key to the value."""
        tied = self.is_flag or re.search(r"[^\s\w\"'`(,./\\]", unquote(self.gap))
        return bool(tied) and not self.is_field


class Names:
    """The vocabulary of the keys in all cases, which tells a name from any other word."""

    def __init__(self, secrets: Sequence[Secret]) -> None:
        self._keys = {secret: _keys_before(secret) for secret in secrets}
        chains = [keys for readings in self._keys.values() for keys in readings[:1]]
        chains = [keys for keys in chains if keys and keys[0].is_assigned]
        endings = Counter(keys[0].words[-1] for keys in chains)
        self._seen: Counter[str] = Counter()
        links: Counter[str] = Counter()
        self._spellings: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        for nearest, *earlier in chains:
            ending = nearest.words[-1]
            # In `name: PASSWORD, value: ...` the nearest key only links the name to the secret.
            others = (key.words[-1] for key in earlier if key.words[-1] != ending)
            if any(endings[other] > 1 for other in others):
                links[ending] += 1
            else:
                self._seen[ending] += 1
                self._spellings[ending].add(nearest.words)
        self._links = {word for word, count in links.items() if count > 2 * self._seen[word] + 1}
        for word in self._links:
            del self._seen[word]

    def familiar(self, secret: Secret) -> Iterator[Lesson]:
        """Lessons from a key that other cases use too."""
        for distance in range(_MOST_LINKING_WORDS + 1):
            for keys in self._keys[secret]:
                for key in keys[distance : distance + 1]:
                    if self._seen[self._stem(key.words[-1])] > 1:
                        yield from self._lessons(secret, key)

    def has_familiar_key(self, secret: Secret) -> bool:
        nearest = (keys[0] for keys in self._keys[secret] if keys)
        return any(self._seen[self._stem(key.words[-1])] > 1 for key in nearest)

    def novel(self, secret: Secret) -> Iterator[Lesson]:
        for keys in self._keys[secret]:
            if not keys or keys[0].words[-1] in self._links:
                continue
            if keys[0].is_assigned or self._seen[keys[0].words[-1]]:
                yield from self._lessons(secret, keys[0])

    def _lessons(self, secret: Secret, key: _Key) -> Iterator[Lesson]:
        if re.search(r"\0|\w{20}|\d[A-Za-z]|[A-Za-z]\d", re.sub(r"%\w\w", "", key.gap)):
            return  # the gap holds another value
        separator = key.separator
        rules = (separator, *key.rules)
        common = (*syntax.ASSIGNMENTS, *syntax.QUOTES)
        topic = Topic.NAME if set(rules) <= set(common) else Topic.SEPARATOR
        name = self._name(key.words)
        guesses = (*syntax.relatives(rules), *self._wider_names(key.words, name))
        # The next value of this kind may read as a word, even if this one does not.
        only_letters = re.fullmatch(r"[a-z]{1,19}|[A-Z]{1,19}", secret.value)
        if Engine.grade(secret.value[:200]) >= Engine.MIXED and not only_letters:
            yield Lesson(topic, (Rule("names", name), *rules), guesses)
        else:
            yield Lesson(Topic.PLAIN, (Rule("plain_names", name), *rules), guesses)

    def _stem(self, word: str) -> str:
        """`password` for `pgpassword`, if that is a name of its own."""
        endings = (word[i:] for i in range(1, len(word) - 4))
        return next((ending for ending in endings if self._seen[ending] > 1), word)

    def _name(self, words: tuple[str, ...]) -> str:
        """The last word if that is distinctive or ends several keys, or else the last two."""
        last = self._stem(words[-1])
        spellings = self._spellings[last]
        shared = len(last) >= 5 and len(spellings) > 1
        alone = (last,) in spellings or last != words[-1]
        return last if len(last) >= 8 or shared or alone else "_".join(words[-2:])

    def _wider_names(self, words: tuple[str, ...], name: str) -> Iterator[Rule]:
        last = words[-1]
        if name != last and len(last) > 2 and len(self._spellings[last]) > 1:
            yield Rule("hints", last)
        kin = [word for word in self._seen if word[:4] == last[:4] and len(last) > 4]
        if len(kin) > 1:
            stems = (common_start(pair) for pair in combinations(sorted(kin)[:8], 2))
            yield Rule("names", min(stems, key=len))


def _keys_before(secret: Secret) -> list[list[_Key]]:
    """For each way to read the value, the keys before it, nearest first."""
    readings = []
    for opening in syntax.openings(secret):
        text, _ = syntax.without_padding(opening.before)
        matches = [match for match in _KEY.finditer(text) if match[1]]
        quoted = any(rule in syntax.QUOTES for rule in opening.rules)
        keys = []
        for match in matches[: -_MOST_LINKING_WORDS - 2 : -1]:
            gap, start = text[match.end() :], match.start()
            words = words_of(match[1])
            if not gap or len(gap) > _LONGEST_GAP or not words or len(words[-1]) < 2:
                break
            if re.search(r"%[89A-F]", gap):  # the key itself is encoded
                break
            _, padding = syntax.without_padding(opening.before.rpartition(match[1])[2])
            is_flag = text.endswith("--", 0, start)
            is_field = unquote(gap) == ":" and not quoted
            rules = (*padding, *opening.rules)
            keys.append(_Key(words, gap, opening.onward, is_flag, is_field, rules))
        # In `Authorization: Bearer ...` the nearest word belongs to the separator.
        has_scheme = len(keys) > 1 and keys[0].gap == " " and keys[1].separator == syntax.SCHEME
        is_header = has_scheme and matches[-1][1][0].isupper()
        readings.append(keys[1:] if is_header else keys)
    return readings
