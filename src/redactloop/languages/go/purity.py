"""Lists the places where source code reaches beyond computing on text. It runs none of it."""

from collections import Counter

from ast_grep_py import SgNode

from redactloop.languages.go.callables import variables
from redactloop.languages.trees import UNREADABLE, field, of_kind, parts, walk

_PURE_PACKAGES = frozenset(
    """bufio bytes cmp compress/gzip container/list crypto/hmac crypto/sha256 crypto/subtle encoding
    encoding/base32 encoding/base64 encoding/csv encoding/hex encoding/json encoding/pem
    encoding/xml errors hash/crc32 hash/fnv html io iter maps math math/big math/bits net/mail
    net/netip net/url path reflect regexp regexp/syntax slices sort strconv strings unicode
    unicode/utf16 unicode/utf8""".split()  # noqa: SIM905
)
# Packages that are harmless to import, of which only these names are harmless to use.
_PURE_NAMES = {
    "fmt": "Sprint Sprintf Sprintln Errorf Fprint Fprintf Fprintln Sscanf Appendf Stringer",
    "net": "IP ParseIP ParseCIDR SplitHostPort JoinHostPort",
    "net/http": "Header CanonicalHeaderKey",
    "sync": "Mutex RWMutex Once OnceValue",
    "time": "Duration Time",
}
_CHANGES = ("inc_statement", "dec_statement", "assignment_statement")


def impurities(tree: SgNode) -> Counter[str]:
    """How often the code uses each impure thing, and each impure package that it imports."""
    found: Counter[str] = Counter()
    paths: dict[str, str] = {}
    for spec in of_kind(tree, "import_spec"):
        path, alias = field(spec, "path")[1:-1], field(spec, "name")
        if path not in _PURE_PACKAGES and (path not in _PURE_NAMES or alias == "."):
            found[f"import {path}"] = 1
        # The project's own packages, and others', count when they are first imported.
        if path not in _PURE_PACKAGES and "." not in path.partition("/")[0]:
            paths[alias or path.removesuffix("/v2").rpartition("/")[2]] = path
    own = variables(tree)
    for node in walk(tree):
        kind = node.kind()
        if kind == "ERROR":
            found[UNREADABLE] += 1
        elif kind == "selector_expression" and field(node, "operand") in paths:
            if (
                field(node, "field")
                not in _PURE_NAMES.get(paths[field(node, "operand")], "").split()
            ):
                found[node.text()] += 1
        elif kind == "call_expression" and field(node, "function") in ("print", "println"):
            found[field(node, "function")] += 1
        elif kind == "go_statement":
            found["a goroutine"] += 1
        elif kind == "comment" and node.text().startswith(("//go:", "//line ")):
            found[node.text().split()[0]] += 1
        elif kind in _CHANGES and field(node, "operator") != "=" and parts(node)[0].text() in own:
            found[f"the counter {parts(node)[0].text()}, so answers may depend on call order"] += 1
    return found
