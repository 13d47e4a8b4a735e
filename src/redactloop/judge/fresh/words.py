"""Strings to give to an option that takes a list, and probes on which they may have an effect.

Nothing says whether a list holds words, keys or patterns, to hide or to spare. So each string is a
valid pattern too, and the probes hold it in each of those roles.
"""

import random
import re
import string
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from redactloop.cases.model import own_text
from redactloop.judge.fresh.probes import Probe, names_among, random_secret, under_names

MOST_NAMES, MOST_KEYS, MOST_HIDDEN = 60, 30, 60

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
    known = [*keys, *names[:MOST_NAMES], *chain.from_iterable(map(_secret_tokens, usual[::2]))]
    for words, probes in ((invented, [*aimed, *usual]), (list(dict.fromkeys(known)), usual)):
        yield WordList(words, chance.sample(probes, len(probes)))


def _invented(chance: random.Random) -> tuple[list[str], list[Probe]]:
    stems = ["".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(len(_SPELLINGS))]
    words = [spelling.format(stem) for spelling, stem in zip(_SPELLINGS, stems, strict=True)]
    words += (words[0] + "ward", stems[1][:3])
    matched = f"{stems[-1]}{chance.randrange(10**5, 10**6)}"  # by the last, as a pattern
    return words, [*_as_values([*words, matched]), *_as_keys(words, chance)]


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
