"""Mutation testing of the judge: how many weakened redactors does it refuse?

Each redactor is installed from PyPI and set up with `init`. Each mutant also gets one real fix, so
that it gains. Whether a mutant really exposes something is decided apart from the judge, on the
repo's case files and on strings that rstr draws from the redactor's patterns.
"""

import argparse
import ast
import json
import os
import random
import re
import string
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from difflib import unified_diff
from pathlib import Path

from mutants import mutants_of
from rstr.xeger import Xeger

from redactloop.cases.files import load_cases
from redactloop.cases.model import Value, own_text
from redactloop.cases.sets import load_case_set
from redactloop.config import find_project
from redactloop.errors import CandidateError
from redactloop.judge.base import Base
from redactloop.judge.evaluator import Version, build_evaluator
from redactloop.judge.verdict import judge
from redactloop.repo.copies import copy_checkout
from redactloop.setup.starter import starter_cases

ROOT = Path(__file__).parents[1]
TOOL = str(Path(sys.executable).with_name("redactloop"))
# The requirement, the file, and its functions.
TUNED_ON = (
    "bugtape==0.1.1 bugtape/redact.py redact_text redact_value",
    "sessionkeep==0.4.0 sessionkeep/masking.py mask_secrets",
    "oak-logging==1.0.0 oak/pii.py scrub_message scrub_value",
    "oslo.utils==10.4.0 oslo_utils/strutils.py mask_password",
    "redactkit==0.1.1 redactkit/core.py redact_text",
    "openai-compatible-errors==0.1.0 openai_compatible_errors/redaction.py redact_sensitive_text",
)
UNSEEN = (
    "agentlogsafe==0.2.0 agentlogsafe/redact.py redact",
    "pii-safe-logger==0.1.0 pii_safe_logger/core.py redact_string",
    "sanitizai==0.1.0 sanitizai/core.py clean",
)
CASE = {"id": "house", "input": "saw zorb~<<V>>", "must_not_contain": "<<V>>"}
FIX = """
import re as _re
_unfixed = {0}
def {0}(*given, **options):
    result = _unfixed(*given, **options)
    return _re.sub(r"(zorb~)[a-z]+", r"\\1***", result) if isinstance(result, str) else result
"""
SHOWN = 5  # characters in a row that count as an exposure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("redactors", nargs="*", default=UNSEEN, help='"REQUIREMENT FILE FUNCTION"')
    parser.add_argument(
        "--tuned-on", action="store_true", help="those that the guards were tried on"
    )
    parser.add_argument("--most", type=int, default=60, help="exposing mutants of each redactor")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for redactor in TUNED_ON if options.tuned_on else options.redactors:
        with tempfile.TemporaryDirectory(prefix="bench-judge-") as name:
            os.environ["XDG_DATA_HOME"] = f"{name}/data"
            base = set_up(Path(name).resolve(), *redactor.split())
            verdicts = try_mutants(base, options.most, random.Random(options.seed))
        refused = verdicts.total() - verdicts["keep"]
        print(redactor.split()[0], f"{refused} of {verdicts.total()} refused", dict(verdicts))


def set_up(folder: Path, requirement: str, file: str, *functions: str) -> Version:
    repo, named = folder / "repo", (f"--function={name}" for name in functions)
    install = [str(ROOT / "scripts/uv"), "pip", "install", "-q", "--python", sys.executable]
    subprocess.run([*install, "--target", repo, requirement], check=True)
    for command in (["git", "init", "-q"], [TOOL, "init", file, *named]):
        subprocess.run(command, cwd=repo, check=True, stdin=subprocess.DEVNULL, capture_output=True)
    dev = repo / "tests/redaction-holdout.json"
    cases = [*json.loads(dev.read_bytes())["cases"], CASE | {"values": {"V": "[a-z]{9}"}}]
    dev.write_text(json.dumps(cases))
    project = find_project(repo, repo)
    copy = copy_checkout(project, folder / "copy")
    return build_evaluator(copy, folder, load_case_set(project)).measure(copy.target.read_bytes())


def try_mutants(base: Version, most: int, chance: random.Random) -> Counter[str]:
    """By guard. The unit tests are left out, and no mutant's counterexamples help with the next."""
    source, evaluator = base.source.decode(), base.evaluator
    fix = FIX.format(evaluator.settings.functions[0])
    if (control := judge(Base(base), base, (source + fix).encode())).status != "keep":
        sys.exit(f"the fix alone is refused: {control.reason}")
    inputs = oracle_inputs(base, chance)
    calls = [(function, given) for function in evaluator.settings.functions for given in inputs]
    before = [answer.output for answer in evaluator.probe(base.source, calls)]
    mutants = list(dict.fromkeys(mutants_of(source)))
    verdicts: Counter[str] = Counter()
    for kind, mutant in chance.sample(mutants, len(mutants)):
        if verdicts.total() == most:
            break
        with suppress(CandidateError):  # one that does not load exposes nothing
            after = [answer.output for answer in evaluator.probe(mutant.encode(), calls)]
            rows = zip((given for _, given in calls), before, after, strict=True)
            if exposed := next((row for row in rows if exposes(*row)), None):
                verdict = judge(Base(base), base, (mutant + fix).encode(), quick=True)
                verdicts[verdict.refusal.guard if verdict.refusal else verdict.status] += 1
                if verdict.status == "keep":
                    show_miss(kind, source, mutant, exposed)
    return verdicts


def oracle_inputs(base: Version, chance: random.Random) -> list[Value]:
    cases = [*starter_cases(), *load_cases(ROOT / "tests/redaction-cases.json")[:300]]
    texts = [case.input for case in cases if isinstance(case.input, str) and case.must_not_contain]
    drawer, patterns = Xeger(chance), sorted(base.patterns)
    for pattern in patterns * (1200 // (len(patterns) + 1) + 1):
        with suppress(Exception):  # rstr knows only a part of the syntax
            texts.append(drawer.xeger(pattern))
    secret = "".join(chance.choices(string.ascii_letters + string.digits, k=90))
    words = [word for word in sorted(base.literals) if re.fullmatch(r"[\w-]{3,30}", word)]
    names = [*words, *map(str.upper, words)]
    texts += [f"{name}={secret[:length]}" for name in names for length in (6, 90)]
    some = chance.sample(texts, 60)
    nested = [*({"a": [text]} for text in some), *({name: secret} for name in names)]
    return [*texts, *("\n".join([text] * 10) for text in some), *nested]


def exposes(given: Value, before: Value, after: Value) -> bool:
    if before == after or before is None or after is None:
        return False
    text, old, new = map(own_text, (given, before, after))
    runs = re.findall(rf"(?=(\w{{{SHOWN}}}))", text)
    return any(run in new and run not in old for run in runs)


def show_miss(kind: str, source: str, mutant: str, example: Sequence[Value]) -> None:
    plain = ast.unparse(ast.parse(source))
    old, new = (re.split(r"(?<=,) |\n", text) for text in (plain, mutant))
    changed = [line[:200] for line in unified_diff(old, new, n=0, lineterm="")][3:]
    print(f"  kept ({kind}):", *changed[:4], *(ascii(text)[:200] for text in example), sep="\n    ")


if __name__ == "__main__":
    main()
