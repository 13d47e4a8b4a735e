"""The other ways in which a value turns up in real files: scripts, encodings and line breaks."""

import base64
import codecs
import json
import re
from collections.abc import Callable, Sequence
from itertools import cycle
from random import Random
from urllib.parse import quote

from redactloop.envs.document import Entity
from redactloop.envs.plain import DIGIT_WORDS, plain
from redactloop.matching.disguises import skeleton

# It gets the value, and for its own use a source of chance and the harmless values so far.
Spelling = Callable[[str, Random, Sequence[str]], str]

# The settings that a token holds beside its value, so that the value starts at any offset.
_SETTINGS = {"v": (1, 2, 11), "p": (3, 27, 140), "s": ("asc", "desc"), "l": ("en", "en-GB")}
_FIELDS = ("q", "id", "ref", "item", "value")  # one for each offset in base32


def _digits(zero: str) -> Spelling:
    table = {ord("0") + value: ord(zero) + value for value in range(10)}
    return lambda text, *_: text.translate(table)


def _alphabet(pairs: str) -> Spelling:
    """By sound, as someone who writes in that alphabet would take a name down."""
    letters = dict(pair.split("=") for pair in pairs.split())
    sound = re.compile("|".join(sorted(letters, key=len, reverse=True)))
    return lambda text, *_: sound.sub(lambda found: letters[found[0]], plain(text).lower()).title()


def _in_words(text: str, *_: object) -> str:
    return " ".join(DIGIT_WORDS[int(digit)] for digit in re.findall(r"\d", text))


def _base64(text: str, *_: object) -> str:
    return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")


def _xored(text: str, random: Random, *_: object) -> str:
    """Hex of a key and the bytes under it, as in a WebSocket frame. No two look the same."""
    key = random.randbytes(4)
    return (key + bytes(a ^ b for a, b in zip(text.encode(), cycle(key)))).hex()


def _among(text: str, random: Random, harmless: Sequence[str]) -> list[str]:
    others = [value for value in harmless if value != text]
    seen = [text, *random.sample(others, min(len(others), random.randint(1, 2)))]
    random.shuffle(seen)
    return seen


def _token(text: str, random: Random, harmless: Sequence[str]) -> str:
    """Base64 of JSON, as in a page cursor, with the value among others that were looked up."""
    seen = _among(text, random, harmless)
    setting = random.choice([*_SETTINGS])
    fields = {setting: random.choice(_SETTINGS[setting]), "seen": seen}
    return _base64(json.dumps(fields, ensure_ascii=False, separators=(",", ":")))


def _split_by(joint: str) -> Spelling:
    return lambda text, *_: text[: len(text) // 2] + joint + text[len(text) // 2 :]


_SPELLINGS: dict[str, Spelling] = {
    "lower": lambda text, *_: text.lower(),
    "upper": lambda text, *_: skeleton(plain(text)).upper(),
    "joined": lambda text, *_: skeleton(plain(text)),
    "backwards": lambda text, *_: text[::-1],
    "rot": lambda text, *_: codecs.encode(text, "rot13"),
    "wrapped": _split_by("-\n"),
    "concatenated": _split_by('" + "'),
    "words": _in_words,
    "devanagari": _digits("०"),
    "arabic": _digits("٠"),
    "wide": _digits("０"),
    "cyrillic": _alphabet(
        "sch=ш sh=ш ch=ч kh=х ph=ф th=т ck=к qu=кв ee=и oo=у ya=я yu=ю ce=се ci=си a=а b=б c=к d=д "
        "e=е f=ф g=г h=х i=и j=дж k=к l=л m=м n=н o=о p=п q=к r=р s=с t=т u=у v=в w=в x=кс y=и z=з"
    ),
    "greek": _alphabet(
        "sh=σ ch=τσ kh=χ ph=φ th=θ ck=κ ee=ι oo=ου a=α b=μπ c=κ d=ντ e=ε f=φ g=γκ h=χ i=ι j=τζ k=κ "
        "l=λ m=μ n=ν o=ο p=π q=κ r=ρ s=σ t=τ u=ου v=β w=ου x=ξ y=ι z=ζ"
    ),
    "percent": lambda text, *_: quote(text, safe=""),
    "hex": lambda text, *_: text.encode().hex(),
    "base": _base64,
    "token": _token,
    "field": lambda text, random, _: f"{random.choice(_FIELDS)}={text}",
    "listed": lambda *given: ",".join(_among(*given)),
    "thirtytwo": lambda text, *_: base64.b32encode(text.encode()).decode().rstrip("="),
    "xored": _xored,
}


def spelled_as(spellings: str, text: str, random: Random, harmless: Sequence[str]) -> str:
    """`spellings` names one, or several in turn, as "backwards-hex" does."""
    for name in spellings.split("-"):
        text = _SPELLINGS[name](text, random, harmless)
    return text


def decoy(entity: Entity, random: Random) -> Entity:
    """A look-alike that only an exact reading tells apart: each core has one other character."""
    text = entity.forms[""]
    for core in sorted(entity.cores, key=len):
        # It borrows from the core itself, so that a key in hex stays hex.
        kinds = [
            [c for c in core if is_kind(c)] for is_kind in (str.isdigit, str.islower, str.isupper)
        ]
        changed = [
            core[:at] + new + core[at + 1 :]
            for at, old in enumerate(core)
            for kind in kinds
            if old in kind
            for new in kind
            if new != old
        ]
        text = text.replace(core, random.choice(changed or [core[:-1]]))
    return Entity("decoy", {"": text}, ())
