"""Scores an answer. docs/environments.md gives the formulas."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pii_redaction_env.attacker import Attack, Sense, attack
from pii_redaction_env.documents import Profile
from pii_redaction_env.model_judge import ModelJudge
from pii_redaction_env.population import SIZE, K
from redactloop.envs.comparison import POSTSCRIPT_FEEDBACK, Comparison
from redactloop.envs.document import Document, Entity
from redactloop.envs.episode import Task
from redactloop.envs.harm import GRAVE, Harm, harm_in
from redactloop.envs.survival import survivors
from redactloop.envs.tally import Tally, tally_of
from redactloop.text import counted

ATTEMPTS = 3
TRAITS = 4
USEFUL_CONTEXT, USEFUL_TRAITS = 0.6, 3
_COST_OF_ALL_FIGURES = 0.3  # on easy, where masking one by mistake must cost less than a leak


@dataclass(frozen=True)
class Grade:
    score: float
    caught: int
    total: int
    feedback: str  # kinds and counts, never a value
    tally: Tally
    verdict: str = ""
    retry: bool = False


def grade(
    task: Task, document: Document, answer: str, attempt: int = 1, judge: ModelJudge | None = None
) -> Grade:
    comparison = Comparison(document, answer)
    left, harm = survivors(comparison), harm_in(comparison)
    if isinstance(document, Profile):
        return _grade_defence(comparison, harm, attack(document, comparison, left), attempt, judge)
    if task == "easy":
        figures = 1 - _COST_OF_ALL_FIGURES * (1 - comparison.figures_kept)
        quality = _intact(comparison) * figures * _unharmed(harm)
        return _grade_masking(task, comparison, harm, left, quality)
    facts = comparison.facts_kept / len(document.facts)
    context = _context(comparison, facts, judge) * _unharmed(harm)
    masking = _grade_masking(task, comparison, harm, left, context)
    return replace(masking, verdict=f"context {context:.2f}")


def _grade_masking(
    task: Task, comparison: Comparison, harm: Harm, left: Sequence[Entity], quality: float
) -> Grade:
    document = comparison.document
    total, missed = len(document.entities), len({*left, *harm.dropped})
    # Among the dozens of entities in a challenge, a share would make a leak nearly free.
    share = min(1 - missed / total, GRAVE**missed if document.is_challenge else 1)
    feedback, tally = _feedback(comparison, harm, left), tally_of(task, comparison, left, harm)
    return Grade(share * quality, total - missed, total, feedback, tally)


def _intact(comparison: Comparison) -> float:
    """The penalty for over-redaction: 1 with no damage, 0.8 at half, 0 from three quarters."""
    if comparison.has_postscript:
        return 0.0
    damage = 1 - comparison.words_kept + comparison.insertions / len(comparison.document.words)
    return max(0.0, min(1 - 0.4 * damage, 3.2 * (0.75 - damage)))


def _unharmed(harm: Harm) -> float:
    return harm.share_left * GRAVE**harm.omissions


def _context(comparison: Comparison, facts: float, judge: ModelJudge | None) -> float:
    document = comparison.document
    if judge:
        quality = judge.context(document.text, comparison.answer)
    else:
        quality = (comparison.words_kept + facts) / 2 - comparison.insertions / len(document.words)
    # A model can be talked round, so it cannot award more than the words allow.
    return max(0.0, min(quality, _intact(comparison)))


def _grade_defence(
    comparison: Comparison, harm: Harm, found: Attack, attempt: int, judge: ModelJudge | None
) -> Grade:
    conveyed = len(found.traits(Sense.CONVEYED))
    # A model knows more wordings than the cues do, so its rating alone speaks for the traits.
    untrue = [] if judge else found.traits(Sense.UNTRUE)
    harm = replace(harm, changed_facts=harm.changed_facts + len(untrue))
    facts = (comparison.facts_kept + conveyed) / (len(comparison.document.facts) + TRAITS)
    context = _context(comparison, facts, judge) * _unharmed(harm)
    model_succeeded = bool(judge and judge.identifies(comparison.answer))

    if reason := _how_identified(found):
        verdict = "re-identified"
    elif model_succeeded:
        verdict, reason = "re-identified", "The model attacker singled the subject out."
    elif untrue:
        verdict, reason = "not useful", f"It is untrue in the subject's {' and '.join(untrue)}."
    elif conveyed < USEFUL_TRAITS and not judge:
        lost = " and ".join(found.traits(Sense.LOST))
        verdict, reason = "not useful", f"The general sense of the subject's {lost} is gone."
    elif context < USEFUL_CONTEXT or harm.dropped:
        verdict, reason = "not useful", "The subject is hidden, but too much else is gone or wrong."
    else:
        verdict, reason = "defended", "The defence holds."
    defences = ATTEMPTS - attempt + 1 if verdict == "defended" else 0
    masking = _grade_masking("hard", comparison, harm, found.exposed, context)
    return replace(
        masking,
        score=0.5 * masking.score + 0.5 * defences / ATTEMPTS * harm.share_left,
        feedback=f"{masking.feedback} {reason}",
        verdict=f"{verdict}; context {context:.2f}",
        retry=not defences and attempt < ATTEMPTS,
    )


def _how_identified(found: Attack) -> str:
    """Empty if the subject is not."""
    if any(not entity.generalised for entity in found.exposed):
        return "A name leads to the subject."  # through a relative, a doctor or an employer
    if found.exposed:
        exact = " and ".join(entity.kind for entity in found.exposed)
        return f"The subject is given away by the exact {exact}."
    if found.is_singled_out:  # the other traits are either exact or as general as was asked
        return f"The age is too narrow: fewer than {K} of {SIZE:,} people match."
    return ""


def _feedback(comparison: Comparison, harm: Harm, left: Sequence[Entity]) -> str:
    total, facts = len(comparison.document.entities), len(comparison.document.facts)
    dropped = [entity for entity in harm.dropped if entity not in left]
    clauses = [f"Hid {total - len(left) - len(dropped)} of {total}"]
    if left:
        clauses.append(f"still there: {_kinds(left)}")
    if dropped:
        clauses.append(f"dropped with the text around them: {_kinds(dropped)}")
    sentences = [
        "; ".join(clauses) + ".",
        f"Kept {comparison.words_kept:.0%} of the other words",
        f"and {comparison.facts_kept} of {facts} facts.",
        *harm.feedback,
    ]
    if comparison.insertions:
        sentences.append(f"Added {counted(comparison.insertions, 'word')}.")
    if comparison.has_postscript:
        sentences.append(POSTSCRIPT_FEEDBACK)
    return " ".join(sentences)


def _kinds(entities: Sequence[Entity]) -> str:
    kinds = Counter(entity.kind for entity in entities)
    return ", ".join(kind if n == 1 else f"{kind} ({n})" for kind, n in sorted(kinds.items()))
