"""What an agent's turn stores, so that neither its work nor its cost is lost to an interruption."""

from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from redactloop.agents.base import Proposal
from redactloop.repo.diff import unified_diff
from redactloop.repo.ledger import Turn
from redactloop.repo.runs import read_json
from redactloop.saving import replace_file
from redactloop.text import printable

_PROPOSAL, _TURN = TypeAdapter(Proposal), TypeAdapter(Turn)


@dataclass(frozen=True)
class TurnFolder:
    path: Path

    def turn(self) -> Turn | None:
        return read_json(self.path / "turn.json", _TURN)

    def save_turn(self, turn: Turn) -> None:
        replace_file(self.path / "turn.json", _TURN.dump_json(turn, indent=2))

    def save_prompt(self, prompt: str) -> None:
        replace_file(self.path / "prompt.md", prompt.encode(errors="backslashreplace"))

    def proposal(self) -> Proposal | None:
        proposal = read_json(self.path / "proposal.json", _PROPOSAL)
        return proposal and replace(proposal, source=(self.path / "proposal.py.txt").read_bytes())

    def save_proposal(self, proposal: Proposal, target: str, parent: bytes) -> None:
        replace_file(self.path / "proposal.py.txt", proposal.source)
        replace_file(self.path / "proposal.diff", unified_diff(target, parent, proposal.source))
        described = _PROPOSAL.dump_json(_storable(proposal), indent=2)
        replace_file(self.path / "proposal.json", described)

    def moved_to(self, path: Path) -> "TurnFolder":
        path.parent.mkdir(exist_ok=True)
        return TurnFolder(self.path.rename(path))


def _storable(proposal: Proposal) -> Proposal:
    """JSON holds neither arbitrary bytes nor the lone surrogates of an undecodable file name."""
    return replace(
        proposal,
        source=b"",
        description=printable(proposal.description),
        reply=printable(proposal.reply, keep="\n\t"),
        forbidden=printable(proposal.forbidden),
        failure=printable(proposal.failure),
    )
