"""One evaluator serves many threads."""

from concurrent.futures import ThreadPoolExecutor

import sample
from harness import wait_until

from redactloop.cases.sets import load_case_set
from redactloop.config import find_project
from redactloop.judge.evaluator import build_evaluator
from redactloop.repo.copies import copy_checkout
from redactloop.sandbox.background import in_background


def evaluator_of(repo):
    project = find_project(repo.set_up().root, repo.root)
    copy = copy_checkout(project, repo.temporary / "repo")
    return build_evaluator(copy, repo.temporary, load_case_set(project))


def test_versions_are_scored_at_once_and_each_gets_its_own_answers(repo):
    evaluator = evaluator_of(repo)
    sources = [sample.WEAK, sample.FIXES_TOKEN, sample.FIXES_TWO, sample.FIXES_THREE]
    sources = [f"{source}# {n}\n".encode() for n in range(3) for source in sources]
    with ThreadPoolExecutor(4) as pool:
        metrics = [score.metric for score in pool.map(evaluator.score, sources * 2)]
    assert metrics == [8, 6, 4, 2] * 6


def test_work_that_is_no_longer_wanted_leaves_no_process(repo):
    evaluator = evaluator_of(repo)
    endless = sample.with_code("while True: pass").encode()
    with in_background(lambda: evaluator.score(endless)) as scoring:
        wait_until(repo.processes)
    assert type(scoring.exception()).__name__ == "Cancelled"
    assert repo.processes() == []
