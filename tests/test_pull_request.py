"""The body, the chart, and `review --open-pr` against a local bare remote and a scripted gh."""

import html.parser
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
import sample
from harness import BIN, Shell, line
from markdown_it import MarkdownIt

GATE = [sample.leak("token", "other token=<<V>>")]
BRANCH = "autoresearch/redact-t"
HOSTILE = "</title><script>x</script> ![a](http://a.example) `b` | *c* @team fixes #1 \x1b[2J ]]>"


class Tags(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.names, self.code = [], ""
        self.feed(text)

    def handle_starttag(self, name, _):
        self.names.append(name)

    def handle_data(self, text):
        self.code += text if self.names[-1:] == ["code"] else ""


def test_what_an_agent_says_stays_text_in_the_body_and_the_chart(repo):
    said = repo.write(repo.outside / "said.txt", HOSTILE)
    fix = repo.write(repo.outside / "fix.py", sample.FIXES_TOKEN)
    turns = (f"cp {fix} redact.py", "echo '# note' >> redact.py", "echo 'def (' >> redact.py")
    repo.set_up(settings='suite = ""').run(*(Shell(f"{turn}; cat {said}") for turn in turns))
    output = repo.cli("review", "t", code=1)
    assert line(output, "verdict").startswith("no evidence, there is no gate")

    markdown = Path(line(output, "pull request")).read_text()
    assert "1 kept, 2 reverted" in markdown and "@team" not in markdown
    page = Tags(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))
    assert set(page.names) == {"h2", "h3", "p", "code", "table", "thead", "tbody", "tr", "th", "td"}
    assert page.code.count(HOSTILE.replace("\x1b", r"\x1b")) == 3

    chart = ElementTree.parse(line(output, "chart"))
    names = {element.tag.rpartition("}")[2] for element in chart.iter()}
    assert names == {"svg", "title", "rect", "text", "path", "circle"}
    dots = [dot for dot in chart.findall("{*}circle") if ", metric" in dot[0].text]
    baseline, kept, discarded, crashed = dots
    assert int(crashed.get("cy")) < int(baseline.get("cy")) < int(kept.get("cy"))
    assert len({dot.get("fill") for dot in (kept, discarded, crashed)}) == 3


@pytest.fixture
def project(repo):
    """Only the programs named here are on its PATH, so that no real gh can be reached."""
    repo.set_up(settings='suite = ""').branch(sample.FIXES_TOKEN)
    (tools := repo.outside / "bin").mkdir()
    for name in ("git", "sh"):
        (tools / name).symlink_to(shutil.which(name))
    repo.environment["PATH"] = f"{BIN}:{tools}"
    return repo


def add_remote(repo):
    repo.git("init", "-q", "--bare", "../remote.git")
    repo.git("remote", "add", "origin", "../remote.git")
    repo.git("push", "-q", "origin", "main")


def add_gh(repo):
    calls = repo.outside / "gh-calls"
    repo.write("../bin/gh", f'#!/bin/sh\nprintf "%s\\n" "$@" >> {calls}\n').chmod(0o755)
    return calls


def pushed(repo):
    return repo.git("ls-remote", "origin", BRANCH)[:40]


def test_a_confirmed_branch_is_pushed_and_its_pull_request_opened(project):
    add_remote(project)
    calls = add_gh(project)
    output = project.cli("review", "t", "--gate", project.gate(GATE), "--open-pr")
    assert pushed(project) == project.git("rev-parse", BRANCH) and "unpushed" not in output
    assert calls.read_text().splitlines() == [
        *("pr", "create", "--head", BRANCH, "--base", "main"),
        *("--title", "Harden redact.py: 8 -> 6 failing pairs"),
        *("--body-file", line(output, "pull request")),
    ]


def test_no_evidence_opens_a_draft_and_unpushed_base_commits_are_named_first(project):
    add_remote(project)
    calls = add_gh(project)
    project.commit("Private notes")
    project.git("rebase", "-q", "main", BRANCH)
    project.on_terminal("review", "t", "--open-pr", answers=["n"], prompt=b"]: ", code=1)
    assert not pushed(project) and not calls.exists()

    output = project.cli("review", "t", "--open-pr", code=1)
    assert output.index("Private notes") < output.index(f"pushed {BRANCH}")
    assert calls.read_text().endswith("--draft\n")
    assert "also holds 1 earlier commit" in Path(line(output, "pull request")).read_text()


def test_a_run_from_another_pushed_branch_goes_back_into_it(project):
    add_remote(project)
    calls = add_gh(project)
    project.git("switch", "-q", "-c", "release")
    project.write("VERSION", "2")
    project.commit()
    project.git("push", "-q", "origin", "release")
    project.branch(sample.FIXES_TOKEN, tag="r")
    base = project.git("rev-parse", "release")
    assert "unpushed" not in project.cli("review", "r", "--base", base, "--open-pr", code=1)
    assert "--base\nrelease\n" in calls.read_text()


@pytest.mark.parametrize(
    ("fork", "upstream", "url"),
    [
        ("origin", "upstream", "git@forge.example:{}/app.git"),
        ("mine", "origin", "https://forge.example/{}/app"),
    ],
)
def test_from_a_fork_the_head_has_its_owner_and_the_base_is_the_upstream_s(
    project, fork, upstream, url
):
    calls = add_gh(project)
    for remote, owner in ((fork, "kai"), (upstream, "acme")):
        project.git("init", "-q", "--bare", f"../{owner}.git")
        project.git("config", f"url.{project.outside}/{owner}.git.insteadOf", url.format(owner))
        project.git("remote", "add", remote, url.format(owner))
        project.git("push", "-q", remote, "main")
    project.git("config", "remote.pushDefault", fork)
    project.commit("Only in the fork")
    project.git("push", "-q", fork, "main", "main:notes")
    project.git("rebase", "-q", "main", BRANCH)
    assert "Only in the fork" in project.cli("review", "t", "--open-pr", code=1)
    assert f"--head\nkai:{BRANCH}\n--base\nmain\n" in calls.read_text()
    assert project.git("ls-remote", fork, BRANCH) and not project.git("ls-remote", upstream, BRANCH)


def test_a_refused_branch_stays_at_home(project):
    add_remote(project)
    calls = add_gh(project)
    project.branch(sample.FIXES_TOKEN, tag="more", **{"notes.txt": "x"})
    assert "nothing was pushed" in project.cli("review", "more", "--open-pr", code=1)
    assert project.git("ls-remote", "origin").count("\n") == 0 and not calls.exists()


def test_without_a_remote_or_gh_it_says_what_to_do(project):
    flags = ("review", "t", "--gate", project.gate(GATE), "--open-pr")
    assert "git remote add origin" in project.cli(*flags)
    add_remote(project)
    assert f"gh pr create --head {BRANCH}" in project.cli(*flags)
    assert pushed(project)


def test_the_person_s_own_pre_push_hook_can_stop_it(project):
    add_remote(project)
    calls = add_gh(project)
    project.write(".git/hooks/pre-push", "#!/bin/sh\nexit 1\n").chmod(0o755)
    assert "git push to origin failed" in project.cli("review", "t", "--open-pr", code=3)
    assert not pushed(project) and not calls.exists()
