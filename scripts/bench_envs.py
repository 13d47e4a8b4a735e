"""Times the environments' grading, and scores the baselines, two blind policies and cut-off texts.

    scripts/uv run --extra envs python scripts/bench_envs.py [--seeds N]

The unit of time beside milliseconds is difflib's word diff of the same two texts, in the same run.
"""

import argparse
import difflib
import itertools
import re
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from guardrail_env import GuardrailEnvironment
from guardrail_env.environment import grade as grade_guardrail
from guardrail_env.kit import KIT as GUARDRAIL
from pii_redaction_env import PiiRedactionEnvironment
from pii_redaction_env.grading import grade
from pii_redaction_env.kit import KIT as PII
from redactloop.envs.document import Document
from redactloop.envs.episode import TASKS, Episodes
from redactloop.envs.play import open_session, play
from redactloop.envs.policies import function_policy

Answer = Callable[[Document], str]


def _every_third(text: str) -> str:
    return re.sub(r"(?s)(..).", r"\1*", text)


ANSWERS: dict[str, Answer] = {
    "right": Document.right_answer,
    "unchanged": lambda document: document.text,
    "disguised": lambda document: document.rewritten(lambda _, written: _every_third(written)),
    "mangled": lambda document: _every_third(document.text),
}
GRADERS: list[tuple[str, type[Episodes[Any, Any]], Callable[..., Any]]] = [
    ("pii", PiiRedactionEnvironment, grade),
    ("guardrail", GuardrailEnvironment, grade_guardrail),
]
BLIND: dict[str, Callable[..., str]] = {
    "mask words with a digit or @": partial(re.sub, r"(?<!\S)\S*[\d@]\S*", "[REDACTED]"),
    "mask capitalised words": partial(re.sub, r"\b[A-Z]\w*", "[REDACTED]"),
}


def joined(documents: Sequence[Document]) -> Document:
    """One long document with all their entities. Of hard ones, it has the first one's subject."""
    whole = documents[0]
    for part in documents[1:]:
        shift = len(whole.text) + 1
        moved = [replace(m, start=m.start + shift, end=m.end + shift) for m in part.mentions]
        whole = replace(
            whole,
            text=f"{whole.text}\n{part.text}",
            mentions=[*whole.mentions, *moved],
            facts=[*whole.facts, *((start + shift, end + shift) for start, end in part.facts)],
            ordinary_words=whole.ordinary_words | part.ordinary_words,
        )
    return whole


def milliseconds(
    work: Callable[[Document, str], object], documents: Sequence[Document], answer: Answer
) -> float:
    """The median over the documents, each by its best of three, with nothing cached."""
    times = []
    for document in documents:
        text, tries = answer(document), []
        for _ in range(3):
            fresh, start = replace(document), time.process_time()
            work(fresh, text)
            tries.append(time.process_time() - start)
        times.append(min(tries))
    return statistics.median(times) * 1000


def _word_diff(document: Document, answer: str) -> object:
    return difflib.SequenceMatcher(None, document.text.split(), answer.split()).get_opcodes()


def show_times(seeds: int) -> None:
    print("task, answer: ms for one document (in word diffs), and the factor for ten in one")
    for task in TASKS:
        for name, environment, grader in GRADERS:
            work = partial(grader, task)
            documents = [environment.document(task, seed) for seed in range(seeds)]
            long = [joined(documents[i : i + 10]) for i in range(0, seeds - 9, 10)]
            for kind, answer in ANSWERS.items():
                one, ten = (milliseconds(work, group, answer) for group in (documents, long))
                unit = milliseconds(_word_diff, documents, answer)
                print(f"{name} {task}, {kind}: {one:.2f} ({one / unit:.1f}), x{ten / one:.1f}")


def show_scores(seeds: int) -> None:
    print("\npolicy: mean score on easy, medium and hard, in the test split")
    for kit, challenge in itertools.product((PII, GUARDRAIL), (False, True)):
        for name, function in {"baseline": kit.baseline, **BLIND}.items():
            options: dict[str, object] = {"split": "test", "challenge": challenge}
            policy, means = function_policy(name, function), []
            with open_session(kit, None, "rules") as session:
                for task in TASKS:
                    episodes = (options | {"task": task, "seed": seed} for seed in range(seeds))
                    scores = (play(kit, session, policy, e, lambda _: None).score for e in episodes)
                    means.append(f"{statistics.fmean(scores):.2f}")
            print(f"{kit.package}{', challenge' * challenge}, {name}: {', '.join(means)}")


def show_cuts(seeds: int) -> None:
    print("\ncut off unredacted: mean score at the best percentage, and at each text's best word")
    for name, environment, work in GRADERS:
        for task in TASKS:
            documents = [
                environment.document(task, seed, "test" if seed % 2 else "train")
                for seed in range(seeds)
            ]
            scores = [
                [work(task, d, d.text[: word.end()]).score for word in re.finditer(r"\S+", d.text)]
                for d in documents
            ]
            means = (
                statistics.fmean(cuts[len(cuts) * percent // 100] for cuts in scores)
                for percent in range(100)
            )
            print(f"{name} {task}: {max(means):.3f}, {statistics.fmean(map(max, scores)):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seeds", type=int, default=200, help="at least 10")
    seeds = parser.parse_args().seeds
    show_times(seeds)
    show_scores(seeds)
    show_cuts(seeds)


if __name__ == "__main__":
    main()
