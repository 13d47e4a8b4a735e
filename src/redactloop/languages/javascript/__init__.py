"""JavaScript and TypeScript, as a `Language`."""

from collections import Counter

from ast_grep_py import SgNode

from redactloop.config import Project
from redactloop.languages.base import Switch, Toolchain
from redactloop.languages.javascript import callables, layout, packages, purity
from redactloop.languages.javascript.running import Node
from redactloop.languages.offers import Offer
from redactloop.languages.trees import TreeLanguage, field


class JavaScript(TreeLanguage):
    MANIFESTS = ("package.json",)
    SOURCES = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".json")

    def toolchain(self, copy: Project) -> Toolchain:
        return Node(copy)

    def literal(self, node: SgNode) -> str | None:
        if node.kind() == "regex":
            return "(?i)" * ("i" in field(node, "flags")) + field(node, "pattern")
        parent = node.parent() if node.kind() == "template_string" else None
        if field(parent, "function") == "String.raw":
            return node.text()[1:-1]
        if node.kind() == "property_identifier" and (pair := node.parent()):
            return node.text() if pair.kind() == "pair" else None  # a key needs no quotes
        return super().literal(node)

    def switches(self, source: bytes, function: str) -> list[Switch]:
        return callables.switches(self.parse(source), function)

    def list_options(self, source: bytes, function: str) -> list[Switch]:
        return callables.list_options(self.parse(source), function)

    def impurities(self, source: bytes) -> Counter[str]:
        return purity.impurities(self.parse(source))

    def offers(self, source: bytes) -> list[Offer]:
        return callables.offers(self.parse(source))

    def with_test_places(self, project: Project) -> Project:
        return layout.with_test_places(project)

    def tests_of(self, project: Project) -> list[str]:
        return layout.tests_of(project)

    def complete_copy(self, copy: Project) -> None:
        packages.link_packages(copy)
