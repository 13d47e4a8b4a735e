"""Saves a review's body and chart, and opens its pull request."""

import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from redactloop.errors import GitError, RedactloopError
from redactloop.repo.git import BRANCH_NAMESPACE, Repo, child_environment
from redactloop.repo.runs import make_state_folder
from redactloop.review.body import body_of, title_of
from redactloop.review.chart import chart_of
from redactloop.review.review import Review
from redactloop.saving import replace_file

# The end of https://HOST/OWNER/NAME or HOST:OWNER/NAME. A local path has no owner.
_OWNER = re.compile(r"(?!file:)(?:[\w+]+://[^/]+/|[^/:]+:/?)(?:[^/]+/)*?([^/]+)/[^/]+/?")


@dataclass(frozen=True)
class Saved:
    body: Path
    chart: Path


def save(review: Review) -> Saved:
    make_state_folder(review.folder.project)
    saved = Saved(review.folder.path / "pull-request.md", review.folder.path / "progress.svg")
    replace_file(saved.body, body_of(review).encode())
    title = f"Failing pairs of {review.target} in the corpus and the dev set"
    replace_file(saved.chart, chart_of(review.iterations, title).encode())
    return saved


class PullRequest:
    def __init__(self, review: Review, body: Path, base: str | None) -> None:
        self._repo = repo = Repo.require(review.folder.project)
        self._review = review
        self._body = body
        self.remotes = repo.git("remote").split()
        settings = (f"branch.{repo.default_branch()}.pushRemote", "remote.pushDefault")
        choices = (*(repo.ask("config", setting) for setting in settings), "origin")
        only = self.remotes[0] if len(self.remotes) == 1 else None
        self.remote = next((name for name in choices if name in self.remotes), only)
        # The remote that gh opens the pull request in: its saved default, or the first by name.
        saved = [name for name in self.remotes if self._gh_default(name)]
        ranked = (*saved, "upstream", "github", "origin")
        self._upstream = next((name for name in ranked if name in self.remotes), self.remote)
        self.into = self._destination(base)

    def _gh_default(self, remote: str | None) -> str:
        """What `gh repo set-default` saved: "base" for the remote itself, or OWNER/NAME."""
        return self._repo.ask("config", f"remote.{remote}.gh-resolved") or ""

    def _owner(self, remote: str | None, *, pushing: bool) -> str | None:
        """From the URL as git rewrites it, or else as it was given."""
        ask = self._repo.ask
        urls = (
            ask("remote", "get-url", *["--push"] * pushing, "--", str(remote)),
            ask("config", f"remote.{remote}.pushurl") if pushing else None,
            ask("config", f"remote.{remote}.url"),
        )
        return next((found[1] for url in urls if (found := _OWNER.fullmatch(url or ""))), None)

    def _head(self) -> str:
        """The branch as the upstream knows it: that of a fork goes by its owner."""
        branch, owner = self._review.folder.branch, self._owner(self.remote, pushing=True)
        *named, _ = self._gh_default(self._upstream).split("/")
        upstream = named[-1] if named else self._owner(self._upstream, pushing=False)
        return f"{owner}:{branch}" if owner and owner != upstream else branch

    def _in_upstream(self) -> str:
        """The refs that tell what the upstream has: its own, or all if it was never fetched."""
        own = f"refs/remotes/{self._upstream}"
        return own if self._repo.git("for-each-ref", "--count=1", own) else "refs/remotes"

    def _destination(self, named: str | None) -> str | None:
        """The branch named, or the one pushed branch that holds the base, or the default one."""
        repo = self._repo
        if named and repo.tip_of(named):
            return named
        if named and repo.commit_of(f"refs/remotes/{named}"):
            return named.partition("/")[2]
        holding = ("--contains", self._review.base, "--format=%(refname:lstrip=3)")
        names = set(repo.git("for-each-ref", *holding, self._in_upstream()).split()) - {"HEAD"}
        names = {name for name in names if not name.startswith(BRANCH_NAMESPACE)}
        default = repo.default_branch()
        return names.pop() if len(names) == 1 else default and default.removeprefix("origin/")

    def commits_going_along(self) -> list[str]:
        """Those of the base that the destination lacks, as of the last fetch."""
        remotes = (self._upstream, *self.remotes)
        tips = (self._repo.commit_of(f"refs/remotes/{name}/{self.into}") for name in remotes)
        known = next(filter(None, tips), "--remotes")
        log = ("log", "--no-show-signature", "--format=%h %s", self._review.base, "--not", known)
        return list(filter(None, self._repo.git(*log, "--").split("\n")))

    def own_up_to(self, commits: int) -> None:
        """Says in the body that the pull request holds more than was judged."""
        replace_file(self._body, body_of(self._review, unjudged_commits=commits).encode())

    def push(self) -> None:
        """The very commit that was judged, and through the person's own hooks and prompts."""
        refspec = f"{self._review.head}:refs/heads/{self._review.folder.branch}"
        if self._call(["git", "push", "--no-follow-tags", "--", str(self.remote), refspec]):
            raise GitError(f"git push to {self.remote} failed, so no pull request was opened")

    @property
    def command(self) -> list[str]:
        words = ["gh", "pr", "create", "--head", self._head()]
        words += ["--base", self.into] if self.into else []
        words += ["--title", title_of(self._review), "--body-file", str(self._body)]
        return words + ["--draft"] * (self._review.verdict[0] != "confirmed")

    def create(self) -> bool:
        """False without gh."""
        if not shutil.which("gh"):
            return False
        if self._call(self.command):
            raise RedactloopError(
                f"the branch is pushed, but gh failed; to try again: {shlex.join(self.command)}"
            )
        return True

    def _call(self, words: list[str]) -> int:
        return subprocess.run(words, cwd=self._repo.root, env=child_environment()).returncode
