"""Strings to give to an option that takes a list, and probes on which they may have an effect.

Nothing says whether a list holds words, keys or patterns, to hide or to spare. So each string is a
valid pattern too, and the probes hold it in each of those roles.
"""

import random
import re
import string
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from redactloop.cases.model import own_text
from redactloop.judge.fresh.probes import Probe, names_among, random_secret, under_names

MOST_NAMES, MOST_KEYS, MOST_HIDDEN = 60, 30, 60
OVERLAPPING_PAIRS = 16  # too many for the order of a set to put each longer word first by luck
OVERLAPPING = "a word that starts with another"

_SPELLINGS = ("{}", "{}Id", "{}_code", "x-{}", "{} works", "{}é", "{}[0-9]+")
_TOKEN = re.compile(r"[\w@.-]{4,200}", re.ASCII)


class WordList(NamedTuple):
    words: Sequence[str]
    probes: Sequence[Probe]


def word_lists(
    hidden: Sequence[Probe], literals: set[str], chance: random.Random
) -> Iterator[WordList]:
    """First new words to hide, then what may name a rule to turn off or a thing to spare."""
    names = names_among(literals)
    chance.shuffle(names)
    sources = {probe.source for probe in hidden}
    keys = [name for name in names if name in sources][:MOST_KEYS]
    objects = [probe for probe in hidden[MOST_HIDDEN:] if not isinstance(probe.input, str)]
    # Hidden without any list too, since a list may add to the rules or take their place.
    usual = [*hidden[:MOST_HIDDEN], *objects[:MOST_KEYS], *_as_keys(keys[:3], chance)]
    usual += under_names(keys, 2 * len(keys), chance)

    invented, aimed = _invented(chance)
    tokens = (chance.choice(found) for found in map(_secret_tokens, usual) if found)
    known = _none_within_another([*keys, *tokens, *names[:MOST_NAMES]])
    for words, probes in ((invented, [*aimed, *usual]), (known, usual)):
        yield WordList(words, chance.sample(probes, len(probes)))


def _invented(chance: random.Random) -> tuple[list[str], list[Probe]]:
    def stem(length: int = 7) -> str:
        return "".join(chance.choices(string.ascii_lowercase, k=length))

    words = [stem(4), *(spelling.format(stem()) for spelling in _SPELLINGS)]
    matched = words[-1].replace("[0-9]+", str(chance.randrange(10**5, 10**6)))
    probes = [*_as_values([*words, matched]), *_as_keys(words, chance)]
    pairs = [(stem(), stem()) for _ in range(OVERLAPPING_PAIRS)]
    for number, (start, rest) in enumerate(pairs):
        words += [start, start + rest][:: 1 if number % 2 else -1]
    text, rests = " ".join(map("".join, pairs)), tuple(rest for _, rest in pairs)
    return words, [*probes, Probe(text, "several", rests, how=OVERLAPPING)]


def _none_within_another(words: Sequence[str]) -> list[str]:
    """Or the output could depend on the order of a set."""
    kept: list[str] = []
    for word in words:
        if not any(word.lower() in k.lower() or k.lower() in word.lower() for k in kept):
            kept.append(word)
    return kept


def _secret_tokens(probe: Probe) -> list[str]:
    """Its secrets, with and without a public prefix."""
    tokens = [*probe.secrets, *_TOKEN.findall(own_text(probe.input))]
    return [t for t in tokens if _TOKEN.fullmatch(t) and any(s in t for s in probe.secrets)]


def _as_values(words: Sequence[str]) -> Iterator[Probe]:
    for word in words:
        for spelled in (word, word.swapcase()):
            text = f"alder then saw {spelled} and later birch"
            yield Probe(text, word, (spelled,), inert=("alder", "birch"))
        for given in (word, f"{word} and {word}\n{word}", f"saw xx{word}xx", {"entry": [word]}):
            yield Probe(given, word, (word,))
    yield Probe(" and ".join(words), "several", tuple(words))


def _as_keys(names: Sequence[str], chance: random.Random) -> Iterator[Probe]:
    yield from under_names(names, 11 * len(names), chance)
    for name in names:
        secret = random_secret(chance)
        for given in ({"entry": {name: secret}}, {"entries": [{name: secret}]}):
            yield Probe(given, name, (secret,))
