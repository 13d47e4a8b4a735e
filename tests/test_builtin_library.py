"""Every entry of the builtin agent's library, against its own true and false examples."""

import re
from dataclasses import replace

import pytest

from redactloop.agents.builtin.library import filled, library
from redactloop.agents.builtin.rules import atoms, first_letters, masked

LIBRARY = library()
NAMED = LIBRARY.named_rule([name.pattern for name in LIBRARY.names], LIBRARY.separators)
TOKEN = LIBRARY.token_rule(LIBRARY.prefixes)
RULES = [*LIBRARY.rules, TOKEN]
STAND_INS = [*LIBRARY.stand_ins, *LIBRARY.rare_stand_ins]
PARTS = [*LIBRARY.separators, *LIBRARY.values, *STAND_INS, *LIBRARY.exemptions]
PARTS += [part for rule in RULES for part in rule.stand_ins]


def title(entry):
    return entry.title


def check(rule, entry):
    assert entry.leaves, "every entry needs a false example"
    for example in (entry.example, *entry.hides):
        for seed in "abc":
            once = masked(rule, filled(example, seed), "[MASK]")
            assert filled("SECRET", seed)[-8:] not in once, once
            assert filled("CAPITALS", seed)[:8] not in once, once
            assert masked(rule, once, "[MASK]") == once
    for text in map(filled, entry.leaves):
        assert masked(rule, text, "[MASK]") == text


@pytest.mark.parametrize("rule", RULES, ids=title)
def test_a_rule_masks_its_true_examples_once_and_leaves_its_false_ones(rule):
    check(rule, rule)
    assert all(rule.keyword in example.lower() for example in (rule.example, *rule.hides))


@pytest.mark.parametrize("separator", LIBRARY.separators, ids=title)
def test_a_separator_does_so_alone_and_among_the_others(separator):
    check(replace(NAMED, separators=(separator,)), separator)
    check(NAMED, separator)


@pytest.mark.parametrize("part", STAND_INS, ids=title)
def test_a_stand_in_spares_what_would_be_masked_without_it(part):
    others = tuple(other for other in LIBRARY.stand_ins if other != part)
    with_it, without = (replace(NAMED, stand_ins=s) for s in ((*others, part), others))
    assert [masked(with_it, text, "#") for text in part.leaves] == list(part.leaves)
    assert [masked(without, text, "#") for text in part.leaves] != list(part.leaves)


@pytest.mark.parametrize("exemption", LIBRARY.exemptions, ids=title)
def test_an_exemption_matches_its_examples_and_no_secret(exemption):
    for text in exemption.leaves:
        assert re.search(exemption.expression, text), text
    for seed in map(str, range(50)):
        for lead in ("token=", '"password": "', "Bearer ", "https://", "commit ", "password:\n"):
            for value in (filled("SECRET", seed), "482913", "null7Otter", "Self.Made9"):
                start = len(lead.rstrip('=": \n')) if exemption.at == "name" else len(lead)
                assert not re.compile(exemption.expression).match(lead + value, start)


def test_every_name_and_prefix_is_matched_by_its_pattern():
    for name in LIBRARY.names:
        for word in name.words:
            assert re.search(f"(?:{name.pattern})$", f"db {word}".replace(" ", "_"))
    for prefix in LIBRARY.prefixes:
        rule = LIBRARY.token_rule([prefix])
        assert masked(rule, filled(rule.example), "#").endswith("#")


def test_every_frequency_belongs_to_a_rule():
    assert LIBRARY.frequency.keys() <= {rule.name for rule in (NAMED, *RULES)}


@pytest.mark.parametrize(
    ("names", "letters"),
    [("pass(?:word|wd)|(?:api|secret)_key|[_-]pw", "[_aps-]"), (r"token|(?:\b|_)pin", "")],
)
def test_first_letters_are_given_only_where_they_are_certain(names, letters):
    assert first_letters(names) == letters


def test_format_strings_stay_whole():
    for rule in (*RULES, *LIBRARY.separators):
        for field in ("%s", "%.8s", "%(name)s", "{}", "{name!r}", "${NAME}"):
            text = rule.example.replace("SECRET", field)
            outputs = {masked(other, text, "#") for other in (NAMED, *RULES)}
            assert all(output.count(field) == text.count(field) for output in outputs), text


def test_patterns_hold_nothing_that_go_or_javascript_lacks():
    patterns = [name.pattern for name in LIBRARY.names]
    patterns += [p for rule in RULES for p in (rule.keep, rule.gap, rule.secret, rule.followed_by)]
    patterns += [p for part in PARTS for p in (part.pattern, part.preceded_by, part.followed_by)]
    for pattern in patterns:
        for atom, _ in atoms(pattern):
            assert atom == "(?:" or not atom.startswith("("), pattern
            assert not re.search(r"^\\[1-9AZz]|.[*+?}]\+$", atom), pattern
