"""Redactors as real projects have them, each taken from `init` to a kept fix."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from harness import Shell, line
from sample import leak

RULE = 're.sub(r"(password=)[^\\s&]+", r"\\1***", text)'
PLAIN = f"import re\n\n\ndef tidy(text):\n    return {RULE}\n"
RELATIVE = "from .rules import tidy as _tidy\n\n\ndef tidy(text):\n    return _tidy(text)\n"
DEV = [
    leak(str(n), f"{word} acme_<<V>> now", "now", secret="acme_<<V>>")
    for n, word in enumerate("ab")
]


def harden(repo, target, *flags, start=".", project="."):
    """Returns the settings. The dev set is pruned, as a person may, to keep the run short."""
    repo.commit("The project")
    output = repo.cli("init", target, *flags, folder=start)
    assert int(line(output, "tests").split()[0]) > 60
    assert line(output, "next").startswith("git add" if start == project else "cd ")
    repo.write(Path(project, "tests/redaction-holdout.json"), DEV)
    repo.commit()
    repo.cli("run", "--tag", "t", folder=project)
    assert [(row["status"], row["metric"]) for row in repo.ledger(folder=project)][1:] == [
        ("keep", "0")
    ]
    assert repo.git("status", "--porcelain") == ""
    return tomllib.loads((repo.root / project / "redactloop.toml").read_text())


def make_venv(folder, python=sys.executable, **modules):
    """One with nothing but these modules, so with no pytest either."""
    subprocess.run([python, "-m", "venv", "--without-pip", folder], check=True)
    [packages] = Path(folder).glob("lib/*/site-packages")
    for name, source in modules.items():
        (packages / f"{name}.py").write_text(source)
    return packages


def python_39():
    pyenv = Path(os.environ.get("PYENV_ROOT", "~/.pyenv")).expanduser()
    for found in (*pyenv.glob("versions/3.9*/bin/python"), shutil.which("python3.9")):
        if found and subprocess.run([found, "-V"], capture_output=True).returncode == 0:
            return found
    return pytest.skip("there is no Python 3.9")


def test_src_layout_with_relative_imports_in_a_monorepo_with_accents(repo):
    folder = "services/café api"
    repo.write(f"{folder}/pyproject.toml", "[project]\nname = 'api'\n")
    repo.write(f"{folder}/src/app/__init__.py", "")
    repo.write(f"{folder}/src/app/rules.py", PLAIN)
    repo.write(f"{folder}/src/app/logs.py", RELATIVE)
    settings = harden(repo, f"{folder}/src/app/logs.py", project=folder)
    assert (settings["target"], settings["functions"]) == ("src/app/logs.py", ["tidy"])
    gate = repo.gate([{**DEV[0], "id": "unseen"}])
    assert line(repo.cli("review", "t", "--gate", gate, folder=folder), "suite") == "passed"


def test_a_method_that_returns_a_tuple_and_takes_keywords_in_a_crlf_file(repo):
    source = f"""\
import re


class Cleaner:
    def __init__(self, level=1):
        self.level = level

    def describe(self, prefix):
        return prefix + " cleaner"

    def run(self, text, *, strict=False, **more):
        return 1, {RULE}
"""
    repo.write("log-cleaner.py", source.replace("\n", "\r\n"))
    assert harden(repo, "log-cleaner.py")["functions"] == ["Cleaner.run"]
    fixed = subprocess.check_output(
        ["git", "show", "autoresearch/redact-t:log-cleaner.py"], cwd=repo.root
    )
    assert fixed.count(b"\n") == fixed.count(b"\r\n") > source.count("\n")


def test_a_call_with_arguments_in_a_package_under_a_plain_folder(repo):
    repo.write("lib/app/__init__.py", "")
    repo.write("lib/app/result.py", "class Result:\n    def __init__(self, text): self.text = text")
    source = f"""\
import re

from app.result import Result

STARS = "***"


class Filter:
    def __init__(self, mask):
        self.mask = mask

    def apply(self, fields, text, *, level):
        return Result({RULE})
