"""Shows what was added to case files, and how two of them differ."""

import json

from redactloop.cli.output import say
from redactloop.config import Project
from redactloop.gaps.intake import Taken
from redactloop.gaps.reports import Added
from redactloop.gaps.upkeep import Comparison
from redactloop.text import counted, listing


def describe_taken(taken: Taken) -> str:
    if taken.slow_inputs:
        return f"the growth guard now tries {counted(taken.slow_inputs, 'more input')}"
    if not taken.cases:
        return "nothing new"
    hidden = "" if taken.variants is None else f", {taken.variants} unseen variants to the gate"
    return f"{counted(taken.cases, 'case')} to the dev set{hidden}"


def show_added(added: Added, project: Project) -> None:
    say(json.dumps(added.entry, ensure_ascii=False))
    say(f"added {added.entry['id']}: {describe_taken(added.taken)}")
    secrets = added.entry.get("must_not_contain", ())
    if numbers := [text for text in secrets if "<<" not in text]:
        say(f"invented, in the same layout and as valid as yours: {listing(numbers)}")
    starts = {text.partition("<<")[0] for text in secrets if text not in numbers}
    if prefixes := sorted(start for start in starts if start.strip("-_.")):
        say(f"kept as a public prefix: {listing(prefixes)}; --prefix '' would keep none")
    if added.others:
        say(
            f"also drawn anew, since it may be secret: {listing(added.others)}; "
            "--secret would have it hidden, and --keep would store it as it is"
        )
    if added.taken.variants is None:
        say("there is no gate yet; `redactloop gate new` will put variants of this case in it")
    if added.outcome.passed:
        say("today: it passes, so it guards against a regression and gives the loop nothing to fix")
    else:
        say(f"today: it fails, as {added.outcome.pair.function} {added.outcome.pair.problems()[0]}")
    say(f"next: check that nothing real is left in the case, and commit {project.settings.dev}")


def show_comparison(comparison: Comparison) -> None:
    if comparison.is_identical:
        say(f"corpus: byte-identical to {comparison.other}")
        return
    say(f"corpus: differs from {comparison.other}")
    differences = {
        "only here": comparison.only_here,
        "only there": comparison.only_there,
        "changed": comparison.changed,
    }
    for how, ids in differences.items():
        if ids:
            say(f"{how}: {listing(ids, 20)}")
    if not any(differences.values()):
        say("the cases are the same; their order, the layout, the line ends or the header is not")
