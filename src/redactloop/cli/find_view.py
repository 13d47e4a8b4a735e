"""Shows a search for gaps, and the gaps."""

from collections.abc import Sequence
from pathlib import Path

from redactloop.agents.meter import Meter
from redactloop.cases.model import Entry
from redactloop.cli.output import Spinning, say, spinner
from redactloop.cli.spend_view import show_spend
from redactloop.config import Project
from redactloop.gaps.find import Found, find, find_with_agent
from redactloop.gaps.model import Example, Gap
from redactloop.repo.runs import RunOptions
from redactloop.text import counted, listing


def watch_find(project: Project, options: RunOptions, seed: int, shapes: int, rounds: int) -> Found:
    if options.agent == "builtin":
        with spinner(f"trying {shapes:,} shapes"):
            return find(project, seed, shapes)

    from redactloop.agents.asking import make_ask
    from redactloop.gaps.proposals import Proposer

    meter = Meter()
    try:
        with spinner(f"waiting for the {options.agent} agent") as working:
            ask = make_ask(options, project, meter, progress := Spinning(working))
            proposer = Proposer(ask, rounds, options.max_minutes, progress)
            return find_with_agent(project, seed, proposer)
    finally:
        show_spend(meter.total)


def show_found(found: Found) -> None:
    for rank, gap in enumerate(found.gaps, start=1):
        show_gap(gap, f"{rank}.", examples=1)
    if found.troubles:
        say(f"The target raised or stalled on {counted(len(found.troubles), 'shape')}. Mend that")
        say("yourself: in the dev set, such a case would leave nothing to score.")
        _show_example(found.troubles[0])
    if found.tried < found.planned:
        say(f'the target is slow, so half the "timeout" fit {found.tried:,} of {found.planned:,}')
    if found.rejected:
        say(f"rejected earlier, and left out: {listing([gap.id for gap in found.rejected])}")
    failing = sum(gap.count for gap in found.gaps if not gap.slow_inputs)
    say(f"found: {counted(len(found.gaps), 'gap')}, from {failing:,} of {found.tried:,} shapes")


def show_gap(gap: Gap, label: str, examples: int) -> None:
    size = counted(gap.count, "input" if gap.slow_inputs else "shape")
    say(f"{label} {gap.id}: {gap.title} ({size}{f', {gap.scope}' if gap.scope else ''})")
    if gap.shows_more:
        say("    accepting it makes the redactor show more; reject it if it masks this on purpose")
    for example in gap.examples[:examples]:
        _show_example(example)
    for slow_input in gap.slow_inputs:
        say(f"    input:  {slow_input.name}")


def _show_example(example: Example) -> None:
    say(f"    input:  {example.input}")
    if example.output == example.input:
        say(f"    output: the same, from {example.function}")
    else:
        say(f"    output: {example.output}")
        say(f"    fault:  {example.function} {example.problem}")


def show_written(added: Sequence[Entry], replaced: int, path: Path) -> None:
    harmless = sum("must_not_contain" not in entry for entry in added)
    old = f", in place of {replaced} from an earlier find" if replaced else ""
    say(f"wrote {counted(len(added), 'case')} to {path}, {harmless} of them harmless{old}")
