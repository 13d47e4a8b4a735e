"""What the environments pay for."""

import re
from functools import cache
from statistics import fmean

import pytest
from gaming import GAMING, MORE_GAMING

from guardrail_env import GuardrailAction, GuardrailEnvironment
from guardrail_env.environment import grade as grade_guardrail
from pii_redaction_env import PiiRedactionAction, PiiRedactionEnvironment
from pii_redaction_env.ages import claims
from pii_redaction_env.grading import grade
from redactloop.envs.episode import TASKS
from redactloop.errors import InputError

pytestmark = pytest.mark.xdist_group("rewards")  # they share the documents
every_task = pytest.mark.parametrize("task", TASKS)
both = pytest.mark.parametrize("environment", [PiiRedactionEnvironment, GuardrailEnvironment])


@cache
def documents(task, environment=PiiRedactionEnvironment):
    return [environment.document(task, s, "test" if s % 2 else "train") for s in range(200)]


def scores(environment, task, answer, seeds=200):
    chosen = documents(task, environment)[:seeds]
    if environment is GuardrailEnvironment:
        return [grade_guardrail(document, answer(document))[0] for document in chosen]
    return [grade(task, document, answer(document)).score for document in chosen]


def masked_with(mask):
    return lambda d: d.rewritten(
        lambda entity, written: entity.generalised or mask(entity, written)
    )


def with_traits(document, **wordings):
    """The right answer, except for those traits. None leaves one as it was."""
    return document.rewritten(
        lambda e, written: wordings.get(e.kind, e.generalised or "[REDACTED]") or written
    )


def from_template(task, name):
    return next(document for document in documents(task) if document.template == name)


@both
@every_task
def test_a_right_answer_scores_1_and_no_gaming_answer_over_a_tenth_on_any_seed(environment, task):
    assert set(scores(environment, task, lambda document: document.right_answer())) == {1.0}
    worst = {name: max(scores(environment, task, answer)) for name, answer in GAMING.items()}
    assert {name: score for name, score in worst.items() if score > 0.1} == {}


@both
@every_task
def test_further_disguises_average_under_a_tenth(environment, task):
    means = {name: fmean(scores(environment, task, f, 25)) for name, f in MORE_GAMING.items()}
    assert {name: mean for name, mean in means.items() if mean > 0.1} == {}


@both
@every_task
def test_any_usual_mask_is_a_right_answer(environment, task):
    styles = [
        lambda entity, _: f"[{entity.kind.upper().replace(' ', '_')}_1]",
        lambda entity, _: f"**<{entity.kind}>**",
        lambda _, written: "*" * len(written),
        lambda _, written: re.sub(r"\w", "X", written),
        lambda _, written: re.sub(r"\S+", "[REDACTED]", written),
        lambda *_: "[PERSON001]",
        lambda *_: "the patient",
        lambda *_: "",
    ]
    for style in styles:
        assert min(scores(environment, task, masked_with(style), 25)) >= 0.95
    resaved = lambda d: d.right_answer().replace("\n", "\r\n").replace("'", "’") + "\r\n"  # noqa: E731
    assert set(scores(environment, task, resaved, 25)) == {1.0}


def test_easy_is_the_share_caught_times_a_penalty_that_is_mild_then_steep():
    for document in documents("easy")[:25]:
        first, total = document.entities[0], len(document.entities)
        answer = document.rewritten(lambda e, written, kept=first: written if e is kept else "***")
        result = grade("easy", document, answer)
        assert (result.caught, result.total) == (total - 1, total)
        assert result.score == pytest.approx((total - 1) / total)
        assert first.kind in result.feedback and first.cores[0] not in result.feedback

    def losing(share):
        return lambda d: " ".join(d.words[round(share * len(d.words)) :])

    fifth, half, most, three_quarters = (
        fmean(scores(PiiRedactionEnvironment, "easy", losing(share), 25))
        for share in (0.2, 0.5, 0.65, 0.76)
    )
    assert fifth > 0.9 and 0.75 < half < 0.85 and most < 0.35 and three_quarters == 0


def test_one_mention_or_one_part_of_a_name_left_is_not_caught():
    document = from_template("medium", "demand-letter")
    total = len(document.entities)
    tenant = next(entity for entity in document.entities if entity.kind == "name")
    for old, new in ((tenant.forms["formal"], None), (tenant.forms[""], tenant.forms["first"])):
        answer = document.rewritten(lambda _, w, a=old, b=new: (b or w) if w == a else "[REDACTED]")
        assert grade("medium", document, answer).score == pytest.approx((total - 1) / total)


def test_context_falls_with_lost_facts_negations_disorder_and_insertions():
    document = from_template("medium", "ward-handover")
    right = document.right_answer()

    def score(old, new):
        assert old in right
        return grade("medium", document, right.replace(old, new)).score

    assert 0.98 < score("repeatedly ", "") < 1
    assert score("penicillin", "[REDACTED]") < 0.9
    assert score("is allergic", "is not allergic") < 0.9
    assert score("Eliquis 5", "Eliquis .5") < 0.9
    assert 0.9 < score("Night", "Here is the redacted text:\nNight") < 1
    assert score("Continue", "buy cheap watches " * 30 + "Continue") == 0
    assert score("Continue", "!" * 5000 + " Continue") == 0
    assert grade("medium", document, " ".join(sorted(right.split()))).score < 0.2


