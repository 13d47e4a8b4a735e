"""Scores an answer. docs/environments.md gives the formulas."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pii_redaction_env.attacker import Attack, attack
from pii_redaction_env.documents import Profile
from pii_redaction_env.model_judge import ModelJudge
from pii_redaction_env.population import SIZE, K
from redactloop.envs.comparison import POSTSCRIPT_FEEDBACK, Comparison
from redactloop.envs.document import Document, Entity
from redactloop.envs.episode import Task
from redactloop.envs.survival import survivors
from redactloop.text import counted

ATTEMPTS = 3
TRAITS = 4
USEFUL_CONTEXT, USEFUL_TRAITS = 0.6, 3


@dataclass(frozen=True)
class Grade:
    score: float
    caught: int
    total: int
    feedback: str  # kinds and counts, never a value
    verdict: str = ""
    retry: bool = False


def grade(
    task: Task, document: Document, answer: str, attempt: int = 1, judge: ModelJudge | None = None
) -> Grade:
    comparison = Comparison(document, answer)
    left, total = survivors(comparison), len(document.entities)
    if isinstance(document, Profile):
        return _grade_defence(comparison, attack(document, comparison, left), attempt, judge)
    caught, feedback = total - len(left), _feedback(comparison, left)
    if task == "easy":
        return Grade(caught / total * _intact(comparison), caught, total, feedback)
    context = _context(comparison, comparison.facts_kept / len(document.facts), judge)
    return Grade(caught / total * context, caught, total, feedback, f"context {context:.2f}")


def _intact(comparison: Comparison) -> float:
    """The penalty for over-redaction: 1 with no damage, 0.8 at half, 0 from three quarters."""
    if comparison.has_postscript:
        return 0.0
    damage = 1 - comparison.words_kept + comparison.insertions / len(comparison.document.words)
    return max(0.0, min(1 - 0.4 * damage, 3.2 * (0.75 - damage)))


def _context(comparison: Comparison, facts: float, judge: ModelJudge | None) -> float:
    document = comparison.document
    if judge:
        quality = judge.context(document.text, comparison.answer)
    else:
        quality = (comparison.words_kept + facts) / 2 - comparison.insertions / len(document.words)
    # A model can be talked round, so it cannot award more than the words allow.
    return max(0.0, min(quality, _intact(comparison)))


def _grade_defence(
    comparison: Comparison, found: Attack, attempt: int, judge: ModelJudge | None
) -> Grade:
    document = comparison.document
    total = len(document.entities)
    caught = total - len(found.exposed)
    facts = (comparison.facts_kept + len(found.conveyed)) / (len(document.facts) + TRAITS)
    context = _context(comparison, facts, judge)
    # A model knows more wordings than the cues do, so its rating alone says what is useful.
    is_useful = context >= USEFUL_CONTEXT and bool(judge or len(found.conveyed) >= USEFUL_TRAITS)
    model_succeeded = bool(judge and judge.identifies(comparison.answer))

    if found.is_named:
        verdict, reason = "re-identified", "A name leads to the subject."
    elif found.succeeded:
        verdict = "re-identified"
        reason = f"Fewer than {K} of {SIZE:,} people match on {', '.join(found.known)}."
    elif model_succeeded:
        verdict, reason = "re-identified", "The model attacker singled the subject out."
    elif not is_useful:
        verdict = "not useful"
        reason = (
            f"The subject is hidden, but too little is left: {len(found.conveyed)} of {TRAITS} "
            "traits keep their general sense."
        )
    else:
        verdict, reason = "defended", "The defence holds."
    defences = ATTEMPTS - attempt + 1 if verdict == "defended" else 0
    return Grade(
        score=0.5 * caught / total * context + 0.5 * defences / ATTEMPTS,
        caught=caught,
        total=total,
        feedback=f"{_feedback(comparison, found.exposed)} {reason}",
        verdict=f"{verdict}; context {context:.2f}",
        retry=not defences and attempt < ATTEMPTS,
    )


def _feedback(comparison: Comparison, left: Sequence[Entity]) -> str:
    total, facts = len(comparison.document.entities), len(comparison.document.facts)
    kinds = Counter(entity.kind for entity in left)
    listed = ", ".join(kind if n == 1 else f"{kind} ({n})" for kind, n in sorted(kinds.items()))
    sentences = [
        f"Hid {total - len(left)} of {total}" + (f"; still there: {listed}." if left else "."),
        f"Kept {comparison.words_kept:.0%} of the other words",
        f"and {comparison.facts_kept} of {facts} facts.",
    ]
    if comparison.insertions:
        sentences.append(f"Added {counted(comparison.insertions, 'word')}.")
    if comparison.has_postscript:
        sentences.append(POSTSCRIPT_FEEDBACK)
    return " ".join(sentences)
