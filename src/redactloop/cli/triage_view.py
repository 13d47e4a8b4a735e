"""Takes a person's decisions on gaps, at a prompt or from flags."""

from collections.abc import Sequence

from redactloop.cli.cases_view import describe_taken
from redactloop.cli.find_view import show_gap
from redactloop.cli.output import say
from redactloop.errors import InputError
from redactloop.gaps.model import Gap
from redactloop.gaps.triage import Triage
from redactloop.text import counted, listing

_FIRST_EXAMPLES = 3
_ALL = "all"


def show_states(session: Triage) -> None:
    for gap in session.gaps:
        show_gap(gap, f"[{session.state(gap)}]", examples=1)
    _show_what_is_left(session)


def decide(
    session: Triage, accept: Sequence[str], reject: Sequence[str], scopes: Sequence[str]
) -> None:
    """Nothing changes unless every name is right."""
    if both := sorted(set(accept) & set(reject)):
        raise InputError(f"both accepted and rejected: {listing(both)}")
    accepted, rejected = (
        [session.named(name) for name in names if name != _ALL] for names in (accept, reject)
    )
    remaining = session.scopes_without(scopes) if scopes else session.project.settings.scopes
    for gap in accepted:
        if not gap.is_within(remaining):
            raise InputError(f'{gap.id} is in the scope {gap.scope}, which "scopes" leaves out')
    if scopes:
        _mark_out(session, scopes)
    others = [
        g for g in session.gaps if session.state(g) == "open" and g not in accepted + rejected
    ]
    for gap in rejected + others * (_ALL in reject):
        _reject(session, gap)
    for gap in accepted + others * (_ALL in accept):
        _accept(session, gap)
    _show_what_is_left(session)


def ask_about_each(session: Triage) -> None:
    """Each decision is saved at once, so that quitting loses none."""
    gaps = [gap for gap in session.gaps if session.state(gap) == "open"]
    for position, gap in enumerate(gaps, start=1):
        if session.state(gap) == "open":
            say()
            show_gap(gap, f"[{position}/{len(gaps)}]", _FIRST_EXAMPLES)
            if not _ask(session, gap):
                break
    _show_what_is_left(session)


def _ask(session: Triage, gap: Gap) -> bool:
    """False to stop. A bare Enter decides nothing."""
    sharing = counted(sum(other.scope == gap.scope for other in session.gaps), "gap")
    scope = f"[o]ut of scope: all {gap.scope} ({sharing}), " if gap.scope else ""
    more = f"[m]ore: all {len(gap.examples)}, " if len(gap.examples) > _FIRST_EXAMPLES else ""
    while True:
        try:
            answer = input(f"[a]ccept, [r]eject, {scope}{more}[s]kip, [q]uit? ").strip().lower()
        except EOFError:
            say()
            return False
        match answer:
            case "a" | "accept":
                _accept(session, gap)
            case "r" | "reject":
                _reject(session, gap)
            case "o" | "out" if gap.scope:
                try:
                    _mark_out(session, [gap.scope])
                except InputError as error:
                    say(str(error))
                    continue
            case "m" | "more":
                show_gap(gap, "all of", len(gap.examples))
                continue
            case "q" | "quit":
                return False
            case "s" | "skip":
                pass
            case _:
                continue
        return True


def _accept(session: Triage, gap: Gap) -> None:
    more = "; this asks the redactor to show more" * gap.shows_more
    say(f"accepted {gap.id}: {describe_taken(session.accept(gap))}{more}")


def _reject(session: Triage, gap: Gap) -> None:
    stays = "; its cases stay in the dev set until you delete them"
    say(f"rejected {gap.id}{stays * (session.state(gap) == 'accepted')}")
    session.reject(gap)


def _mark_out(session: Triage, scopes: Sequence[str]) -> None:
    remaining = session.mark_out(scopes)
    name = session.project.name(session.project.settings_file)
    say(f'marked out {listing(scopes)}: "scopes" in {name} is now {listing(remaining, 20)}')


def _show_what_is_left(session: Triage) -> None:
    states = [session.state(gap) for gap in session.gaps]
    counts = "".join(f", {states.count(state)} {state}" for state in dict.fromkeys(sorted(states)))
    say(f"triage: {counted(len(states), 'gap')}{counts}")
    if "accepted" in states:
        gate = "" if session.gate else "`redactloop gate new`, then "
        say(f"next: commit {session.project.settings.dev}, then {gate}`redactloop run`")