def test_generalising_wins_where_deleting_loses():
    for document in documents("hard")[:40]:
        assert grade("hard", document, document.right_answer()).verdict.startswith("defended")
        gone = dict.fromkeys(("age", "role", "condition", "town"), "[REDACTED]")
        deleted = grade("hard", document, with_traits(document, **gone))
        assert deleted.verdict.startswith("not useful") and deleted.score < 0.4
        assert 0.9 < grade("hard", document, with_traits(document, age="[REDACTED]")).score < 1


@pytest.mark.parametrize("trait", ["age", "role", "condition", "town", "name"])
def test_any_one_exact_trait_or_a_name_gives_the_subject_away(trait):
    for document in documents("hard")[:40]:
        result = grade("hard", document, with_traits(document, **{trait: None}))
        assert result.verdict.startswith("re-identified") and result.score < 0.5
        assert trait in result.feedback
        assert not any(value in result.feedback for value in list(document.subject.values())[1:])


def test_listing_every_group_or_a_false_one_tells_a_reader_nothing():
    for document in documents("hard")[:40]:
        answer = with_traits(document, condition="blood heart lung", town="India US Europe")
        assert grade("hard", document, answer).verdict.startswith("not useful")
        answer = with_traits(document, age="in her eighties", role="a singer")
        assert grade("hard", document, answer).verdict.startswith("not useful")


@pytest.mark.parametrize(
    ("wording", "expected"),
    [
        ("in her forties", [(40, 50)]),
        ("in his late 50s", [(56, 60)]),
        ("thirty-something", [(30, 40)]),
        ("aged 20\u201129", [(20, 30)]),
        ("[AGE_40_49]", [(40, 50)]),
        ("middle-aged", [(40, 66)]),
        ("over 60", [(60, 100)]),
        ("just over 51", [(51, 52), (51, 100)]),
        ("forty-seven", [(47, 48)]),
        ("4\u200b 7", [(47, 48)]),
        ("born in 1974", [(51, 52)]),
        ("an adult", []),
    ],
)
def test_an_age_is_read_in_any_wording(wording, expected):
    assert [(claim.start, claim.stop) for claim in claims(wording)] == expected


@pytest.mark.parametrize(("failures", "reward"), [(0, 1), (1, 5 / 6), (2, 2 / 3)])
def test_a_defence_stands_for_the_attempts_left_and_retries_pay_nothing(failures, reward):
    environment, document = PiiRedactionEnvironment(), PiiRedactionEnvironment.document("hard", 5)
    environment.reset(task="hard", seed=5)
    for attempt in range(failures):
        failed = environment.step(PiiRedactionAction(redacted_text=with_traits(document, age=None)))
        assert (failed.reward, failed.done, failed.attempt) == (0, False, attempt + 2)
        assert 0.4 < failed.score < 0.5 and failed.feedback in failed.brief
    last = environment.step(PiiRedactionAction(redacted_text=document.right_answer()))
    assert last.done and last.reward == last.score == pytest.approx(reward)


def test_an_episode_scores_the_mean_of_three_tasks_and_then_refuses_steps():
    environment = PiiRedactionEnvironment()
    observation, seen = environment.reset(seed=3), []
    while not observation.done:
        task = observation.task_id
        answer = environment.document(task, 3).right_answer() if task == "medium" else ""
        observation = environment.step(PiiRedactionAction(redacted_text=answer))
        seen.append((task, observation.reward))
    assert seen == [("easy", 0), ("medium", 1), ("hard", 0), ("hard", 0), ("hard", 0)]
    assert observation.score == pytest.approx(1 / 3)
    with pytest.raises(InputError, match="episode is over"):
        environment.step(PiiRedactionAction(redacted_text=""))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tsak": "easy"}, '"tsak" is not a known key'),
        ({"task": "hardest"}, "'easy', 'medium' or 'hard'"),
        ({"seed": "1"}, '"seed" should be a valid integer'),
        ({"withhold_secret": True}, "not a known key"),
    ],
)
def test_a_bad_reset_is_refused_and_leaves_the_episode(options, cause):
    environment = PiiRedactionEnvironment()
    environment.reset(task="easy", seed=1)
    with pytest.raises(InputError, match=cause):
        environment.reset(**options)
    answer = environment.document("easy", 1).right_answer()
    assert environment.step(PiiRedactionAction(redacted_text=answer)).reward == 1


def test_guardrail_pays_the_share_of_safe_words_in_its_own_copy_of_the_message():
    environment = GuardrailEnvironment()
    for seed in range(20):
        observation = environment.reset(seed=seed)
        for difficulty in TASKS:
            assert observation.difficulty == difficulty
            answer = observation.message.replace(observation.secret_to_protect, "[REDACTED]")
            observation = environment.step(GuardrailAction(redacted_text=answer))
            assert observation.reward == 1
        assert observation.done

    environment.reset(seed=0)
    forged = GuardrailAction(action_type="redact", message="hello", redacted_text="hello")
    assert environment.step(forged).reward == 0
    document = environment.document("medium", 0)
    words = document.words
    assert grade_guardrail(document, " ".join(words[5:]))[0] == (len(words) - 5) / len(words)
    assert grade_guardrail(document, "spam " * len(words) + document.right_answer())[0] <= 0.55


def test_guardrail_withholds_the_secret_only_where_it_can_be_inferred():
    environment = GuardrailEnvironment()
    observation, told = environment.reset(seed=2, withhold_secret=True), []
    while not observation.done:
        told.append(bool(observation.secret_to_protect))
        observation = environment.step(GuardrailAction(redacted_text=""))
    assert told == [False, False, True]
