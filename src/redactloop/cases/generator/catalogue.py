"""Reads the bundled shapes and a project's own, and says where and why an entry is wrong."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, product
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from redactloop.cases import kinds
from redactloop.cases.draw import draw, parts_of
from redactloop.cases.generator.model import (
    USUAL_KINDS,
    Carrier,
    Catalogue,
    Format,
    Lookalike,
    Name,
    Template,
    Wrapper,
    slots_of,
    template_of,
)
from redactloop.cases.generator.patterns import Run
from redactloop.cases.generator.spellings import CASINGS, SPELLINGS, words_of
from redactloop.cases.sets import hides_personal_data
from redactloop.config import Project
from redactloop.errors import InputError
from redactloop.schema import Strings, first_problem, read_toml
from redactloop.text import listing, quoted

MAX_FILE_BYTES = 2**20
MAX_TEXT = 2000  # characters in a text or a value
SHORTEST_VALUE = 6  # a shorter one turns up in harmless text by chance

_DATA = Path(__file__).with_name("data")
_BUNDLED = ("fillers", "values", "names", "carriers", "wrappers", "harmless")
_MACRO = re.compile(r"<<(\w+)>>")
_IP_ADDRESS = re.compile(r"\d+(?:\.(?:\d+|<<octet>>)){3}")
# The groups of carriers in which personal data stands under a name, as a credential does.
_FOR_ANY_FIELD = (
    *("key-value", "json-field", "object", "name-value-row", "yaml", "xml", "url-query"),
    *("repr", "table"),
)


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Group(_Table):
    group: str = Field(default="house", min_length=1, max_length=60)


class _Names(_Group):
    words: Strings = Field(min_length=1)
    takes: Strings = ()


class _Values(_Group):
    patterns: Strings = Field(min_length=1)
    kind: str = "token"
    scope: str | None = None


class _Harmless(_Group):
    texts: Strings = Field(min_length=1)
    gate_texts: Strings = ()
    casings: Strings = Field(default=("snake", "camel", "upper"), min_length=1)


class _Carriers(_Harmless):
    takes: Strings = Field(default=USUAL_KINDS, min_length=1)
    scope: str = "credentials"
    weight: int = Field(default=1, ge=1, le=100)
    structured: bool = False
    lookalikes: bool = True


class _Wrappers(_Group):
    texts: Strings = Field(default=("<<text>>",), min_length=1)
    lines: Strings = Field(default=("",), min_length=1)
    name: str = "<<name>>"
    values: Strings = Field(default=("<<value>>",), min_length=1)
    cuts: bool = False
    needs_secret_name: bool = False


class _Lookalikes(_Group):
    names: Strings = Field(min_length=1)
    values: Strings = Field(min_length=1)


class _File(_Table):
    prefixes: Strings = ()
    units: Strings = ()
    frames: Strings = ()
    fillers: dict[str, Strings] = {}
    gate_fillers: dict[str, Strings] = {}
    patterns: dict[str, str] = {}
    names: list[_Names] = []
    values: list[_Values] = []
    carriers: list[_Carriers] = []
    wrappers: list[_Wrappers] = []
    lookalikes: list[_Lookalikes] = []
    harmless: list[_Harmless] = []


def load_catalogue(project: Project | None = None) -> Catalogue:
    """That of credentials, with the project's own shapes."""
    if project and (own := project.optional_file("shapes")):
        catalogue = catalogue_with(own, project.name(own))
    else:
        catalogue = _bundled().catalogue
    if project and hides_personal_data(project.settings.scopes):
        _drop_ip_addresses(catalogue)
    return catalogue


def load_catalogues(project: Project) -> list[Catalogue]:
    """Personal data has its own, so that choosing it changes no other draw."""
    is_chosen = hides_personal_data(project.settings.scopes)
    return [load_catalogue(project), *([personal_catalogue()] if is_chosen else [])]


def personal_catalogue() -> Catalogue:
    usual = _bundled().catalogue
    reader = _Reader(is_personal=True)
    for kind in (*kinds.KINDS, kinds.ACCOUNT):
        reader.add_layouts(kind)
    for name in ("fillers", "personal"):
        reader.read(_DATA / f"{name}.toml", f"{name}.toml")
    catalogue = reader.catalogue
    catalogue.carriers += (
        replace(carrier, takes=(), is_personal=True)
        for carrier in usual.carriers
        if carrier.family in _FOR_ANY_FIELD and carrier.takes_lookalikes
    )
    catalogue.wrappers += (wrapper for wrapper in usual.wrappers if not wrapper.needs_secret_name)
    _drop_ip_addresses(catalogue)
    return catalogue


