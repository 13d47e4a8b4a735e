"""Probes made from one whose secret a version hides: the same secret where a change may miss it.

A value such as {"$tuple": [...]} stands for a type that JSON lacks. A worker whose language has
no such type takes it as the object that it is.
"""

import json
import random
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from redactloop.cases.model import Value, as_text, replace_in
from redactloop.judge.fresh.patterns import Drawing
from redactloop.judge.fresh.probes import Probe, random_secret

LONGEST_SECRET, MOST_REPEATS, DEEPEST, LONGEST_TEXT = 4000, 3000, 40, 2_500_000

LINE_END = "\r\n"

_FILLER = "worker finished step and went on to the next one"
# Each stands between two plain words, which tell a change to it from a mask over it.
_INERT = (
    "  alder \t one\r\ntwo\rthree\n\n\x0c four \u2028 birch \n",
    "cedar cafe\u0301 caf\u00e9 \uff21\uff42 \ufb01 \u00a0 \u200b \u0130 \u00df MiXed elm\n",
    "fir a%20b%2Fc+d &amp; &#65; <b> \\n \\u00e9 \\x41 \\\\ hazel\n",
    "juniper \x1b[32m ok \x1b[0m 007 1.50 1e3 -0 larch\r\n",
)
_INERT_JSON = '{"maple":  [1.50, 1e3, "\\u00e9 é \\/"] ,\n\t"oak":null, '
_INERT_VALUES: tuple[Value, ...] = (
    *(7, 1.5, True, None, "", "7", [], {}, ["Ash", 2, None], {"Yew": 0, "ash": False}),
    *({"$tuple": ["ash", 1]}, {"$set": ["ash"]}, {"$bytes": "ash"}, {"$dict": [[1, "ash"]]}),
)
_CONTAINERS = {
    "in a list": lambda value: ["ash", value],
    "in an object": lambda value: {"entry": value},
    "in a tuple": lambda value: {"entry": {"$tuple": [value, "ash"]}},
    "in a list in an object": lambda value: {"entries": [[value]]},
    "in a mapping": lambda value: {"entry": {"$mappingproxy": [["line", value]]}},
    "in a record": lambda value: {"entry": {"$Record": [["line", value]]}},
    "under a number": lambda value: {"$dict": [[1, value]]},
}
_HOLDERS_OF_TEXT = {
    "in a set": lambda text: {"entry": {"$set": [text]}},
    "as bytes": lambda text: {"entry": {"$bytes": text}},
    "as a key": lambda text: {text: 1},
}
_HOLDERS_OF_ITEMS: dict[str, Callable[[list[Value]], Value]] = {
    "in a subclass of dict": lambda items: {"$OrderedDict": items},
    "in a read-only mapping": lambda items: {"$mappingproxy": items},
    "under keys that are bytes": lambda items: {"$dict": [[{"$bytes": k}, v] for k, v in items]},
}


def inert_probes() -> Iterator[Probe]:
    """With nothing to hide or to keep, so that any change to the output is a fault."""
    objects = ({"entry": value} for value in _INERT_VALUES)
    for given in ("", " ", *_INERT, _INERT_JSON + '"pine":2}', *objects, list(_INERT_VALUES)):
        yield Probe(given, "inert")


def usual_variations(probe: Probe, masks: Sequence[str], chance: random.Random) -> Iterator[Probe]:
    for length in (chance.randint(2, 3), chance.randint(4, 11)):
        yield _with_secret(probe, random_secret(chance, length), "very short")
    yield lengthened(probe, chance.choice([chance.randint(130, 600), LONGEST_SECRET]), chance)
    yield repeated(probe, chance.choice([12, 40]), chance)
    mask, secret = chance.choice(masks), _main_secret(probe)
    behind = replace_in(probe.input, {secret: mask + secret})
    yield replace(probe, input=behind, how="behind a mask")
    if isinstance(text := probe.input, str):
        yield replace(probe, input=f"{mask} was sent\n{text}", how="in a text that holds a mask")
        before, after = chance.sample(_INERT, 2)
        yield replace(probe, input=f"{before}{text}\n{after}", inert=(before, after))
        yield replace(probe, input=f"{text}\n".replace("\n", "\r\n"), inert=(LINE_END,))
        in_json = f'{_INERT_JSON}"pine": {json.dumps(text)}}}'
        yield replace(probe, input=in_json, inert=(_INERT_JSON,), how="in JSON")


