"""The one-file rule: only the target may change, and it stays a regular file of modest size."""

from collections.abc import Sequence

from redactloop.repo.git import Repo
from redactloop.text import listing

MAX_SOURCE_BYTES = 2**20


def breach(target: str, size: int | None, others: Sequence[str] = (), by: str = "") -> str | None:
    """`size` is None unless the target is a regular file. `by` names who changed `others`."""
    if size is None:
        return f"{target} must stay a regular file, not be deleted or become a symlink"
    if others:
        return f"only {target} may change, but {by} {listing(others)}"
    if size > MAX_SOURCE_BYTES:
        return f"{target} is larger than the limit of {MAX_SOURCE_BYTES >> 20} MB"
    return None


def breach_in_checkout(repo: Repo, base: str, target: str) -> str | None:
    file = repo.root / target
    size = file.stat().st_size if file.is_file() and not file.is_symlink() else None
    others = [name for name in repo.changed_since(base) if name != target]
    return breach(target, size, others, f"since {base[:12]} the checkout changed")


def breach_in_branch(repo: Repo, base: str, head: str, target: str) -> str | None:
    entry = repo.git("ls-tree", "-l", head, "--", f":(literal){target}").split()
    size = int(entry[3]) if entry[:1] in (["100644"], ["100755"]) else None
    others = [name for name in repo.changed_between(base, head) if name != target]
    if found := breach(target, size, others, "the branch changed"):
        return found
    if others := [name for name in repo.touched_between(base, head) if name != target]:
        return f"its history, which a push publishes, touches {listing(others)}; squash it"
    return None
