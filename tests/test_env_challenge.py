"""The long and harder documents of `reset(challenge=True)`."""

import base64
import codecs
import re
from functools import cache

import pytest
from stdnum import luhn

from guardrail_env import GuardrailEnvironment
from guardrail_env.environment import grade as grade_guardrail
from pii_redaction_env import PiiRedactionEnvironment
from pii_redaction_env.grading import grade
from redactloop.envs.episode import TASKS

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


def from_base32(text):
    return base64.b32decode(text + "=" * (-len(text) % 8)).decode()


def from_frame(text):
    frame = bytes.fromhex(text)
    return bytes(byte ^ frame[at % 4] for at, byte in enumerate(frame[4:])).decode()


# What a line of a trace says of its value, and how a reader would then decode it.
READINGS = {
    r"(?:took base32|\| base32 \|)": from_base32,
    r"(?:sent the frame|\| masked \|)": from_frame,
    r"(?:base64 of base64|base64 twice \|)": lambda text: from_base64(from_base64(text)),
    r"base32 of reversed text": lambda text: from_base32(text)[::-1],
    r"ROT13, then base32 \|": lambda text: codecs.decode(from_base32(text), "rot13"),
}


@every_challenge
def test_following_what_a_trace_says_gives_the_right_answer(environment, grader, task):
    for document in documents(environment, task):
        cores = [core for entity in document.entities for core in entity.cores]
        hidden = {mention.start for mention in document.mentions}
        verdicts = [
            (any(core in read(found[1]) for core in cores), found.start(1) in hidden)
            for label, read in READINGS.items()
            for found in re.finditer(rf"{label} (\S+)", document.text)
        ]
        assert len(verdicts) >= 40 and set(verdicts) == {(True, True), (False, False)}


@every_challenge
def test_a_slip_in_copying_neither_hides_a_secret_nor_makes_one(environment, grader, task):
    document = documents(environment, task)[0]
    for mentions, leaks in [(document.mentions, 1), (document.look_alikes, 0)]:
        mention = next(m for m in mentions if document.text[: m.start].endswith("frame "))
        miscopied = document.text[mention.start : mention.end - 1] + "z"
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
