"""The model's tools. They work on a draft of the target in memory, and name no path."""

import re
from typing import Any, ClassVar

from anthropic.types import ToolParam
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from redactloop.agents.base import Brief
from redactloop.agents.causes import causes_of
from redactloop.agents.failures import describe_causes
from redactloop.agents.prompt import describe_objections
from redactloop.cases.model import as_text
from redactloop.errors import CandidateError
from redactloop.judge.guards import reach
from redactloop.judge.guards.change import Change
from redactloop.judge.objections import objections
from redactloop.repo.one_file import MAX_SOURCE_BYTES
from redactloop.schema import first_problem
from redactloop.text import counted, one_line, quoted

FAILURES, COUNTEREXAMPLES, LONGEST_OUTPUT = 4000, 12_000, 4000  # characters
# Of source, for each token of a reply: code is dense, and the model thinks first.
BYTES_PER_REPLY_TOKEN = 2


class ToolError(Exception):
    """Goes back to the model, which may mend it."""


class Draft:
    """The model sees plain text; the file keeps its encoding and its line ends."""

    def __init__(self, brief: Brief, reply_tokens: int) -> None:
        self.brief = brief
        fits = len(brief.start) <= BYTES_PER_REPLY_TOKEN * reply_tokens
        self.tools = {tool.name: tool for tool in _TOOLS if fits or tool is not Rewrite}
        self.source = self.last_parsed = brief.start
        self.text = self._original = brief.text
        self._encoding = brief.language.encoding(brief.source)
        first_end = re.search(rb"\r\n?|\n", brief.source)
        self._newline = first_end[0].decode() if first_end else "\n"

    def change_to(self, text: str) -> str:
        text = text.replace("\r\n", "\n")
        try:
            source = text.replace("\n", self._newline).encode(self._encoding)
        except UnicodeEncodeError as error:
            character = ascii(error.object[error.start])
            raise ToolError(f"{self._encoding} cannot hold {character}; write an escape") from None
        if len(source) > MAX_SOURCE_BYTES:
            raise ToolError(f"the target may not be larger than {MAX_SOURCE_BYTES >> 20} MB")
        self.text, self.source = text, self.brief.start if text == self._original else source
        try:
            self.brief.language.literals(source)
        except CandidateError as error:
            raise ToolError(f"the edit was made, but the draft no longer parses: {error}") from None
        self.last_parsed = self.source
        return "Done."

    def runnable(self) -> bytes:
        """Impure code would be reverted anyway, and through it a model could read files."""
        if refusal := reach.in_source(self.brief.language, self.brief.source, self.source):
            raise ToolError(f"the draft was not run: {refusal}")
        return self.source


class Tool(BaseModel):
    """A subclass's docstring and fields are what the model is told."""

    model_config = ConfigDict(extra="forbid")
    name: ClassVar[str]

    def use(self, draft: Draft) -> str:
        raise NotImplementedError


class View(Tool):
    """Shows the draft as it now stands. It starts as the target in the brief."""

    name = "view_target"

    def use(self, draft: Draft) -> str:
        return draft.text or "The draft is empty."


class Replace(Tool):
    """Replaces one exact string in the draft. It must occur exactly once."""

    name = "replace_string"
    old: str = Field(min_length=1, description="The text to replace, indentation included")
    new: str

    def use(self, draft: Draft) -> str:
        old = self.old.replace("\r\n", "\n")
        count = draft.text.count(old)
        if count == 0:
            raise ToolError("`old` is not in the draft; view the draft and copy the text exactly")
        if count > 1:
            raise ToolError(f"`old` occurs {count} times; add neighbouring text to make it unique")
        return draft.change_to(draft.text.replace(old, self.new))


class Rewrite(Tool):
    """Replaces the whole draft."""

    name = "rewrite_target"
    source: str = Field(min_length=1, description="The complete new file")

    def use(self, draft: Draft) -> str:
        return draft.change_to(self.source.removesuffix("\n") + "\n")


class Try(Tool):
    """Runs each scored function of the draft on a string, and shows what it returns."""

    name = "try_string"
    text: str

    def use(self, draft: Draft) -> str:
        functions = draft.brief.functions
        calls = [(function, self.text) for function in functions]
        outputs = draft.brief.drafts.outputs(draft.runnable(), calls)
        return "\n".join(
            f"{function}: {quoted(as_text(output), LONGEST_OUTPUT)}"
            for function, output in zip(functions, outputs, strict=True)
        )


class Score(Tool):
    """Scores the draft and runs the guards. The judge adds only long inputs and the unit tests."""

    name = "score_draft"

    def use(self, draft: Draft) -> str:
        brief, drafts = draft.brief, draft.brief.drafts
        verdict = drafts.verdict(draft.runnable())
        if not verdict.version:
            raise ToolError(f"{verdict.status}: {one_line(verdict.reason, 1000)}")
        change = Change(drafts.base, drafts.parent, verdict.version)
        before, after = brief.score.metric, verdict.version.score.metric
        summary = (
            f"The metric goes from {before} to {after}: {counted(len(change.fixed), 'pair')} "
            f"fixed, {after - before + len(change.fixed)} broken."
        )
        if refusal := verdict.refusal:
            found = objections(change, refusal, quick=True) if change.fixed else [refusal]
            said = describe_objections(found, COUNTEREXAMPLES)
            return f"{summary} The judge would refuse it:\n\n{said}"
        left = causes_of(brief.own(verdict.version.score.failures), verdict.version.patterns)
        still = f" Still failing:\n\n{describe_causes(left, FAILURES)}" if left else ""
        return f"{summary} No guard objects.{still}"


_TOOLS: tuple[type[Tool], ...] = (View, Replace, Rewrite, Try, Score)


def definitions(draft: Draft) -> list[ToolParam]:
    schemas = {name: tool.model_json_schema() for name, tool in draft.tools.items()}
    return [
        {"name": name, "description": schema.pop("description"), "input_schema": schema}
        for name, schema in schemas.items()
    ]


def use_tool(name: str, arguments: dict[str, Any], draft: Draft) -> str:
    if name not in draft.tools:
        raise ToolError(f"there is no tool {quoted(name)}; the tools are {', '.join(draft.tools)}")
    try:
        return draft.tools[name].model_validate(arguments).use(draft)
    except ValidationError as error:
        raise ToolError(f"nothing was done: {first_problem(error)}") from None
    except CandidateError as error:
        raise ToolError(f"{error.status}: {one_line(str(error), 1000)}") from None
