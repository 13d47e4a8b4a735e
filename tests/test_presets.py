"""Coding agents as presets. Shell scripts stand in for the programs."""

import secrets
import shutil

import pytest
from harness import BIN, Shell, line
from sample import FIXES_TOKEN

from redactloop.agents.programs import preset_program


@pytest.fixture
def programs(repo):
    """A PATH with the basic tools and no coding agent, whatever this machine has installed."""
    folder = repo.outside / "bin"
    folder.mkdir()
    for name in ("git", "sh", "cat", "cp", "env", "mkdir", "touch"):
        (folder / name).symlink_to(shutil.which(name))
    (folder / "redactloop").symlink_to(BIN / "redactloop")
    repo.environment["PATH"] = str(folder)
    return folder


@pytest.mark.parametrize(
    ("agent", "program", "words", "keys"),
    [
        ("claude-code", "claude", "-p --permission-mode acceptEdits", {"ANTHROPIC"}),
        ("codex", "codex", 'shell_tool -c web_search="disabled"', {"OPENAI"}),
        ("aider", "aider", "redact.py", {"ANTHROPIC", "OPENAI"}),
    ],
)
def test_a_preset_from_missing_to_logged_out_to_working(
    repo, programs, agent, program, words, keys
):
    names = ("ANTHROPIC", "OPENAI")
    repo.environment |= {f"{name}_API_KEY": f"dummy-{secrets.token_hex(16)}" for name in names}
    flags = ["run", "--tag", "t", "--agent", agent, "--model", "big", "--max-iterations", "1"]
    missing = line(repo.set_up().cli(*flags, code=2), "error")
    assert f"needs the program {program}" in missing and "install it with" in missing

    script = repo.write(programs / program, "#!/bin/sh\necho 'Please log in' >&2; exit 1\n")
    script.chmod(0o755)
    assert line(repo.cli(*flags, code=2), "error") == f"{agent} exited with status 1: Please log in"

    state = repo.home / f".{program}"
    script.write_text(
        f"""#!/bin/sh
        set -e
        if [ "$1" = --message-file ]; then cat "$2"; else cat; fi > {state}/prompt
        echo "$@" > {state}/arguments
        cp {repo.write(repo.outside / "fix.py", FIXES_TOKEN)} redact.py
        mkdir .aider.tags.cache.v4 __pycache__ .claude
        touch .aider.chat.history.md .aider.tags.cache.v4/a __pycache__/a .claude/local.json
        env
        """
    )
    repo.cli("run", "--resume")
    assert [row["status"] for row in repo.ledger()] == ["keep", "keep"]
    arguments = (state / "arguments").read_text()
    assert words in arguments and "--model big" in arguments
    assert "--allowedTools" not in arguments  # it lifts Claude Code's limit to its folder
    shown = repo.cli("status", "t", "--iteration", "1")
    assert "## Failing cases" in shown and (state / "prompt").read_text() in shown
    assert {name for name in names if f"{name}_API_KEY=[redacted]" in shown} == keys
    assert "dummy-" not in repo.stored()


def test_a_key_in_the_target_and_edits_to_committed_agent_settings_are_forbidden(repo):
    repo.environment["ANTHROPIC_API_KEY"] = f"dummy-{secrets.token_hex(16)}"
    repo.write(".aider.conf.yml", "model: small\n")
    fix = repo.set_up().write(repo.outside / "fix.py", FIXES_TOKEN)
    rows = repo.run(
        Shell(f'cp {fix} redact.py; echo "# $ANTHROPIC_API_KEY" >> redact.py'),
        Shell(f"cp {fix} redact.py; echo 'model: big' > .aider.conf.yml"),
        FIXES_TOKEN,  # the same source, now without a forbidden change beside it
    )
    assert [row["status"] for row in rows] == ["forbidden", "forbidden", "keep"]
    assert "API key" in rows[0]["reason"]
    assert "dummy-" not in repo.stored()


def test_codex_keeps_its_own_sandbox_where_nothing_else_confines_it(repo, programs):
    repo.write(programs / "codex", '#!/bin/sh\necho "$@"\n').chmod(0o755)
    repo.set_up(settings="confine = false")
    repo.cli("run", "--tag", "t", "--agent", "codex", "--max-iterations", "1")
    assert repo.ledger()[1]["description"].endswith("--sandbox workspace-write")


def test_aider_reports_a_bad_key_with_exit_status_0(repo, programs):
    script = "#!/bin/sh\necho 'litellm.AuthenticationError: 401'; echo 'Check your API key.'\n"
    repo.write(programs / "aider", script).chmod(0o755)
    output = repo.set_up().cli("run", "--tag", "t", "--agent", "aider", code=2)
    assert line(output, "error") == "aider failed: Check your API key."
    assert "no money cap" in output

    said = "Mask tokens.\\nTokens: 2k sent.\\nApplied edit to redact.py\\n"
    repo.write(programs / "aider", f"#!/bin/sh\nprintf '{said}'\n")
    repo.cli("run", "--resume", "--max-iterations", "1")
    assert repo.ledger()[1]["description"] == "Mask tokens."


@pytest.mark.parametrize(
    "reply",
    [
        "Mask the value of token=.\n\nredact.py\n```python\nimport re\n```",
        "redact.py\n<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n\nMask the value of token=.",
    ],
)
def test_aider_s_row_has_the_model_s_words(repo, programs, monkeypatch, reply):
    said = (
        f"Aider v0.86.2\nAdded redact.py to the chat.\n\n{reply}\n\n"
        "Tokens: 2.4k sent, 90 received. Cost: $0.01 message,\n$0.01 session.\n"
        "Applied edit to redact.py\n"
    )
    repo.write(programs / "aider", "#!/bin/sh\n").chmod(0o755)
    for name in ("PATH", "HOME"):
        monkeypatch.setenv(name, repo.environment[name])
    assert preset_program("aider", None, True).description_in(said) == "Mask the value of token=."
