"""The generator, and the file with which a project extends it."""

import json
import random
import re

import pytest

from redactloop.cases.files import cases_in
from redactloop.cases.generator.catalogue import load_catalogue, personal_catalogue
from redactloop.cases.generator.sampler import Sampler
from redactloop.cases.generator.shape import Shape
from redactloop.cases.kinds import CPF
from redactloop.cases.model import as_text, own_text, replace_in
from redactloop.config import find_project
from redactloop.errors import InputError
from redactloop.gate.locate import overlap
from redactloop.matching.pairs import score_case


@pytest.fixture(scope="module")
def sampler():
    return Sampler(load_catalogue())


@pytest.fixture(scope="module")
def shapes(sampler):
    chance = random.Random(1)
    return [s for secret in (True, False) for s in sampler.for_find(2500, chance, secret=secret)]


@pytest.fixture(scope="module")
def cases(sampler, shapes):
    return [shape.case(sampler.catalogue) for shape in shapes]


@pytest.fixture(scope="module")
def hidden(sampler):
    chance = random.Random(2)
    entries = [e for secret in (True, False) for e in sampler.for_gate(600, chance, secret=secret)]
    return cases_in(entries, "the gate")


def passes(case, output):
    [pair] = score_case(case, {"f": (output, output)})
    return pair.passed


def test_a_written_case_loads_as_the_one_that_was_tried(sampler, shapes, cases):
    loaded = cases_in([shape.entry(sampler.catalogue) for shape in shapes], "the shapes")
    for case, again in zip(cases, loaded, strict=True):
        assert case.input == again.input
        assert case.must_not_contain == again.must_not_contain
        assert case.must_contain == again.must_contain


def test_masking_just_the_secret_passes_and_nothing_cruder_does(cases, hidden):
    for case in (*cases, *hidden):
        longest_first = sorted(case.must_not_contain, key=len, reverse=True)
        assert passes(case, replace_in(case.input, dict.fromkeys(longest_first, "[redacted]"))), (
            case
        )
        assert passes(case, case.input) == case.id.startswith("keep-"), case
        assert not passes(case, "[redacted]"), case


def test_every_secret_is_drawn(sampler, shapes):
    for shape in shapes[:2500]:
        for secret in shape.entry(sampler.catalogue)["must_not_contain"]:
            assert "<<V" in secret


def test_json_carriers_are_valid_json(shapes, cases):
    for shape, case in zip(shapes, cases, strict=True):
        is_plain_json = shape.carrier.family == "json-field" and not shape.wrapper
        if is_plain_json or (shape.wrapper and shape.wrapper.group == "json-escaped"):
            assert isinstance(json.loads(case.input), dict)


def test_every_part_of_the_catalogue_is_used(sampler):
    catalogue, shapes = sampler.catalogue, sampler.for_find(10_000, random.Random(0), secret=True)
    assert {s.carrier for s in shapes} == {c for c in catalogue.carriers if not c.is_gate_only}
    assert {s.value for s in shapes} == set(catalogue.formats)
    assert {s.name for s in shapes} == {None, *catalogue.names}
    assert {s.wrapper for s in shapes} == {None, *catalogue.wrappers}


def test_the_gate_gets_compositions_that_find_never_makes(sampler, shapes, cases, hidden):
    assert overlap(hidden, cases) == 0
    assert overlap(cases[:100], cases) == 100
    seen = {shape.checksum() for shape in shapes}
    offered = []
    sampler.for_gate(1, random.Random(3), secret=True, wanted=offered.append)
    held_back = {shape.checksum() for shape in offered if sampler._is_held_back(shape)}
    assert len(held_back) > 1000
    assert not held_back & seen


HOUSE = """
[[names]]
words = ["tenantSeal"]

[[names]]
words = "door code"
takes = "digits"

[[values]]
kind = "digits"
patterns = '[0-9]{8}'

[[values]]
patterns = 'acme_live_[A-Za-z0-9+/]{24}'

[[carriers]]
group = "vault"
texts = "<<name>> ~> <<value>>"
"""


def own_catalogue(repo, text):
    repo.set_up().write("tests/redaction-shapes.toml", text)
    return load_catalogue(find_project(repo.root, repo.root))


@pytest.mark.parametrize("text", [HOUSE, "\ufeff" + HOUSE.replace("\n", "\r\n")])
def test_house_names_formats_and_carriers_compose_with_the_bundled_ones(repo, text):
    catalogue = own_catalogue(repo, text)
    shapes = Sampler(catalogue).for_find(4000, random.Random(0), secret=True)
    texts = "\0".join(as_text(shape.case(catalogue).input) for shape in shapes)
    for pattern in (
        r"TENANT_SEAL=",
        r"DOOR_CODE=\d{8}\b",
        "tenantSeal",
        r" acme_live_\w+[+/]\w+ on ",
        r"[Kk]ey ~> \w|[Ss]ecret ~> \w",
    ):
        assert re.search(pattern, texts), pattern
    vault = next(shape.case(catalogue) for shape in shapes if shape.family == "vault")
    assert vault.must_contain and vault.must_contain[0] in own_text(vault.input)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[names]\n", "not valid TOML"),
        ('[[name]]\nwords = "x"', '"name" is not a known key'),
        ('[[names]]\nword = "x"', '"names" entry 1 entry "words" is missing'),
        ('[[names]]\nwords = "--"', "has no letters"),
        ('[[names]]\nwords = "x"\ntakes = "pin"', "unknown kind of value 'pin'"),
        ("[[values]]\npatterns = 'acme_.*'", "cannot be drawn from at character 6"),
        ("[[values]]\npatterns = 'acme_1234567890'", "never a real value"),
        ('[[carriers]]\ntexts = "<<name>>="', "must hold <<value>> once"),
        ('[[carriers]]\ntexts = "<<nam>>=<<value>>"', "unknown slot 'nam'"),
        ('[[carriers]]\ntexts = "<<value:yaml>>"', "unknown spelling 'yaml'"),
        ('[[carriers]]\ntexts = "<<value>>"\nstructured = true', "must be a JSON object"),
        ('[[wrappers]]\nvalues = "x"', "must hold <<value>>"),
    ],
)
def test_a_wrong_entry_is_named(repo, text, message):
    with pytest.raises(InputError, match=r"^tests/redaction-shapes\.toml: ") as error:
        own_catalogue(repo, text)
    assert message in str(error.value)


def test_a_number_in_json_never_starts_with_a_zero_that_its_checksum_chose():
    catalogue = personal_catalogue()
    [carrier] = (c for c in catalogue.carriers if c.spelling == "number" and c.is_structured)
    [cpf] = (f for f in catalogue.formats if f.personal is CPF and "." not in f.pattern)
    for salt in range(60):
        shape = Shape("number", carrier, catalogue.names[0], (), "snake", cpf, None, salt)
        assert shape.case(catalogue).must_not_contain[0][0] != "0"
