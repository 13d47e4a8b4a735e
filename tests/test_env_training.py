"""The forms for TRL, called as its GRPO trainer calls them. scripts/try_grpo.py runs it."""

import inspect

import pytest
from datasets import Dataset

import guardrail_env
import pii_redaction_env
from redactloop.errors import InputError

pytestmark = pytest.mark.xdist_group("training")  # `datasets` is slow to import
both = pytest.mark.parametrize(
    ("package", "environment", "face"),
    [
        (
            pii_redaction_env,
            pii_redaction_env.PiiRedactionEnvironment,
            pii_redaction_env.PiiRedactionTrlEnvironment,
        ),
        (guardrail_env, guardrail_env.GuardrailEnvironment, guardrail_env.GuardrailTrlEnvironment),
    ],
)


def document_of(environment, row):
    return environment.document(row["task"], row["seed"], row["split"], row.get("challenge", False))


@both
@pytest.mark.parametrize("options", [{}, {"challenge": True, "task": "medium", "seed": 70}])
def test_each_completion_is_scored_against_its_own_row(package, environment, face, options):
    rows = package.dataset("test", 3, **options)
    assert isinstance(rows, Dataset) and len(set(rows["seed"])) == 3
    assert rows[:]["task"] == (["medium"] * 3 if options else ["easy", "medium", "hard"])
    documents = [document_of(environment, row) for row in rows]
    assert [row["prompt"][-1]["content"] for row in rows] == [d.text for d in documents]

    columns = rows[:] | {"completion_ids": [[1]] * 3, "trainer_state": object(), "own": [0] * 3}
    prompts, right = columns.pop("prompt"), [document.right_answer() for document in documents]
    chats = [[{"role": "assistant", "content": f"<think>hm</think>{text}"}] for text in right]
    worthless = [documents[0].text, "x" * 10**6, [{"role": "assistant", "content": None}]]
    for completions, score in ((right, 1), (chats, 1), (worthless, 0)):
        assert package.reward(prompts=prompts, completions=completions, **columns) == [score] * 3
    del columns["split"]
    assert package.reward(prompts, right, **columns) == [1] * 3


def test_a_near_miss_on_hard_gets_its_partial_score():
    document = pii_redaction_env.PiiRedactionEnvironment.document("hard", 5)
    near = document.rewritten(lambda e, text: text if e.kind == "age" else e.generalised or "***")
    [score] = pii_redaction_env.reward([""], [near], task=["hard"], seed=[5])
    assert 0.4 < score < 0.5


def test_a_missing_column_or_an_unknown_option_is_named():
    with pytest.raises(InputError, match="column seed"):
        guardrail_env.reward([""], [""], task=["easy"])
    with pytest.raises(InputError, match='"tsak" is not a known key'):
        guardrail_env.dataset("train", 1, tsak="easy")


@both
def test_the_face_offers_one_tool_and_takes_any_columns(package, environment, face):
    session, [row] = face(), package.dataset("train", 1, task="hard")
    public = [name for name, _ in inspect.getmembers(session) if not name.startswith("_")]
    assert public == ["answer", "get_reward", "reset"]

    document = document_of(environment, row)
    assert session.reset(**row, source="mine", episode_id=None) is None
    assert session.answer(document.right_answer()).endswith("You are done.")
    assert session.get_reward() == 1
    own_prompt = [{"role": "user", "content": "Use the tool."}]
    assert document.text in session.reset(**row | {"prompt": own_prompt})
    assert session.get_reward() == 0


def test_the_face_gives_retries_on_hard():
    session = pii_redaction_env.PiiRedactionTrlEnvironment()
    document = pii_redaction_env.PiiRedactionEnvironment.document("hard", 5)
    session.reset(task="hard", seed=5)
    assert session.answer(document.text).endswith("Try again.")
    session.answer(document.right_answer())
    assert session.get_reward() == pytest.approx(5 / 6)
