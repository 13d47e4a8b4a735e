"""`redactloop demo`."""

import re
from pathlib import Path

from harness import line


def test_the_demo_improves_its_redactor_and_ends_in_a_review(repo):
    output = repo.cli("demo", repo.outside / "demo")
    before, after = map(int, re.findall(r"\d+", line(output, "gate"))[:2])
    assert after <= before / 2
    assert output.splitlines()[-1].startswith("verdict: confirmed")
    assert Path(line(output, "chart")).read_text().count("keep, metric") > 3
    assert "not an empty folder" in repo.cli("demo", repo.outside / "demo", code=2)
