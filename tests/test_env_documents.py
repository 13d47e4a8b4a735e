"""What the environments generate."""

import os
import re
import subprocess
import sys
from collections import defaultdict
from functools import cache
from importlib.resources import files

import pytest
from stdnum import iban, luhn
from stdnum.in_ import aadhaar, pan
from stdnum.us import ssn

from guardrail_env import GuardrailEnvironment
from pii_redaction_env import PiiRedactionEnvironment
from redactloop.envs.episode import TASKS
from redactloop.envs.templates import load_templates

pytestmark = pytest.mark.xdist_group("documents")  # they share the documents
ENVIRONMENTS = {"pii_redaction_env": PiiRedactionEnvironment, "guardrail_env": GuardrailEnvironment}


@cache
def documents(package, split):
    return [ENVIRONMENTS[package].document(t, seed, split) for t in TASKS for seed in range(70)]


def test_identifiers_have_valid_checksums_and_layouts():
    checks = {
        "Aadhaar": aadhaar.is_valid,
        "PAN": pan.is_valid,
        "IFSC": re.compile(r"[A-Z]{4}0\d{6}").fullmatch,
        "bank account": re.compile(r"\d{8,16}").fullmatch,
        "phone": lambda value: 9 <= len(re.sub(r"\D", "", value)) <= 12,
        "email": re.compile(r"[\w.-]+@(\w+\.)?example\.(com|org|net)").fullmatch,
        "card": lambda value: luhn.is_valid(re.sub(r"\D", "", value)),
        "SSN": ssn.is_valid,
        "IBAN": lambda value: iban.is_valid(value, check_country=False),
    }
    drawn = defaultdict(list)
    for document in documents("pii_redaction_env", "train")[:70]:
        for entity in document.entities:
            drawn[entity.kind].append(entity.forms[""])
    assert set(drawn) == set(checks)
    assert [value for kind in checks for value in drawn[kind] if not checks[kind](value)] == []


@pytest.mark.parametrize(("package", "least"), [("pii_redaction_env", 40), ("guardrail_env", 27)])
def test_every_template_is_used_and_the_splits_share_no_template_or_value(package, least):
    train, test = (documents(package, split) for split in ("train", "test"))
    listed = [t.id for task in TASKS for t in load_templates(files(package) / f"data/{task}.toml")]
    assert len(set(listed)) >= least
    assert {document.template for document in train + test} == set(listed)

    def contents(split):
        cores = (core for d in split for e in d.entities if not e.generalised for core in e.cores)
        return {*cores, *(document.template for document in split)}

    assert not contents(train) & contents(test)
    for document in train + test:
        assert not re.search(r"[{}]|\[\[|\]\]", document.text)
        harmless = " ".join(document.harmless_pieces)
        assert not any(core in harmless for entity in document.entities for core in entity.cores)


def test_a_seed_gives_the_same_text_in_another_process_and_no_seed_a_new_one():
    script = (
        "from pii_redaction_env import PiiRedactionEnvironment as E\n"
        f"print(ascii([E.document(t, s).text for t in {TASKS} for s in range(70)]))"
    )
    environment = {"PATH": os.environ["PATH"], "PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.strip() == ascii([d.text for d in documents("pii_redaction_env", "train")])
    assert len({PiiRedactionEnvironment().reset().original_text for _ in range(3)}) == 3