"""
    repo.write("lib/app/filter.py", source)
    call = "Filter(STARS).apply([], text, level=2).text"
    assert harden(repo, "lib/app/filter.py", "--function", call)["functions"] == [call]


def test_a_package_of_the_projects_own_python_39_and_another_default_branch(repo):
    repo.git("symbolic-ref", "HEAD", "refs/heads/develop")
    make_venv(repo.root / "venv", python_39(), house_rules=PLAIN)
    repo.write(".gitignore", "venv/\n")
    version = "import sys\n\nassert sys.version_info[:2] == (3, 9) or 'pytest' in sys.modules\n"
    repo.write("pytest.ini", "[pytest]\naddopts = --cov\n")  # of a plugin that nobody has
    repo.write("utils/email.py", "")
    repo.write("utils/redact.py", version + RELATIVE.replace(".rules", "house_rules"))
    harden(repo, "utils/redact.py")
    repo.git("branch", "autoresearch/redact-by-hand", "autoresearch/redact-t")
    output = repo.cli("review", "by-hand", "--gate", repo.gate([{**DEV[0], "id": "unseen"}]))
    assert line(output, "suite") == "passed"


def test_a_linked_worktree_uses_the_main_ones_venv_but_not_its_code(repo):
    packages = make_venv(repo.root / ".venv", house_rules=PLAIN)
    (packages / "app.pth").write_text(f"{repo.root / 'code'}\n")
    repo.write(".gitignore", ".venv/\n")
    repo.write("code/shared.py", "from house_rules import tidy\n")
    repo.write("code/app/logs.py", RELATIVE.replace(".rules", "shared"))
    repo.commit()
    repo.git("worktree", "add", "-q", "-b", "side", str(repo.outside / "linked tree"))
    repo.write("code/shared.py", "raise RuntimeError('this is the main worktree')")
    repo.root = repo.outside / "linked tree"
    harden(repo, "code/app/logs.py")


def test_the_python_setting_names_an_environment_that_an_agents_eval_uses_too(repo):
    make_venv(repo.outside / "elsewhere", house_rules=PLAIN)
    repo.write("redact.py", RELATIVE.replace(".rules", "house_rules"))
    assert '(the "python" setting names another)' in repo.cli("init", "redact.py", code=3)
    shutil.move(repo.outside / "elsewhere", repo.root / "envs/app")
    repo.write(".gitignore", "envs/\n")
    repo.cli("init", "redact.py", "--python", "envs/app")
    assert 'python = "envs/app/bin/python"' in (repo.root / "redactloop.toml").read_text()
    repo.commit()
    [row] = repo.run(Shell("redactloop eval --base HEAD"))
    assert row["description"] == f"metric: {row['metric']}"


def test_an_active_environment_is_used_and_a_committed_one_is_not(repo):
    make_venv(repo.outside / "active", house_rules=PLAIN)
    planted = repo.write(".venv/bin/python", f"#!/bin/sh\ntouch {repo.outside}/ran\n")
    planted.chmod(0o755)
    repo.set_up(RELATIVE.replace(".rules", "house_rules"), settings='functions = "tidy"')
    repo.environment["VIRTUAL_ENV"] = str(repo.outside / "active")
    assert line(repo.cli("eval"), "python").endswith("/active/bin/python")
    assert not (repo.outside / "ran").exists()


def test_the_builtin_agent_mends_a_function_that_is_given_no_string(repo):
    formatter = f"""
class Quiet(logging.Formatter):
    def format(self, record):
        text = super().format(record)
        return {RULE}
"""
    call = "Quiet().format(logging.makeLogRecord({'msg': text}))"
    repo.set_up(f"import logging, re\n{formatter}", settings=f'functions = "{call}"')
    assert line(repo.cli("run"), "stopped") == "the metric is 0"


def test_a_fix_may_not_move_the_output_within_its_result(repo):
    repo.set_up(PLAIN.replace("return ", "return 1, "), settings='functions = "tidy"')
    masked = 're.sub(r"((?:password|token)=)[^\\s&]+", r"\\1***", text)'
    [row] = repo.run(PLAIN.replace(RULE, f"{masked}, text"))
    assert row["guard"] == "regression"
    assert row["message"].startswith("tidy returns its output at [0] in a tuple of 2")
