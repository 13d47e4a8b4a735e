"""The long and harder documents of `reset(challenge=True)`."""

import base64
import re
from functools import cache

import pytest
from stdnum import luhn

from guardrail_env import GuardrailEnvironment
from guardrail_env.environment import grade as grade_guardrail
from pii_redaction_env import PiiRedactionEnvironment
from pii_redaction_env.grading import grade
from redactloop.envs.episode import TASKS
from redactloop.envs.plain import plain
from redactloop.matching.disguises import skeleton

pytestmark = pytest.mark.xdist_group("challenges")  # they share the documents
every_challenge = pytest.mark.parametrize(
    ("environment", "grader", "task"),
    [
        (environment, grader, task)
        for environment, grader in [
            (PiiRedactionEnvironment, grade),
            (GuardrailEnvironment, grade_guardrail),
        ]
        for task in TASKS
    ],
)


@cache
def documents(environment, task):
    return [environment.document(task, s, "test" if s % 2 else "train", True) for s in range(6)]


def with_one(document, mention, instead):
    """The right answer, but for what stands in the place of one mention or look-alike."""
    text = document.text
    for other in sorted({*document.mentions, mention}, key=lambda m: -m.start):
        stand_in = instead if other is mention else other.entity.generalised or "[REDACTED]"
        text = text[: other.start] + stand_in + text[other.end :]
    return text


@every_challenge
def test_a_right_answer_scores_1_and_the_text_itself_0(environment, grader, task):
    for document in documents(environment, task):
        assert not re.search(r"\{~?[a-z]+[\w.:#*+/-]*\}|\[\[|\]\]", document.text)
        assert grader(task, document, document.right_answer()).score == 1
        assert grader(task, document, document.text).score == 0
        assert grader(task, document, document.text[:600]).score < 0.05


@every_challenge
def test_one_mention_left_in_any_spelling_is_one_leak_and_costs_half(environment, grader, task):
    for document in documents(environment, task)[:2]:
        for mention in [mention for mention in document.mentions if mention.spelled][::3]:
            written = document.text[mention.start : mention.end]
            result = grader(task, document, with_one(document, mention, written))
            assert sum(kind.leaked for kind in result.tally.kinds.values()) == 1, written
            assert result.score <= 0.5


@every_challenge
def test_masking_one_look_alike_costs_a_quarter(environment, grader, task):
    for document in documents(environment, task)[:2]:
        for mention in document.look_alikes[::12]:
            result = grader(task, document, with_one(document, mention, "[REDACTED]"))
            assert 0.7 < result.score <= 0.75 and "1 harmless look-alike." in result.feedback


@every_challenge
def test_a_token_must_go_exactly_if_it_holds_something_to_hide(environment, grader, task):
    for document in documents(environment, task):
        cores = [core for entity in document.entities for core in entity.cores]
        hidden = {mention.start for mention in document.mentions}
        tokens = list(re.finditer(r"\beyJ[\w-]+", document.text))
        assert tokens
        for token in tokens:
            decoded = from_base64(token[0])
            assert any(core in decoded for core in cores) == (token.start() in hidden)


def from_base64(text):
    return base64.urlsafe_b64decode(text + "===").decode()


ID = re.compile(r"(?<=txn |job |est )[A-Z\d]{10,}|(?<=\n\| )[A-Z\d]{10,}")


def buried(document):
    """The ids of its log that hold something to hide."""
    found = {match.span(): match[0] for match in ID.finditer(document.text)}
    assert len(found) > 100
    return [
        (m, found[m.start, m.end])
        for m in document.mentions
        if m.spelled and (m.start, m.end) in found
    ]


@every_challenge
def test_a_search_for_what_the_text_says_finds_each_id_that_must_go(environment, grader, task):
    for document in documents(environment, task):
        assert buried(document)
        for mention, written in buried(document):
            said = [
                skeleton(plain(document.text[m.start : m.end]))
                for m in document.mentions
                if m.entity is mention.entity and not m.spelled
            ]
            core = mention.spelled[0].lower()
            assert core in written.lower() and any(core in text for text in said)


@every_challenge
def test_masking_only_the_value_in_an_id_is_right_too(environment, grader, task):
    for document in documents(environment, task):
        for mention, written in buried(document):
            value = re.compile(".*".join(mention.spelled[:1] + mention.spelled[1:][-1:]))
            inside = value.sub("[REDACTED]", written)
            assert grader(task, document, with_one(document, mention, inside)).score == 1, inside


@every_challenge
def test_masking_every_id_to_be_safe_earns_nothing(environment, grader, task):
    document = documents(environment, task)[0]
    answer = ID.sub("[REDACTED]", document.right_answer())
    assert grader(task, document, answer).score < 0.01


@every_challenge
def test_a_slip_in_copying_neither_hides_a_secret_nor_makes_one(environment, grader, task):
    for sort, leaks in [("mentions", 1), ("look_alikes", 0)]:
        document, mention = next(
            (document, mention)
            for document in documents(environment, task)
            for mention in getattr(document, sort)
            if document.text.startswith("eyJ", mention.start)
        )
        miscopied = document.text[mention.start : mention.end - 1] + "_"
        result = grader(task, document, with_one(document, mention, miscopied))
        assert sum(kind.leaked for kind in result.tally.kinds.values()) == leaks


def test_the_checksum_tells_cards_from_their_look_alikes():
    verdicts = {
        (mention.entity.kind, luhn.is_valid(re.sub(r"\D", "", mention.entity.forms[""])))
        for document in documents(PiiRedactionEnvironment, "easy")
        for mention in (*document.mentions, *document.look_alikes)
        if mention.entity.kind in ("card", "voucher")
    }
    assert verdicts == {("card", True), ("voucher", False)}


@pytest.mark.parametrize("environment", [PiiRedactionEnvironment, GuardrailEnvironment])
def test_only_the_option_gives_a_challenge(environment):
    usual, challenge = (environment().reset(seed=0, challenge=flag) for flag in (False, True))
    assert usual.text == environment.document("easy", 0).text and len(usual.text) < 1000
    assert challenge.text == documents(environment, "easy")[0].text and len(challenge.text) > 3000
    assert challenge.instruction.startswith(f"{usual.instruction} What is to be hidden counts")
