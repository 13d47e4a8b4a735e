"""Shows what the episodes of `env play` add up to."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from statistics import fmean

from redactloop.cli.output import complain, say
from redactloop.envs.evaluation import Figures, figures_by_task
from redactloop.envs.play import Outcome
from redactloop.text import counted

_HEADINGS = ("task", "kind", "entities", "leaked", "dropped", "over-masked", "changed", "score")


def show_table(played: Sequence[Outcome]) -> None:
    """On standard error, since standard output is for the log's lines alone."""
    rows: list[Sequence[str]] = []
    for task, figures in figures_by_task(played).items():
        totals = f"{figures.over_masking_rate:.1%}", str(figures.changed_facts)
        rows.append([task, "all", *_cells(figures), *totals, f"{figures.score:.3f}"])
        rows += [["", kind, *_cells(own), "", "", ""] for kind, own in figures.kinds.items()]
        if figures.look_alikes:
            lost = f"{figures.look_alikes_lost / figures.look_alikes:.1%}"
            rows.append(["", "look-alike", str(figures.look_alikes), "", "", lost, "", ""])
    widths = [max(map(len, column)) for column in zip(_HEADINGS, *rows, strict=True)]
    for row in (_HEADINGS, *rows) if rows else ():
        names = (cell.ljust(width) for cell, width in zip(row[:2], widths, strict=False))
        numbers = (cell.rjust(width) for cell, width in zip(row[2:], widths[2:], strict=True))
        complain("  ".join([*names, *numbers]).rstrip())
    failed = sum(outcome.failure is not None for outcome in played)
    note = f" ({failed} failed and scored 0)" if failed else ""
    complain(f"mean score of {counted(len(played), 'episode')}: {_mean(played):.3f}{note}")


def _cells(figures: Figures) -> list[str]:
    return [str(figures.entities), f"{figures.leak_rate:.1%}", f"{figures.drop_rate:.1%}"]


def _mean(played: Sequence[Outcome]) -> float:
    return fmean(outcome.score for outcome in played)


def show_json(played: Sequence[Outcome], settings: Mapping[str, object]) -> None:
    document = {
        "format": 1,
        **settings,
        "score": _mean(played),
        "tasks": {task: asdict(figures) for task, figures in figures_by_task(played).items()},
        "episodes": [
            {
                "seed": outcome.seed,
                "score": outcome.score,
                "rewards": outcome.rewards,
                "error": outcome.failure and str(outcome.failure),
            }
            for outcome in played
        ],
    }
    say(json.dumps(document, indent=2), keep="\n")
