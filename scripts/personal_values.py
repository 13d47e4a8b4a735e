"""Personal values that Faker draws, each in a sentence or a line of a log."""

import json
import random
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
    """Wholly: the output has no letter or digit that the sentence around the value lacks."""
    before, _, after = sample.text.partition(sample.value)
    rest = output.removeprefix(before).removesuffix(after)
    pieces = "".join(c if c.isalnum() else " " for c in sample.value).split()
    return not any(piece in json.dumps(rest) for piece in pieces)
