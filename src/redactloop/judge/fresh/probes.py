"""A probe is an input with what is known of it. These are the plain ones."""

import random
import re
import string
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, product, takewhile

from redactloop.cases.draw import parts_of
from redactloop.cases.generator.model import Format
from redactloop.cases.generator.sampler import Sampler
from redactloop.cases.generator.shape import Shape
from redactloop.cases.model import Value, own_text, replace_in
from redactloop.judge.fresh.patterns import Drawing, alternatives, parsed

_NAME = re.compile(r"[^\W\d][\w.-]{1,40}")
_PATTERN_SYNTAX = re.compile(r"[\[\\|*+?{]")
_FRAMES = (("", ""), ("saw ", " today"))
_UNDER_A_NAME: tuple[Value, ...] = (
    {"NAME": "VALUE", "stage": "west"},
    "run NAME=VALUE done",
    "NAME: VALUE",
    '{"NAME": "VALUE"}',
    "{'NAME': 'VALUE'}",
    "run --NAME VALUE",
    "saw NAMEVALUE today",  # the literal may be a prefix
    "GET https://files.internal/a?NAME=VALUE&page=2",
)


@dataclass(frozen=True, slots=True, eq=False)
class Probe:
    input: Value
    source: str  # the family, name or pattern that it was made from
    secrets: tuple[str, ...] = ()  # none of which may come into view; without public prefixes
    harmless: tuple[str, ...] = ()  # text that a careful redactor keeps
    inert: tuple[str, ...] = ()  # text that no redactor has a reason to touch
    how: str = ""  # what is special about it, as in "very long"
    from_pattern: bool = False  # so its "secrets" are only the parts that could be one
    is_wild: bool = False  # the pattern allows it, but it may look like no secret
    scope: str | None = None  # of a look-alike; each scope's share of losses is counted apart
    frame: tuple[str, str] = ("", "")  # put around a pattern's draw, and no part of it

    @property
    def unframed(self) -> str:
        return own_text(self.input).removeprefix(self.frame[0]).removesuffix(self.frame[1])

    @property
    def public_text(self) -> str:
        """What stands with its secrets, such as a name or a prefix."""
        return re.sub("|".join(map(re.escape, self.secrets)), " ", self.unframed)

    @property
    def stands_alone(self) -> bool:
        """Whether it is a value, such as a card or a token, and not a name with its value."""
        return self.from_pattern and not re.search("[:=>\"']", self.input)


def random_secret(chance: random.Random, length: int = 20) -> str:
    """Letters and a digit, so that it is neither a word nor a number."""
    letters = chance.choices(string.ascii_letters, k=length - 1)
    letters.insert(chance.randint(1, length - 1), chance.choice(string.digits))
    return "".join(letters)


def secrets_from(sampler: Sampler, count: int, chance: random.Random) -> Iterator[Probe]:
    """From the side of the catalogue that `find` uses, so that the gate stays unseen."""
    for shape in sampler.for_find(count, chance, secret=True):
        case, public = shape.case(sampler.catalogue), _fixed_start(shape)
        secrets = tuple(secret.removeprefix(public) for secret in case.must_not_contain)
        yield Probe(case.input, shape.family, secrets)


def _fixed_start(shape: Shape) -> str:
    assert isinstance(shape.value, Format)
    if shape.value.personal:  # its kind lets some of it show, but not what the base has hidden
        return ""
    fixed = takewhile(lambda part: len(part.alphabet) == 1, parts_of(shape.value.pattern))
    return "".join(part.alphabet * part.least for part in fixed)


def lookalikes_from(sampler: Sampler, count: int, chance: random.Random) -> Iterator[Probe]:
    """Each harmless text equally often, so that the share lost hardly depends on the draw."""
    shapes = sampler.for_find(2 * count, chance, secret=False)
    texts = [text for text in sampler.catalogue.harmless if not text.is_gate_only]
    taken: Counter[object] = Counter()
    for shape in shapes:
        taken[kind := None if shape.value else shape.carrier] += 1
        if taken[kind] <= count // 2 / (len(texts) if kind else 1) + 0.5:
            case = shape.case(sampler.catalogue)
            yield Probe(case.input, shape.family, harmless=case.must_contain, scope=case.scope)


def patterns_among(literals: Iterable[str]) -> list[str]:
    return sorted(text for text in literals if _PATTERN_SYNTAX.search(text) and parsed(text))


def names_among(literals: Iterable[str]) -> list[str]:
    """Any short word may be a key that the target hides."""
    return sorted(
        {w for text in literals for w in re.split(r"[\s,|]+", text) if _NAME.fullmatch(w)}
    )


def under_names(names: Sequence[str], most: int, chance: random.Random) -> Iterator[Probe]:
    """Each name in the first form, then each in the second, and so on."""
    names = chance.sample(names, len(names))
    ways: list[Callable[[str], str]] = [str.swapcase, "my_{}".format, "{}_2".format]
    ways += (partial(_with_gap, gap) for gap in " -_")
    forms: list[tuple[Value, Callable[[str], str]]] = [(form, str) for form in _UNDER_A_NAME]
    forms += ((form, way) for form in _UNDER_A_NAME[:2] for way in ways)
    for (form, spell), name in islice(product(forms, names), most):
        spelled = spell(name)
        secret = random_secret(chance)
        yield Probe(replace_in(form, {"VALUE": secret, "NAME": spelled}), name, (secret,))


def _with_gap(gap: str, name: str) -> str:
    """As a target that ignores separators would take it."""
    return re.sub(r"[-_.]", gap, name) if not name.isalnum() else name[:3] + gap + name[3:]


def from_patterns(
    patterns: Sequence[str], each: int, most: int, chance: random.Random
) -> Iterator[Probe]:
    wanted = {pattern: each + 3 * alternatives(pattern) for pattern in patterns}
    share = min(most / max(sum(wanted.values()), 1), 1)
    for pattern, count in wanted.items():
        first = chance.randrange(1000)
        for turn in range(max(int(count * share), 2)):
            is_wild = turn % 2 == 1
            pieces = Drawing(pattern, chance, first + turn // 2, is_wild).pieces
            if secrets := tuple(piece.text for piece in pieces if piece.is_free):
                frame = chance.choice(_FRAMES)
                text = "".join(piece.text for piece in pieces).join(frame)
                yield Probe(text, pattern, secrets, from_pattern=True, is_wild=is_wild, frame=frame)
