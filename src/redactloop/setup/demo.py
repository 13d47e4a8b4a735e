"""Makes the demo's repo: a typically weak redactor, its cases, and a gate outside the repo."""

import tempfile
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from redactloop.cases.write import as_json, new_document
from redactloop.config import find_project
from redactloop.gate.records import adopt_gate
from redactloop.repo.git import Repo
from redactloop.saving import require_new_or_empty
from redactloop.setup.starter import ORIGIN, starter_entries

_FILES = {
    "redact.py.txt": "redact.py",
    "test_redact.py.txt": "tests/test_redact.py",
    "corpus.json": "tests/redaction-cases.json",
}
# Keys of objects and over-masked code would each take an iteration more of a short demo.
_LEFT_OUT = ("object-key", "object-nested", "object-text", "source-code", "python-repr")
_PYPROJECT = """\
[tool.redactloop]
target = "redact.py"

[tool.pytest.ini_options]
pythonpath = ["."]
addopts = "-p no:anyio -p no:faker"  # unused here, and slow to load
"""


@dataclass(frozen=True)
class Demo:
    repo: Path
    gate: Path


def make_demo(folder: Path | None) -> Demo:
    if folder:
        require_new_or_empty(folder)
    outside = Path(tempfile.mkdtemp(prefix="redactloop-demo-")).resolve()
    demo = Demo(repo=folder.resolve() if folder else outside / "repo", gate=outside / "gate.json")

    bundled = files(__package__) / "demo_files"
    (demo.repo / "tests").mkdir(parents=True)
    for name, place in _FILES.items():
        (demo.repo / place).write_bytes((bundled / name).read_bytes())
    (demo.repo / "pyproject.toml").write_text(_PYPROJECT)
    (demo.repo / ".gitignore").write_text("__pycache__/\n")
    seen = [entry for entry in starter_entries() if entry["family"] not in _LEFT_OUT]
    hidden = seen[2::3]
    del seen[2::3]
    for path, entries in ((demo.repo / "tests/redaction-holdout.json", seen), (demo.gate, hidden)):
        path.write_bytes(as_json(new_document(ORIGIN, entries)).encode())

    repo = Repo(demo.repo)
    repo.git("init", "--quiet", "--initial-branch=main")
    repo.git("add", "--all", "--force")
    repo.git("commit", "--quiet", "--message=Add a hand-written redactor", **repo.identity)
    adopt_gate(find_project(demo.repo, demo.repo), demo.gate)
    return demo
