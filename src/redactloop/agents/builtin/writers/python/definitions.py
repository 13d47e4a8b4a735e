"""New names in a Python target: free ones, and where their constants and `import re` go."""

import re
import sys
from collections.abc import Iterator, Sequence

from ast_grep_py import SgNode

from redactloop.agents.builtin.writers.base import Edit, span
from redactloop.agents.builtin.writers.python.layout import Code, Layout, items_of
from redactloop.agents.builtin.writers.python.module import Module


class Definitions:
    def __init__(self, module: Module, layout: Layout) -> None:
        self._module, self._layout = module, layout
        self._taken = set(module.names)
        self.constants: list[str] = []
        self.functions: list[str] = []
        self.re = module.re_import.text() if module.re_import else self.free("re")

    def free(self, name: str) -> str:
        """A name that the file does not use."""
        while name in self._taken or (name.isupper() and name.lstrip("_") in self._taken):
            name = f"_MORE{name}" if name.startswith("_") else f"_{name}"
        self._taken.add(name)
        return name

    def define(self, name: str, code: Code, comment: str = "") -> str:
        name = self.free(name)
        self.constants += [self._layout.comment(comment, "")] * bool(comment)
        self.constants += self._layout.lines(code, "", before=f"{name} = ")
        return name

    def edits(self, first_use: int) -> Iterator[Edit]:
        """After the file's last constant or import that comes before they are needed."""
        layout, root = self._layout, self._module.root
        earlier = [s for s in items_of(root) if span(s)[1] <= first_use]
        simple = [s for s in earlier if s.kind() == "expression_statement" or _is_import(s)]
        block = "\n".join(self.constants)
        if not self._module.re_import:
            statement = "import re" + f" as {self.re}" * (self.re != "re")
            imports = [s for s in items_of(root) if _is_import(s) and "__future__" not in s.text()]
            later = [s for s in imports if s.kind() != "import_statement" or s.text() > statement]
            if later or imports:
                at = layout.line_start(later[0]) if later else layout.line_end(imports[-1]) + 1
                yield Edit(at, at, statement + "\n" + "\n" * _ends_standard_imports(later))
            else:
                opening = [
                    s for s in simple[:2] if _is_import(s) or s.children()[0].kind() == "string"
                ]
                at = layout.line_end(opening[-1]) if opening else 0
                yield Edit(
                    at, at, f"\n\n{statement}" if at else statement + "\n" * 2 * bool(simple)
                )
        if block:
            at = layout.line_end(simple[-1]) if simple else 0
            is_spaced = root.text()[at - span(root)[0] :].startswith("\n\n")
            yield Edit(at, at, f"\n\n{block}" + ("\n" * (not is_spaced) if at else "\n\n\n"))


def constant_name(*names: str) -> str:
    return "_" + "_".join(re.findall(r"[A-Za-z\d]+", " ".join(names))).upper()


def _is_import(statement: SgNode) -> bool:
    return "import" in str(statement.kind())


def _ends_standard_imports(later: Sequence[SgNode]) -> bool:
    """Whether `import re` would be the only one from the standard library, and so stand apart."""
    if not later or (
        (previous := later[0].prev())
        and _is_import(previous)
        and "__future__" not in previous.text()
    ):
        return False
    return re.split(r"[ .]", later[0].text())[1] not in sys.stdlib_module_names
