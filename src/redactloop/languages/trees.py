"""What the languages that are read through ast-grep have in common."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ast_grep_py import SgNode, SgRoot

from redactloop.config import Project
from redactloop.errors import InputError
from redactloop.languages.base import Switch
from redactloop.languages.patterns import portable
from redactloop.repo.copies import files_in_checkout

# A grammar may lag behind its language, so only the compiler says that a source is wrong.
UNREADABLE = "code that does not parse"

_ESCAPE = re.compile(r"\\(?:x(\w\w)|u(\w{4})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}


class TreeLanguage:
    """The part of a `Language` that needs only a grammar and a few names."""

    MANIFESTS: tuple[str, ...] = ()  # the files that mark a project's folder
    SOURCES: tuple[str, ...] = ()  # the suffixes of the files that a target may need

    def __init__(self, name: str) -> None:
        self.NAME = name

    def parse(self, source: bytes) -> SgNode:
        return SgRoot(source.decode("utf-8-sig", "replace"), self.NAME).root()

    def encoding(self, source: bytes) -> str:
        return "utf-8"

    def bare_code(self, source: bytes) -> str:
        leaves = (node for node in walk(self.parse(source)) if node.is_leaf())
        return " ".join(leaf.text() for leaf in leaves if "comment" not in leaf.kind())

    def literals(self, source: bytes) -> set[str]:
        return set(map(portable, filter(None, map(self.literal, walk(self.parse(source))))))

    def literal(self, node: SgNode) -> str | None:
        """The value of a node that is a string or a pattern."""
        if not re.search(r"string(?:_literal)?$", node.kind()):
            return None
        quoted = re.fullmatch(r"""(?s)(\w*#*)(["'`])(.*)\2#*""", node.text())
        if not quoted:
            return None
        return quoted[3] if "raw" in node.kind() else unescaped(quoted[3])

    def project_folder(self, target: Path, start: Path, top: Path | None) -> Path:
        """The nearest with a manifest."""
        for folder in target.parents:
            if not (folder.is_relative_to(top) if top else not Path.home().is_relative_to(folder)):
                break
            if any((folder / name).is_file() for name in (*self.MANIFESTS, "redactloop.toml")):
                return folder
        return top or target.parent

    def with_python(self, project: Project, named: str, start: Path) -> Project:
        raise InputError(f"--python is for Python files, and {project.target.name} is none")

    def needed_files(self, project: Project, names: Sequence[str]) -> list[str]:
        words = set(re.findall(r"[\w-]+", project.target.read_text("utf-8", "replace")))
        return [
            name
            for name in names
            if name in self.MANIFESTS or (name.endswith(self.SOURCES) and Path(name).stem in words)
            if "node_modules" not in name
        ]

    def loose_files(self, project: Project) -> list[str]:
        """A folder with no manifest may be a home, so of that only what the target names goes."""
        if any((project.tree / name).is_file() for name in self.MANIFESTS):
            names = files_in_checkout(project.tree)
            return [name for name in names if "node_modules" not in name.split("/")]
        beside = [path.name for path in project.tree.iterdir()]
        return [project.settings.target, *self.needed_files(project, beside)]

    def complete_copy(self, copy: Project) -> None:
        pass


def walk(node: SgNode) -> Iterator[SgNode]:
    """In the order of the source."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children())


def of_kind(node: SgNode, *kinds: str) -> list[SgNode]:
    return node.find_all(any=[{"kind": kind} for kind in kinds])


def parts(node: SgNode | None) -> list[SgNode]:
    """The children that are neither punctuation nor comments."""
    children = node.children() if node else []
    return [child for child in children if child.is_named() and child.kind() != "comment"]


def field(node: SgNode | None, name: str) -> str:
    child = node and node.field(name)
    return child.text() if child else ""


def words_in(node: SgNode) -> frozenset[str]:
    return frozenset(part.text() for part in walk(node) if part.kind().endswith("identifier"))


def unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1] or escape[2]
        if code and re.fullmatch("[0-9A-Fa-f]+", code):
            return chr(int(code, 16))
        return _ESCAPED.get(escape[0][1:], escape[0][1:])

    return _ESCAPE.sub(character, text)


def variable_switches(entry: str, variables: Sequence[str]) -> list[Switch]:
    return [
        Switch(f"{variable}={value}", entry, {variable: value})
        for variable in dict.fromkeys(variables)
        for value in ("0", "1", "false", "true")
    ]
