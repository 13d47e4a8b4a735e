"""The builtin agent through the real command, with every guard on."""

import subprocess

import sample
from harness import BIN, line

PROSE = ("rotated {} for billing", "worker got {} and retried", "saw ({}) in the queue")


def house_cases(name, pattern, forms=PROSE):
    return [
        sample.leak(f"{name}-{number}", form.format("<<V>>"), pattern=pattern)
        for number, form in enumerate(forms)
    ]


def harden(repo, tag="t"):
    """Runs the loop, checks its branch out, and returns what the run printed."""
    output = repo.cli("run", "--tag", tag)
    repo.git("checkout", "-q", f"autoresearch/redact-{tag}")
    return output


def gate_metric(repo, cases):
    return int(line(repo.cli("eval", "--gate", repo.gate(cases)), "gate_metric"))


def test_a_later_run_extends_a_table_that_was_reformatted_and_edited(repo):
    token = "acme_live_[A-Za-z0-9]{24}"
    repo.set_up(dev=house_cases("token", token))
    harden(repo, "first")
    target = repo.root / "redact.py"
    row = '        r"ZZ-\\d{9}",  # added by a maintainer\n'
    target.write_text(target.read_text().replace('"patterns": [\n', '"patterns": [\n' + row))
    reformat = [BIN / "ruff", "format", "--isolated", "--line-length=120", target]
    subprocess.run(reformat, check=True, capture_output=True, cwd=repo.outside)
    keyed = [form.format("doorcode ~> {}") for form in PROSE]
    repo.git("checkout", "-q", "-B", "main")
    repo.write("tests/redaction-holdout.json", {"cases": house_cases("key", r"\w{20}", keyed)})
    repo.commit()

    harden(repo, "second")

    source = target.read_text()
    assert row in source
    assert (source.count("class "), source.count("_LEARNED_TABLE: ")) == (1, 1)
    unseen = [
        *house_cases("new-token", token, ("{} was refused", '{{"note": "use {} now"}}')),
        *house_cases("new-key", r"\w{32}", ("GATE_DOORCODE ~> {}", "then doorCode~>{} again")),
        sample.leak("by-hand", "id <<V>>", pattern=r"ZZ-\d{9}"),
        sample.keep("prefix", "tokens begin with acme_live_ and then acme_live_settings_loader"),
    ]
    assert gate_metric(repo, unseen) == 0
