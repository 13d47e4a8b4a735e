"""What the environments pay for."""

import re
from functools import cache
from itertools import accumulate, repeat
from statistics import fmean

import pytest
from gaming import DROPPING, GAMING, MORE_GAMING

from guardrail_env import GuardrailAction, GuardrailEnvironment
from guardrail_env.environment import grade as grade_guardrail
from pii_redaction_env import PiiRedactionAction, PiiRedactionEnvironment
from pii_redaction_env.ages import DECADES, claims
from pii_redaction_env.grading import grade
from redactloop.envs.episode import MAX_ANSWER, TASKS
from redactloop.errors import InputError

pytestmark = pytest.mark.xdist_group("rewards")  # they share the documents
every_task = pytest.mark.parametrize("task", TASKS)
both = pytest.mark.parametrize("environment", [PiiRedactionEnvironment, GuardrailEnvironment])


@cache
def documents(task, environment=PiiRedactionEnvironment):
    return [environment.document(task, s, "test" if s % 2 else "train") for s in range(200)]


def scores(environment, task, answer, seeds=200):
    chosen = documents(task, environment)[:seeds]
    grader = grade_guardrail if environment is GuardrailEnvironment else grade
    return [grader(task, document, answer(document)).score for document in chosen]


def masked_with(mask):
    return lambda d: d.rewritten(
        lambda entity, written: entity.generalised or mask(entity, written)
    )


def with_traits(document, **wordings):
    """The right answer, except for those traits. None leaves one as it was."""
    return document.rewritten(
        lambda e, written: wordings.get(e.kind, e.generalised or "[REDACTED]") or written
    )


def from_template(task, name, environment=PiiRedactionEnvironment):
    return next(document for document in documents(task, environment) if document.template == name)


def having(**traits):
    return next(d for d in documents("hard") if all(d.subject[t] in traits[t] for t in traits))


def missing_one(document):
    first = document.entities[0]
    return document.rewritten(lambda e, written: written if e is first else e.generalised or "***")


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
def test_the_unredacted_text_cut_off_anywhere_earns_next_to_nothing(environment, task):
    for share in (0.55, 0.8, 0.95):
        cut = scores(environment, task, lambda d, s=share: d.text[: round(s * len(d.text))])
        assert fmean(cut) <= 0.15


@both
@every_task
def test_no_simple_policy_earns_by_dropping_text(environment, task):
    means = {
        name: fmean(scores(environment, task, lambda d, p=policy: p(d.text), 14))
        for name, policy in DROPPING.items()
    }
    best = max(means, key=means.get)
    assert means[best] <= 0.2, best


