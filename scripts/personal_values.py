"""Personal values that Faker draws, each in a sentence or a line of a log."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from faker import Faker

KINDS: dict[str, Callable[[Any], str]] = {
    "email": lambda fake: fake.email(safe=False),
    "phone": lambda fake: fake.phone_number(),
    "card": lambda fake: fake.credit_card_number(),
    "iban": lambda fake: fake.iban(),
    "national id": lambda fake: fake.ssn(),
    "ip": lambda fake: fake.random_element([fake.ipv4, fake.ipv4, fake.ipv6])(),
}

_MASK = re.compile(r"\[redacted\]|\{\{[A-Z_+]+\}\}")  # ours and scrubadub's
_PERSONAL = re.compile(
    r"(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}(?!\.?\d)|[\w.]+@[\w.-]+\.[a-z]+|(?<=\\Users\\)\w+"
)


class Sample(NamedTuple):
    kind: str
    value: str
    text: str


def samples(sentences: dict[str, list[str]], locales: Sequence[str], each: int) -> Iterator[Sample]:
    """`sentences` has a list for each kind and one for `any`, with `{}` in a value's place."""
    chance = random.Random(1)
    for locale in locales:
        fake = Faker(locale)
        fake.seed_instance(1)
        for kind, make in KINDS.items():
            for _ in range(each):
                value = make(fake)
                if kind in ("card", "iban") and chance.random() < 0.4:
                    value = " ".join(value[at : at + 4] for at in range(0, len(value), 4))
                sentence = chance.choice(sentences[kind] + sentences["any"])
                text = sentence.replace("{}", value)
                yield Sample(kind, value, text)


def is_hidden(sample: Sample, output: str) -> bool:
    """Wholly: no run of its letters or digits is left, beyond those of the sentence around it."""
    left = _pieces(_MASK.sub(" ", output)) - _pieces(sample.text.replace(sample.value, " "))
    return not any(piece in sample.value for piece in left)


def is_over_masked(line: str, output: str) -> bool:
    """Whether more is gone than the addresses, emails and home folders that real logs do hold."""
    return output != line and bool(_pieces(_PERSONAL.sub(" ", line)) - _pieces(output))


def _pieces(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]+", text))
