"""`redactloop demo`."""

import re

from harness import line


def test_the_demo_improves_its_redactor_on_the_hidden_gate(repo):
    output = repo.cli("demo", repo.outside / "demo")
    before, after = map(int, re.findall(r"\d+", line(output, "gate")))
    assert after <= before / 2
    repo.root = repo.outside / "demo"
    repo.git("switch", line(output, "branch"))
    assert line(repo.cli("eval"), "verdict").startswith("keep")
    assert "not an empty folder" in repo.cli("demo", repo.root, code=2)
