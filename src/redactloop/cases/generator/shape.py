"""One composition, and the case that it makes."""

import json
import random
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass

from redactloop.cases.draw import draw
from redactloop.cases.generator.fillers import Fillers
from redactloop.cases.generator.model import (
    Carrier,
    Catalogue,
    Format,
    Name,
    Wrapper,
    template_of,
)
from redactloop.cases.generator.patterns import Run, pick
from redactloop.cases.generator.spellings import CASINGS, SPELLINGS
from redactloop.cases.kinds import DETAIL, PII
from redactloop.cases.model import Case, Entry, replace_in
from redactloop.text import slug

_SHORTEST_PIECE = 6  # of a password, that is a secret by itself
_BREAK = re.compile(r"\r?\n|\x1b\[[0-9;]*m")  # a redactor may drop colour codes


@dataclass(frozen=True, slots=True)
class Shape:
    family: str
    carrier: Carrier
    name: Name | None
    prefix: tuple[str, ...]
    casing: str
    value: Format | str | None  # a secret's format, a harmless value, or none at all
    wrapper: Wrapper | None
    salt: int  # decides the id, and with it all that is drawn

    @property
    def is_secret(self) -> bool:
        return isinstance(self.value, Format)

    @property
    def scope(self) -> str | None:
        """Harmless text has none: it must survive whatever a project hides.

        But what only resembles personal data is the concern of those who hide that.
        """
        if self.carrier.is_personal:
            return PII
        if not isinstance(self.value, Format):
            return None
        return (self.carrier.is_bare and self.value.scope) or self.carrier.scope

    @property
    def id(self) -> str:
        return f"{'' if self.is_secret else 'keep-'}{slug(self.family)}-{self.salt:010x}"

    def checksum(self) -> int:
        """The same for a carrier, a name and a value, however they are spelled and wrapped."""
        value = self.value.pattern if isinstance(self.value, Format) else self.value
        return zlib.crc32(repr((self.carrier.text, self.name and self.name.words, value)).encode())

    def case(self, catalogue: Catalogue) -> Case:
        """What loading `entry` gives, only quicker."""
        case_id = self.id
        return _Writer(self, catalogue, lambda name, pattern: draw(case_id, name, pattern)).case()

    def entry(self, catalogue: Catalogue) -> Entry:
        patterns: dict[str, str] = {}

        def stand_in(name: str, pattern: str) -> str:
            patterns[name] = pattern
            return f"QZ{name}ZQ"  # unlike <<V1>>, it passes through every escape

        case = _Writer(self, catalogue, stand_in).case()
        entry = {
            "id": case.id,
            "input": case.input,
            "must_not_contain": list(case.must_not_contain),
            "must_contain": list(case.must_contain),
            "values": patterns,
            "scope": case.scope,
            "family": case.family,
        }
        placeholders = {f"QZ{name}ZQ": f"<<{name}>>" for name in patterns}
        return {key: replace_in(value, placeholders) for key, value in entry.items() if value}


class _Writer:
    def __init__(self, shape: Shape, catalogue: Catalogue, run: Callable[[str, str], str]) -> None:
        self._shape = shape
        self._run = run
        self._chance = random.Random(shape.salt)
        self._secrets: list[str] = []
        self._fillers = Fillers(catalogue, self._chance)

    def case(self) -> Case:
        shape = self._shape
        text = self._carried()
        if shape.value is None:
            self._fillers.kept = [piece for piece in _BREAK.split(text) if piece.strip()]
        if shape.wrapper:
            text = self._wrapped(text, shape.wrapper)
        if shape.carrier.is_structured:
            self._secrets = [json.loads(f'"{secret}"') for secret in self._secrets]
        return Case(
            id=shape.id,
            input=json.loads(text) if shape.carrier.is_structured else text,
            must_not_contain=tuple(dict.fromkeys(self._secrets)),
            must_contain=tuple(dict.fromkeys(self._fillers.kept)),
            scope=shape.scope,
            family=shape.family,
        )

    def _carried(self) -> str:
        shape, wrapper, text = self._shape, self._shape.wrapper, ""
        for piece in shape.carrier.template:
            if isinstance(piece, str):
                text += piece
            elif piece.name == "name" and shape.name:
                name = CASINGS[piece.style or shape.casing]((*shape.prefix, *shape.name.words))
                text += name.join(wrapper.name) if wrapper else name
            elif piece.name == "value":
                value = self._value()
                text += value.join(wrapper.value) if wrapper else value
                if wrapper and wrapper.cuts:
                    break
            else:
                text += self._fillers.one(piece)
        return text

    def _value(self) -> str:
        value, carrier = self._shape.value, self._shape.carrier
        encode = SPELLINGS["json" if carrier.is_structured else carrier.spelling].encode
        if not isinstance(value, Format):
            harmless = encode(self._fillers.fill(template_of(str(value)), keep=False))
            self._fillers.kept.append(harmless)
            return harmless
        if value.personal:
            # It is written out, since no placeholder draws a checksum, and it is no token.
            text = value.personal.drawn(value.pattern, self._chance)
            while carrier.spelling == "number" and text[0] == "0":  # a checksum may need one
                text = value.personal.drawn(value.pattern, self._chance)
            words = re.findall(r"\w{6,}", text) if value.personal is DETAIL else []
            self._secrets = list(map(encode, (text, *words)))
            return encode(text)
        text, runs, count = "", [], 0
        for piece in value.pieces:
            if isinstance(piece, Run):
                count += 1
                text += (run := self._run(f"V{count}", piece.pattern))
                runs += [run] * (piece.least >= _SHORTEST_PIECE)
            else:
                text += pick(piece, self._chance)
        # A token's parts may be public, as a JWT's first two are. A password's never are.
        self._secrets = [*encode(text).split("\n"), *(() if value.kind == "token" else runs)]
        return encode(text)

    def _wrapped(self, text: str, wrapper: Wrapper) -> str:
        inner_kept, self._fillers.kept = self._fillers.kept, []
        if prefix := self._fillers.fill(wrapper.line, keep=False):
            text = re.sub("(?m)^", lambda _: prefix, text)
        wrapped = ""
        for piece in wrapper.text:
            if isinstance(piece, str):
                wrapped += piece
            elif piece.name == "text":
                encode = SPELLINGS[piece.style or "block"].encode
                wrapped += encode(text)
                self._secrets = list(map(encode, self._secrets))
                if not (piece.is_optional and self._secrets):
                    self._fillers.kept += map(encode, inner_kept)
            else:
                wrapped += self._fillers.one(piece)
        return wrapped
