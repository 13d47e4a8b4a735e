"""Every entry of the builtin agent's library, against its own true and false examples."""

import random
import re
import string
from dataclasses import replace

import pytest

from redactloop.agents.builtin.library import NAMES, filled, library
from redactloop.agents.builtin.plans import Plan
from redactloop.agents.builtin.rules import atoms

ALPHANUMERIC = string.ascii_letters + string.digits
LIBRARY = library()
VALUE_RULES = [
    r for after, words in LIBRARY.words.items() for r in LIBRARY.rules_after(after, words)
]
PASSWORD = LIBRARY.assignment_rule(["password", "apikey", "token"])
RULES = [*LIBRARY.rules, LIBRARY.token_rule(LIBRARY.prefixes), PASSWORD]
EXCEPTIONS = [*LIBRARY.labels, *LIBRARY.stand_ins, *LIBRARY.rare_exceptions]
EXEMPTIONS = [whole.only(part) for whole in LIBRARY.exemptions for part in whole.parts]
PARTS = [*EXCEPTIONS, *(one.parts[0] for one in EXEMPTIONS)]
PARTS += [part for rule in RULES for part in rule.stand_ins]


def masked(rules, text, mask="[MASK]"):
    for rule in rules:
        text = rule.masked(text, mask)
    return text


def title(entry):
    return entry.title


def check(rules, entry):
    assert entry.leaves, "every entry needs a false example"
    for example in (entry.example, *entry.hides):
        for seed in "abc":
            once = masked(rules, filled(example, seed))
            assert filled("SECRET", seed)[-8:] not in once, once
            assert filled("CAPITALS", seed)[:8] not in once, once
            assert masked(rules, once) == once
    for text in map(filled, entry.leaves):
        assert masked(rules, text) == text


@pytest.mark.parametrize("rule", RULES, ids=title)
def test_a_rule_masks_its_true_examples_once_and_leaves_its_false_ones(rule):
    check([rule], rule)
    assert all(rule.keyword in example.lower() for example in (rule.example, *rule.hides))


@pytest.mark.parametrize("rule", VALUE_RULES, ids=title)
def test_a_value_rule_does_so_alone_and_among_the_others(rule):
    check([rule], rule)
    check(VALUE_RULES, replace(rule, leaves=["nothing"]))


def test_each_value_rule_fits_on_one_line_of_a_diff():
    for rule in VALUE_RULES:
        escapes = rule.pattern.count('"') * ("'" in rule.pattern)
        assert len(f'        r"{rule.pattern}",') + escapes <= 88, rule.title


@pytest.mark.parametrize("part", EXCEPTIONS, ids=title)
def test_an_exception_spares_what_would_be_masked_without_it(part):
    def others(parts):
        return tuple(other for other in parts if other != part)

    without = [
        replace(r, labels=others(r.labels), stand_ins=others(r.stand_ins)) for r in VALUE_RULES
    ]
    is_rare = part in LIBRARY.rare_exceptions
    with_it = Plan(tuple(without)).sparing(without[0], part).rules if is_rare else VALUE_RULES
    texts = list(map(filled, part.leaves))
    assert [masked(with_it, text) for text in texts] == texts
    assert [masked(without, text) for text in texts] != texts


@pytest.mark.parametrize(
    "value",
    [
        "hunter2",
        "swordfish",
        "Swordfish",
        "Summer24",
        "482913",
        "MySecret123",
        "amber kettle drums",
        "$ecret9x",
    ],
)
def test_a_weak_password_is_no_stand_in(value):
    assert masked(VALUE_RULES, f'password="{value}"') == 'password="[MASK]"'


@pytest.mark.parametrize("value", ["otter7;wave", "otter,Wave7&fig", "otter)7wave"])
@pytest.mark.parametrize("rest", ["", " next", "&page=2", ";User Id=ada", ",region:eu", "&ids[]=1"])
def test_a_bare_password_goes_with_its_delimiters_and_the_next_field_stays(value, rest):
    assert masked(VALUE_RULES, f"password={value}{rest}") == f"password=[MASK]{rest}"


@pytest.mark.parametrize("alphabet", [ALPHANUMERIC, ALPHANUMERIC + "!#$%&()*+,-./:;<=>?@[]^_{|}~"])
def test_next_to_no_generated_password_is_taken_for_a_stand_in(alphabet):
    chance = random.Random(0)
    texts = [f"password='{''.join(chance.choices(alphabet, k=14))}'" for _ in range(1000)]
    assert sum(masked(VALUE_RULES[:2], text) == text for text in texts) <= 10


@pytest.mark.parametrize(
    "key", ["ssh-password", "rsa_key_password", "user_id_token", "hash_secret"]
)
def test_a_public_label_is_all_of_a_key_and_not_its_start(key):
    assert masked(VALUE_RULES, f"{key}=hunter2") == f"{key}=[MASK]"


@pytest.mark.parametrize("exemption", EXEMPTIONS, ids=lambda one: one.parts[0].title)
def test_an_exemption_matches_its_examples_and_no_secret(exemption):
    for text in exemption.parts[0].leaves:
        assert re.search(exemption.expression, text), text
    for seed in map(str, range(50)):
        for lead in ("token=", '"password": "', "Bearer ", "https://", "password:\n"):
            for value in (filled("SECRET", seed), "48291375", "null7Otter", "Self.Made9"):
                start = len(lead.rstrip('=": \n')) if exemption.at == "name" else len(lead)
                assert not re.compile(exemption.expression).match(lead + value, start)


@pytest.mark.parametrize("exemption", LIBRARY.exemptions, ids=lambda exemption: exemption.name)
def test_a_token_that_only_starts_like_a_name_is_not_exempt(exemption):
    pattern = re.compile(exemption.expression)
    for rest in ("", "_", "-", "+"):
        assert not pattern.match(f"token=GetOtterWaveFig{rest}{filled('SECRET')}", len("token="))


def test_every_name_and_prefix_is_matched_by_its_pattern():
    for name in LIBRARY.names:
        assert re.search(f"(?:{LIBRARY.name_pattern})$", f"db_{name}")
        assert masked(LIBRARY.rules_after(NAMES, [name]), f"DB{name.upper()}=hunter2")[-1] == "]"
    for prefix in LIBRARY.prefixes:
        rule = LIBRARY.token_rule([prefix])
        assert rule.masked(filled(rule.example), "#").endswith("#")


def test_words_stand_for_themselves_in_a_pattern():
    for word in (*LIBRARY.names, *(word for words in LIBRARY.words.values() for word in words)):
        assert re.fullmatch(r"[a-z\d_ \"/:-]+", word)


def test_format_strings_stay_whole():
    for rule in (*RULES, *VALUE_RULES):
        for field in ("%s", "%.8s", "%(name)s", "{}", "{name!r}", "${NAME}"):
            text = re.sub(r"\w*SECRET", field, rule.example)
            outputs = {other.masked(text, "#") for other in (*VALUE_RULES, *RULES)}
            assert all(output.count(field) == text.count(field) for output in outputs), text


def test_patterns_hold_nothing_that_go_or_javascript_lacks():
    patterns = [rule.keep for rule in RULES]
    patterns += [p for r in (*RULES, *VALUE_RULES) for p in (r.gap, r.secret, r.followed_by)]
    patterns += [p for part in PARTS for p in (part.pattern, part.preceded_by, part.followed_by)]
    for pattern in patterns:
        for atom, _ in atoms(pattern):
            assert atom == "(?:" or not atom.startswith("("), pattern
            assert not re.search(r"^\\[1-9AZz]|.[*+?}]\+$", atom), pattern
