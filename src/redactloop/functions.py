"""An entry of the `functions` setting: what to call in the target, or a whole call on `text`."""

import ast
import re
from dataclasses import dataclass
from functools import cache

INPUT = "text"
FILTER = "filter"  # the one entry of a target that runs as a filter
_STRING = re.compile(r"""(["'`])(?:\\.|[^\\])*?\1""")


@dataclass(frozen=True)
class Callee:
    source: str  # an expression that gives a function of one argument, in the target's namespace
    name: str  # of what receives the input, such as Redactor.scrub
    place: int | str = 0  # the input's position or keyword there
    is_converted: bool = False  # the input reaches it as something else, such as bytes


def uses_input(entry: str) -> bool:
    """Whether an entry in any language is a whole call, and not what to call."""
    return bool(re.search(rf"(?<![\w.$]){INPUT}\b", _STRING.sub("", entry)))


def called_name(entry: str) -> str:
    """Of an entry in any language, the name of what receives the input."""
    try:
        return callee_of(entry).name
    except ValueError:
        return entry.partition("(")[0].strip()


@cache
def callee_of(entry: str) -> Callee:
    """Raises ValueError unless the entry is a name or a Python expression."""
    try:
        tree = ast.parse(entry.strip(), mode="eval").body
        if isinstance(tree, ast.Tuple):  # several names in one string
            raise SyntaxError
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise ValueError(
            "must be one name such as scrub or Redactor.scrub, or a call such as "
            f"scrub({INPUT}, mask='***')"
        ) from None
    written = ast.unparse(tree)
    # ast.walk goes from the outside in, and the innermost call is the one that gets the input.
    for call in reversed([node for node in ast.walk(tree) if isinstance(node, ast.Call)]):
        arguments: dict[int | str, ast.expr] = dict(enumerate(call.args))
        arguments |= {keyword.arg or "": keyword.value for keyword in call.keywords}
        for place, argument in arguments.items():
            if any(isinstance(node, ast.Name) and node.id == INPUT for node in ast.walk(argument)):
                is_converted = any(isinstance(node, ast.Call) for node in ast.walk(argument))
                return Callee(f"lambda {INPUT}: {written}", _dotted(call.func), place, is_converted)
    return Callee(written, _dotted(tree))


def _dotted(node: ast.expr) -> str:
    match node:
        case ast.Attribute(owner, name):
            return f"{_dotted(owner)}.{name}"
        case ast.Call(called):
            return _dotted(called)
    return ast.unparse(node)
