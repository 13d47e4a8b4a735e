"""Writes case files, a case on each line, keeping every key that the tool does not know."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from redactloop.cases.files import cases_in, read_document
from redactloop.cases.model import Entry, Value
from redactloop.saving import replace_file, sole_writer

Document = dict[str, Value]

_INVENTED = "Every value is invented. <<NAME>> is drawn from its pattern under values."


def new_document(about: str, entries: Iterable[Entry] = ()) -> Document:
    return {"about": f"{about} {_INVENTED}", "version": 1, "cases": list(entries)}


def as_json(document: Document) -> str:
    members = []
    for key, value in document.items():
        if isinstance(value, list) and value:
            rows = ",\n".join(f"    {_line(item)}" for item in value)
            members.append(f"  {_line(key)}: [\n{rows}\n  ]")
        else:
            members.append(f"  {_line(key)}: {_line(value)}")
    return "{\n" + ",\n".join(members) + "\n}\n"


def _line(value: Value) -> str:
    """Letters of any script stay readable; what is invisible is escaped."""
    text = json.dumps(value, ensure_ascii=False)
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)


@contextmanager
def revising(path: Path, label: str, about: str, *, hidden: bool = False) -> Iterator[Document]:
    """The file's content, to change in place. A file that does not load is never overwritten."""
    with sole_writer(path):
        is_new = not path.exists() or not path.stat().st_size
        document = new_document(about) if is_new else read_document(path, label)
        cases_in(document["cases"], label, hidden=hidden)
        before = as_json(document)
        yield document
        if is_new or as_json(document) != before:
            if not is_new and type(document.get("version")) is int:
                document["version"] += 1
            replace_file(path, as_json(document).encode())


def add_entries(document: Document, entries: Iterable[Entry]) -> list[Entry]:
    """Adds those whose id is new, and returns them."""
    taken = {entry["id"] for entry in document["cases"]}
    added = list({entry["id"]: entry for entry in entries if entry["id"] not in taken}.values())
    document["cases"] += added
    return added