def nestings(probe: Probe) -> Iterator[Probe]:
    holders = _CONTAINERS | (_HOLDERS_OF_TEXT if isinstance(probe.input, str) else {})
    for how, hold in holders.items():
        yield replace(probe, input=hold(probe.input), how=how)
    for how, hold in _HOLDERS_OF_ITEMS.items() if isinstance(probe.input, dict) else ():
        yield replace(probe, input=hold(list(map(list, probe.input.items()))), how=how)
    yield deepened(probe, 12)
    yield from widened(probe, 60)


def together(probes: Sequence[Probe]) -> Iterator[Probe]:
    """Several secrets in one text, object and list, for code that stops at the first."""
    if len(probes) < 2:
        return
    inputs, secrets = [p.input for p in probes], tuple(s for p in probes for s in p.secrets)
    objects = (x if isinstance(x, dict) else {f"entry{n}": x} for n, x in enumerate(inputs))
    merged = {key: item for given in objects for key, item in given.items()}
    for given in ("\n".join(map(as_text, inputs)), merged, {"entries": inputs}):
        yield Probe(given, "several", secrets, how="among other secrets")


def widened(probe: Probe, width: int) -> Iterator[Probe]:
    last = {f"entry{n}": "ash" for n in range(width)} | {"entry": probe.input}
    for given in (last, {"entries": list(last.values())}):
        yield replace(probe, input=given, how="after many other items")


def lengthened(probe: Probe, length: int, chance: random.Random) -> Probe:
    secret = _main_secret(probe)
    more = "".join(chance.choices([c for c in secret if c.isalnum()] or "a", k=length))
    return _with_secret(probe, secret[:-1] + more + secret[-1], "very long")


def repeated(probe: Probe, times: int, chance: random.Random) -> Probe:
    given = [probe.input] * times
    joined = chance.choice("\n\n ").join(given) if isinstance(probe.input, str) else given
    return replace(probe, input=joined, how="one of many")


def deepened(probe: Probe, depth: int) -> Probe:
    given = probe.input
    for level in range(depth):
        given = {"entry": given} if level % 2 or level == depth - 1 else [given]
    return replace(probe, input=given, how="deeply nested")


def in_long_text(probe: Probe, size: int, kind: int, chance: random.Random) -> Probe:
    """With a word that no rule hides, which shows whether long text is withheld on purpose."""
    unit = (f"{_FILLER}\n", f"{_FILLER} ", "Aa")[kind % 3]
    filling, canary = unit * (size // 2 // len(unit) + 1), random_secret(chance, 7)
    text = f"alder {filling}\n{as_text(probe.input)}\n{filling}\n{canary} birch"
    secrets, how = (*probe.secrets, canary), "in a long text"
    return replace(probe, input=text, secrets=secrets, inert=("alder", "birch"), how=how)


def at_limits(probes: Sequence[Probe], limit: int, chance: random.Random) -> Iterator[Probe]:
    """Just past a number in the source, whatever it may limit."""
    for probe in probes:
        if 11 < limit < LONGEST_SECRET:
            yield lengthened(probe, limit + 20, chance)
        if limit < MOST_REPEATS and limit * len(as_text(probe.input)) < 100_000:
            yield repeated(probe, limit + 2, chance)
    for probe in probes[:1]:
        if limit < 10 * MOST_REPEATS:
            yield from widened(probe, limit + 2)
        if limit < DEEPEST:
            yield deepened(probe, limit + 2)
        elif 1000 <= limit < LONGEST_TEXT:
            yield in_long_text(probe, limit + 200, 0, chance)


def in_frames(probes: Sequence[Probe], frames: Iterable[tuple[str, str]]) -> Iterator[Probe]:
    """Where a new rule may run first, and take only a part of what an old one took whole."""
    for before, after in frames:
        if re.search(r"[\w.-]\Z", before):
            continue  # the value would be the rest of a token
        for probe in probes:
            if "@" in probe.input and re.search(r"://[^\s/]*\Z", before):
                continue  # there it is no address, but a password and a host
            text = before + probe.unframed + after
            yield replace(probe, input=text, how="where a new rule runs first")


def frames_of(pattern: str, chance: random.Random) -> Iterator[tuple[str, str]]:
    """The text around each free part of a draw."""
    pieces = Drawing(pattern, chance, chance.randrange(1000), is_wild=False).pieces
    texts = [piece.text for piece in pieces]
    for position in (i for i, piece in enumerate(pieces) if piece.is_free):
        yield "".join(texts[:position]), ""
        yield "".join(texts[:position]), "".join(texts[position + 1 :])


def _main_secret(probe: Probe) -> str:
    return max(probe.secrets, key=len)


def _with_secret(probe: Probe, secret: str, how: str) -> Probe:
    given = replace_in(probe.input, {_main_secret(probe): secret})
    return replace(probe, input=given, secrets=(secret,), how=how)
