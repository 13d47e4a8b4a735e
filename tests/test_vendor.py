"""`redactloop vendor`, and the copy at work in a Python that lacks redactloop."""

import hashlib
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BIN

from redactloop.errors import InputError
from redactloop.setup.vendor import vendor


def older_copy(file):
    """What a release with another redactor would have written."""
    first, _, *rest = vendor(file)[0].read_text().splitlines(keepends=True)
    body = "MASK = '[old]'\n"
    digest = hashlib.sha256(body.encode()).hexdigest()
    return "".join([first, f"# sha256: {digest}\n", *rest[:2], body])


def test_the_copy_works_and_pickles_without_redactloop(tmp_path):
    command = [Path(BIN, "redactloop"), "vendor", "app/util"]
    said = [subprocess.check_output(command, cwd=tmp_path, text=True) for _ in range(2)]
    assert said == ["wrote app/util/redact.py\n", "app/util/redact.py is up to date\n"]
    program = (
        "import pickle; from app.util.redact import Redactor;"
        "print(pickle.loads(pickle.dumps(Redactor())).scrub_text('pwd=Thorn64Saucer'))"
    )
    printed = subprocess.check_output([sys.executable, "-S", "-c", program], cwd=tmp_path, env={})
    assert printed == b"pwd=[redacted]\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_unedited_copy_is_updated(tmp_path, line_end):
    file = tmp_path / "hide.py"
    old, new = older_copy(file), file.read_text()
    file.write_text(old, newline=line_end)
    assert (vendor(file), file.read_text()) == ((file, "updated"), new)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: text + "# ours\n", "has been edited"),
        (lambda text: "# Our licence\n" + text, "has been edited"),
        (lambda text: "def redact(text): ...\n", "is not an unedited copy"),
    ],
)
def test_anything_else_stays(tmp_path, edit, cause):
    file = tmp_path / "redact.py"
    file.write_text(edited := edit(older_copy(file)))
    with pytest.raises(InputError, match=cause):
        vendor(tmp_path)
    assert file.read_text() == edited


def test_a_path_that_cannot_hold_it_is_named(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match=r"neither a \.py file nor a folder"):
        vendor(tmp_path / "notes")
    with pytest.raises(InputError, match="cannot write"):
        vendor(tmp_path / "notes/redact.py")