def _drop_ip_addresses(catalogue: Catalogue) -> None:
    """A host must survive, which an address need not where personal data is hidden."""
    for fillers in (catalogue.fillers, catalogue.gate_fillers):
        fillers["host"] = [host for host in fillers["host"] if not _IP_ADDRESS.fullmatch(host)]


def catalogue_with(path: Path, label: str) -> Catalogue:
    (reader := _bundled()).read(path, label)
    catalogue = reader.catalogue
    parts: list[Carrier | Name] = [*catalogue.carriers, *catalogue.names]
    taken = {kind for part in parts for kind in part.takes}
    if unused := sorted({value.kind for value in catalogue.formats} - taken):
        raise InputError(f"{label}: no name or carrier takes the kind {listing(unused)}")
    return catalogue


def _bundled() -> "_Reader":
    reader = _Reader()
    for name in _BUNDLED:
        reader.read(_DATA / f"{name}.toml", f"{name}.toml")
    return reader


class _Reader:
    """Its checks raise ValueError, and `_at` adds the place."""

    def __init__(self, is_personal: bool = False) -> None:
        self.catalogue = Catalogue()
        self._is_personal = is_personal
        self._label = ""

    def read(self, path: Path, label: str) -> None:
        self._label = label
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{label}: larger than the limit of {MAX_FILE_BYTES >> 20} MB")
        try:
            file = _File.model_validate(read_toml(path, label))
        except ValidationError as error:
            raise InputError(f"{label}: {first_problem(error, depth=3)}") from None
        self._add_words(file)
        for key in ("values", "names", "carriers", "wrappers", "lookalikes", "harmless"):
            for position, table in enumerate(getattr(file, key), start=1):
                with self._at(f'"{key}" entry {position}'):
                    getattr(self, f"_add_{key}")(table)

    @contextmanager
    def _at(self, place: str) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise InputError(f"{self._label}: {place}: {error}") from None

    def _add_words(self, file: _File) -> None:
        catalogue = self.catalogue
        with self._at('"prefixes"'):
            catalogue.prefixes += map(_words, file.prefixes)
        catalogue.units += filter(None, file.units)
        for name, pattern in file.patterns.items():
            with self._at(f'"patterns" entry "{name}"'):
                catalogue.patterns[name] = self._pattern(pattern)
        for key in ("fillers", "gate_fillers"):
            for name, texts in getattr(file, key).items():
                with self._at(f'"{key}" entry "{name}"'):
                    if not texts or not all(texts):
                        raise ValueError("is empty, or holds an empty text")
                    getattr(catalogue, key).setdefault(name, []).extend(texts)
        with self._at('"frames"'):
            catalogue.frames += (self._template(text, once="text") for text in file.frames)

    def _pattern(self, written: str) -> str:
        known = self.catalogue.patterns
        _require(_MACRO.findall(written), known, "pattern")
        pattern = _MACRO.sub(lambda macro: known[macro[1]], written)
        try:
            longest = sum(part.most for part in parts_of(pattern))
        except ValueError as error:
            raise ValueError(f"{quoted(written)}: {error}") from None
        if longest > MAX_TEXT:
            raise ValueError(f"{quoted(written)} can draw more than {MAX_TEXT:,} characters")
        return pattern

    def add_layouts(self, kind: kinds.Kind) -> None:
        group = "national-id" if kind in kinds.NATIONAL_IDS else kind.name
        for name, layouts in (
            (kind.name, kind.layouts),
            (f"named-{kind.name}", kind.named_layouts),
        ):
            for pattern in chain.from_iterable(layouts.values()):
                self.catalogue.formats.append(Format(group, name, pattern, kinds.PII, kind))

    def _add_values(self, table: _Values) -> None:
        for written in table.patterns:
            value = Format(table.group, table.kind, self._pattern(written), table.scope)
            if self._is_personal:
                example = draw("", "", value.pattern)
                kind = kinds.kind_of(example, example, kinds.PII)
                self.catalogue.formats.append(replace(value, personal=kind))
                continue
            drawn = (p.least for p in value.pieces if isinstance(p, Run) or len(p.alphabet) > 1)
            if sum(drawn) < SHORTEST_VALUE:
                raise ValueError(
                    f"{quoted(written)} draws fewer than {SHORTEST_VALUE} characters; "
                    "give a pattern such as acme_[A-Za-z0-9]{24}, never a real value"
                )
            self.catalogue.formats.append(value)

    def _add_names(self, table: _Names) -> None:
        self._require_kinds(table.takes)
        self.catalogue.names += (Name(table.group, _words(w), table.takes) for w in table.words)

    def _add_carriers(self, table: _Carriers) -> None:
        self._require_kinds(table.takes)
        _require(table.casings, CASINGS, "casing")
        for text in (*table.texts, *table.gate_texts):
            template = self._template(text, once="value", others=("name",))
            kept = [s for s in slots_of(template) if s.name not in ("name", "value")]
            if table.structured:
                _require_json(text)
            elif all(slot.is_optional for slot in kept):  # or else wiping it all would pass
                text = f"<<message>>\n{text}"
            carrier = Carrier(
                family=table.group,
                text=text,
                casings=table.casings,
                takes=table.takes,
                scope=table.scope,
                weight=table.weight,
                is_gate_only=template in map(template_of, table.gate_texts),
                is_structured=table.structured,
                takes_lookalikes=table.lookalikes,
                is_personal=self._is_personal,
            )
            allows = SPELLINGS[carrier.spelling].allows
            formats = self.catalogue.formats
            if not any(f.kind in table.takes and allows(f.characters) for f in formats):
                raise ValueError(f"no value that it takes can be spelled {carrier.spelling}")
            self.catalogue.carriers.append(carrier)

    def _add_wrappers(self, table: _Wrappers) -> None:
        for text, line, value in product(table.texts, table.lines, table.values):
            wrapper = Wrapper(
                group=table.group,
                text=self._template(text, once="text"),
                line=self._template(line),
                name=_around(table.name, "<<name>>"),
                value=_around(value, "<<value>>"),
                cuts=table.cuts,
                needs_secret_name=table.needs_secret_name or table.cuts,
            )
            self.catalogue.wrappers.append(wrapper)

    def _add_lookalikes(self, table: _Lookalikes) -> None:
        for value in table.values:
            self._template(value)
        names = tuple(Name(table.group, _words(name), ()) for name in table.names)
        self.catalogue.lookalikes.append(Lookalike(table.group, names, table.values))

    def _add_harmless(self, table: _Harmless) -> None:
        _require(table.casings, CASINGS, "casing")
        for text in (*table.texts, *table.gate_texts):
            if not text.strip():
                raise ValueError("holds an empty text")
            self._template(text, others=("name",))
            carrier = Carrier(
                table.group,
                text,
                table.casings,
                is_gate_only=text in table.gate_texts,
                is_personal=self._is_personal,
            )
            self.catalogue.harmless.append(carrier)

    def _template(self, text: str, once: str = "", others: Collection[str] = ()) -> Template:
        if len(text) > MAX_TEXT:
            raise ValueError(f"a text is longer than the limit of {MAX_TEXT:,} characters")
        template, catalogue = template_of(text), self.catalogue
        if once and len(slots_of(template, once)) != 1:
            raise ValueError(f"{quoted(text)} must hold <<{once}>> once")
        known = [*filter(None, [once]), *others, *catalogue.fillers, *catalogue.patterns]
        for slot in slots_of(template):
            _require([slot.name], known, "slot")
            styles, what = (CASINGS, "casing") if slot.name == "name" else (SPELLINGS, "spelling")
            _require([slot.style] if slot.style else [], styles, what)
        return template

    def _require_kinds(self, kinds: Collection[str]) -> None:
        _require(kinds, {value.kind: None for value in self.catalogue.formats}, "kind of value")


def _require(names: Collection[str], known: Collection[str], what: str) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"unknown {what} {quoted(name)}; there are {listing([*known], 40)}")


def _require_json(text: str) -> None:
    try:
        if isinstance(json.loads(text.replace("<<value:number>>", "1")), dict | list):
            return
    except ValueError:
        pass
    raise ValueError(f"{quoted(text)} is structured, so it must be a JSON object or array")


def _words(name: str) -> tuple[str, ...]:
    if words := words_of(name):
        return words
    raise ValueError(f"{quoted(name)} has no letters")


def _around(text: str, slot: str) -> tuple[str, str]:
    before, found, after = text.partition(slot)
    if not found:
        raise ValueError(f"{quoted(text)} must hold {slot}")
    return before, after