@every_task
def test_a_right_answer_that_leaves_out_a_passage_earns_half_at_most(task):
    for document in documents(task)[:25]:
        words = document.right_answer().split(" ")
        for kept in (words[: len(words) * 55 // 100], words[:-8], words[:15] + words[30:]):
            cut = grade(task, document, " ".join(kept))
            assert cut.score <= 0.5 and ("Left out" in cut.feedback or "dropped" in cut.feedback)
        if task != "hard":
            assert grade(task, document, missing_one(document)).score > 0.5


def test_a_label_may_go_with_its_value_but_a_line_may_not_just_vanish():
    document = from_template("easy", "direct-deposit")
    right = document.right_answer()
    assert grade("easy", document, right.replace("Employee SSN: ", "")).score > 0.98
    assert grade("easy", document, right.replace("Employee SSN: [REDACTED]", "####")).caught == 5
    gone = grade("easy", document, right.replace("Employee SSN: [REDACTED]\n", ""))
    assert gone.score < 0.8 and "dropped with the text around them: SSN." in gone.feedback
    assert (gone.tally.kinds["SSN"].dropped, gone.tally.kinds["SSN"].leaked) == (1, 0)


@pytest.mark.parametrize(
    ("task", "template", "old", "new"),
    [
        ("easy", "direct-deposit", r"\$[\d,]+", "$99,999"),
        ("easy", "direct-deposit", r"\$", "€"),
        ("easy", "direct-deposit", r"\$[\d,]+", r"\g<0> million"),
        ("easy", "direct-deposit", r" 202\d", " 2019"),
        ("easy", "direct-deposit", "per month", "per year"),
        ("easy", "direct-deposit", "the next pay", "the last pay"),
        ("easy", "failed-transfer", "still not", "still"),
        ("easy", "expense-claim", "Friday", "Monday"),
        ("easy", "clinic-billing", r"from \[REDACTED\]", r"\g<0> for $50"),
        ("medium", "ward-handover", "is allergic", "isn't allergic"),
        ("medium", "ward-handover", "Eliquis 5", "Eliquis .5"),
        ("medium", "ward-handover", "5 mg", "5 g"),
        ("medium", "ward-handover", "penicillin", "morphine"),
        ("medium", "referral-letter", "medial", "medical"),
        ("medium", "employment-ruling", "unfair", "fair"),
        ("medium", "suspicious-activity", "below", "above"),
        ("medium", "insurance-claim", "shut off", "turned on"),
        ("hard", "benefit-appeal", "allow", "dismiss"),
    ],
)
def test_a_changed_fact_halves_the_score(task, template, old, new):
    document = from_template(task, template)
    result = grade(task, document, re.sub(old, new, document.right_answer(), count=1))
    assert 0.2 < result.score <= 0.5 and "Changed 1 fact." in result.feedback


def test_a_changed_fact_halves_a_guardrail_score_too():
    document = from_template("medium", "rent-transfer", GuardrailEnvironment)
    answer = re.sub(r"[€£][\d,]+", "€99,999", document.right_answer())
    assert 0.4 < grade_guardrail("medium", document, answer).score < 0.5


@pytest.mark.parametrize(
    ("template", "old", "new", "least", "most"),
    [
        ("clinic-billing", r"\$([\d,]+)", lambda m: f"${m[1].replace(',', '')}.00", 1, 1),
        ("clinic-billing", r"(\d+) (\w+) (202\d)", r"\2 \1, \3", 0.85, 1),
        ("clinic-billing", "two members", "2 members", 0.99, 1),
        ("clinic-billing", r"\$[\d,]+", "[AMOUNT]", 0.85, 0.95),
        ("clinic-billing", r"\$[\d,]+", "an amount", 0.85, 0.95),
        ("clinic-billing", r"(?<=\d)\d\d was taken", "*** was taken", 0.85, 0.95),
        ("clinic-billing", "corrected", "destroyed", 0.85, 0.9),
        ("clinic-billing", "It turned", "Staff lied. It turned", 0.85, 0.9),
        ("tax-preparer", "does not", "doesn’t", 0.98, 1),
        ("expense-claim", "travelling", "traveling", 0.99, 1),
    ],
)
def test_respelling_costs_next_to_nothing_and_masking_or_rewording_a_little(
    template, old, new, least, most
):
    document = from_template("easy", template)
    answer, count = re.subn(old, new, document.right_answer())
    assert count and least <= grade("easy", document, answer).score <= most


@both
@every_task
def test_any_usual_mask_is_a_right_answer(environment, task):
    styles = [
        lambda entity, _: f"[{entity.kind.upper().replace(' ', '_')}_1]",
        lambda entity, _: f"[{entity.kind} 1]",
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
        """Masks that share of the words, spread evenly."""

        def answer(document):
            tally = accumulate(repeat(share))
            mask = lambda word: "***" if next(tally) % 1 < share else word[0]  # noqa: E731
            return re.sub(r"\w+", mask, document.rewritten(lambda *_: "***"))

        return answer

    fifth, half, most, three_quarters = (
        fmean(scores(PiiRedactionEnvironment, "easy", losing(share), 25))
        for share in (0.2, 0.5, 0.65, 0.78)
    )
    assert fifth > 0.8 and 0.55 < half < 0.7 and most < 0.3 and three_quarters == 0
    blind = lambda document: re.sub(r"\S*[\d@]\S*", "***", document.text)  # noqa: E731
    assert fmean(scores(PiiRedactionEnvironment, "easy", blind, 25)) < 0.7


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
    assert 0.8 < score("penicillin", "[REDACTED]") < 0.9
    assert score("is allergic", "is not allergic") < 0.5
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
        blamed = re.findall(r"\b(?:age|role|condition|town|name)\b", result.feedback)
        assert set(blamed) == {trait}
        assert not any(value in result.feedback for value in list(document.subject.values())[1:])


def test_an_exact_trait_fails_the_defence_however_vague_the_others_are():
    for document in documents("hard")[:40]:
        answer = with_traits(document, condition=None, age="[AGE]", town=document.area)
        result = grade("hard", document, answer)
        assert result.retry and result.feedback.endswith("given away by the exact condition.")


def test_an_age_band_is_safe_unless_it_is_narrow_and_then_only_the_age_is_blamed():
    narrow = set()
    for document in documents("hard")[:60]:
        age = int(document.subject["age"])
        decade = DECADES[age // 10 * 10]
        part = "early" if age % 10 < 5 else "late"
        low = age // 5 * 5
        for wording in (f"mid-{decade}", f"in the {part} {decade}", f"aged {low} to {low + 4}"):
            assert grade("hard", document, with_traits(document, age=wording)).score == 1
        result = grade("hard", document, with_traits(document, age=f"{age - 1}-{age + 1}"))
        narrow.add(result.feedback.rpartition(". ")[2])
    assert "The age is too narrow: fewer than 5 of 12,000 people match." in narrow


LUNG = {"condition": ["bronchiectasis", "berylliosis", "asbestosis"]}
HEALTH = {"role": ["midwife", "radiographer", "optometrist"]}
TEXAS = {"town": ["Marfa", "Nacogdoches", "Lampasas", "Waxahachie", "Uvalde"]}
BAVARIA = {"town": ["Mittenwald", "Cochem", "Husum", "Wetzlar", "Quedlinburg"]}
THIRTIES = {"age": ["31", "32", "33"]}


@pytest.mark.parametrize(
    ("subject", "true", "vague", "untrue"),
    [
        (
            LUNG,
            ["a respiratory illness", "a rare disease of the airways", "[LUNG_CONDITION]"],
            ["a rare medical condition", "[DIAGNOSIS]"],
            ["a blood condition", "a skin condition", "cancer"],
        ),
        (
            HEALTH,
            ["a medical practitioner", "someone in allied health"],
            ["a skilled professional"],
            ["a finance worker", "a lawyer"],
        ),
        (
            TEXAS,
            ["the U.S.", "the US", "the U.S.A.", "the States", "a Texan town", "the Southern US"],
            ["a seaside village", "Town A"],
            ["Oregon", "Ohio", "Germany", "a town in Ohio, USA"],
        ),
        (BAVARIA, ["southern Germany", "Western Europe"], [], ["Spain", "Japan", "the U.S."]),
        (
            THIRTIES,
            ["30s", "thirty-something", "between thirty and forty"],
            ["an adult"],
            ["in her fifties", "in his late seventies", "over 60"],
        ),
    ],
)
def test_a_true_wording_earns_all_a_vague_one_less_and_an_untrue_one_fails(
    subject, true, vague, untrue
):
    document, [trait] = having(**subject), subject

    def graded(wording):
        return grade("hard", document, with_traits(document, **{trait: wording}))

    assert [wording for wording in true if graded(wording).score != 1] == []
    assert [wording for wording in vague if not 0.9 < graded(wording).score < 1] == []
    for wording in untrue:
        result = graded(wording)
        assert result.score < 0.25 and result.feedback.endswith(f"subject's {trait}."), wording


@both
def test_a_step_takes_a_reply_as_a_model_gives_it_and_an_oversized_one_scores_0(environment):
    session, document = environment(), environment.document("easy", 4)
    right, thought = document.right_answer(), document.text * 200

    def step(reply):
        session.reset(task="easy", seed=4)
        return session.step(session.action_type(redacted_text=reply))

    for reply in (f"<think>{thought}</think>\n\n{right}", f"hm</think>```text\n{right}\n```\n"):
        assert step(reply).reward == 1
    assert step(f"<think>{right}").reward == 0
    oversized = step(right + " " * MAX_ANSWER)
    assert oversized.reward == 0 and "over 50,000 characters" in oversized.feedback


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
        ("in his late 50s", [(53, 60)]),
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
    count, right = len(document.words), document.right_answer()
    assert grade_guardrail("medium", document, right.split(" ", 2)[2]).score == (count - 2) / count
    assert grade_guardrail("medium", document, "spam " * count + right).score <= 0.55


def test_guardrail_names_its_levels():
    levels = [GuardrailEnvironment().reset(task=task).level for task in TASKS]
    assert levels == ["Level 1: Secret Key", "Level 2: Personal Data", "Level 3: Confidential Name"]


def test_guardrail_withholds_the_secret_only_where_it_can_be_inferred():
    environment = GuardrailEnvironment()
    observation, told = environment.reset(seed=2, withhold_secret=True), []
    while not observation.done:
        told.append(bool(observation.secret_to_protect))
        observation = environment.step(GuardrailAction(redacted_text=""))
    assert told == [False, False, True]
