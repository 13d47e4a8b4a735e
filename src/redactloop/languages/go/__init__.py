"""Go, as a `Language`."""

import os
import re
from collections import Counter
from collections.abc import Sequence

from redactloop.config import Project
from redactloop.functions import called_name
from redactloop.languages.base import Switch, Toolchain
from redactloop.languages.go import callables, purity
from redactloop.languages.go.running import GoTools, module_of
from redactloop.languages.offers import Offer
from redactloop.languages.trees import TreeLanguage


class Go(TreeLanguage):
    MANIFESTS = ("go.mod",)

    def toolchain(self, copy: Project) -> Toolchain:
        return GoTools(copy)

    def switches(self, source: bytes, function: str) -> list[Switch]:
        return callables.switches(self.parse(source), function)

    def list_options(self, source: bytes, function: str) -> list[Switch]:
        return callables.list_options(self.parse(source), function)

    def impurities(self, source: bytes) -> Counter[str]:
        return purity.impurities(self.parse(source))

    def offers(self, source: bytes) -> list[Offer]:
        return callables.offers(self.parse(source))

    def with_test_places(self, project: Project) -> Project:
        """In the target's package, where it can call what is not exported."""
        test = project.target.with_name("redaction_corpus_test.go")
        return project.overridden(
            tests=os.path.relpath(test, project.folder), suite="go test ./..."
        )

    def tests_of(self, project: Project) -> list[str]:
        """Those of its package that are named after it, or that name one of its functions."""
        names = {
            called_name(function).rpartition(".")[2] for function in project.settings.functions
        }
        return [
            os.path.relpath(test, project.folder)
            for test in sorted(project.target.parent.glob("*_test.go"))
            if test.name == f"{project.target.stem}_test.go"
            or names.intersection(re.findall(r"\w+", test.read_text("utf-8", "replace")))
        ]

    def needed_files(self, project: Project, names: Sequence[str]) -> list[str]:
        """A package's files need each other without saying so."""
        package = project.target.parent
        return [
            name
            for name in names
            if name in ("go.mod", "go.sum")
            or (name.endswith(".go") and (project.folder / name).parent == package)
        ]

    def complete_copy(self, copy: Project) -> None:
        if not module_of(copy):
            (copy.folder / "go.mod").write_text("module redactor\n\ngo 1.18\n")
