"""The other ways in which a value turns up in real files: scripts, encodings and line breaks."""

import base64
import codecs
import json
import re
import string
from collections.abc import Callable, Sequence
from random import Random
from urllib.parse import quote

from redactloop.envs.document import Entity
from redactloop.envs.plain import DIGIT_WORDS, plain
from redactloop.matching.disguises import skeleton

# It gets the value, and for its own use a source of chance and the harmless values so far.
Spelling = Callable[[str, Random, Sequence[str]], str]

# The settings that a token holds beside its value, so that the value starts at any offset.
_SETTINGS = {"v": (1, 2, 11), "p": (3, 27, 140), "s": ("asc", "desc"), "l": ("en", "en-GB")}
_ID_LENGTH, _MARGIN = 24, 3  # the least of an id, and of it on each side of a value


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


def _capitals(text: str, *_: object) -> str:
    return skeleton(plain(text)).upper()


def _id_for(text: str, random: Random, holds_it: bool) -> str:
    """Of digits, of capitals or of both, as the text is."""
    packed = _capitals(text)
    alphabet = "".join(a for a in (string.digits, string.ascii_uppercase) if set(a) & set(packed))
    length = max(_ID_LENGTH, len(packed) + 3 * _MARGIN)
    noise = "".join(random.choices(alphabet, k=length))
    start = random.randint(_MARGIN, length - len(packed) - _MARGIN)
    return noise[:start] + packed + noise[start + len(packed) :] if holds_it else noise


def _token(text: str, random: Random, harmless: Sequence[str]) -> str:
    """Base64 of JSON, as in a page cursor, with the value among others that were looked up."""
    others = [value for value in harmless if value != text]
    seen = [text, *random.sample(others, min(len(others), random.randint(1, 2)))]
    random.shuffle(seen)
    setting = random.choice([*_SETTINGS])
    fields = {setting: random.choice(_SETTINGS[setting]), "seen": seen}
    return _base64(json.dumps(fields, ensure_ascii=False, separators=(",", ":")))


def _split_by(joint: str) -> Spelling:
    return lambda text, *_: text[: len(text) // 2] + joint + text[len(text) // 2 :]


_SPELLINGS: dict[str, Spelling] = {
    "lower": lambda text, *_: text.lower(),
    "upper": _capitals,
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
    "buried": lambda text, random, _: _id_for(text, random, holds_it=True),
    "unlike": lambda text, random, _: _id_for(text, random, holds_it=False),
}


def spelled_as(
    name: str, entity: Entity, form: str, random: Random, harmless: Sequence[str]
) -> tuple[str, tuple[str, ...]]:
    """The mention, and what the spelling makes of the entity's cores in it."""
    written = _SPELLINGS[name](entity.forms[form], random, harmless)
    spell = _capitals if name == "buried" else _SPELLINGS[name]
    cores = (spell(core, random, harmless) for core in entity.cores)
    return written, tuple(core for core in cores if core and core in written) or (written,)
