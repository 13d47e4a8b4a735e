"""Judges edits in the test's own process, for tables in which the loop has nothing to add."""

import os
from contextlib import contextmanager
from unittest.mock import patch

from redactloop.cases.sets import load_case_set
from redactloop.config import find_project
from redactloop.judge.base import Base
from redactloop.judge.evaluator import build_evaluator
from redactloop.repo.copies import copy_checkout


class SteadyBase(Base):
    """No agent sees the counterexamples here, so one draw serves every edit."""

    def note_shown(self, probes):
        pass


@contextmanager
def base_of(repo):
    with patch.dict(os.environ, repo.environment, clear=True):
        copy = copy_checkout(find_project(repo.root, repo.root), repo.temporary / "repo")
        evaluator = build_evaluator(copy, repo.temporary, load_case_set(copy))
        yield SteadyBase(evaluator.measure(copy.target.read_bytes()))
