"""Reads from an answer what it still says of the subject, and looks for them in the population."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto

from pii_redaction_env.ages import claims
from pii_redaction_env.documents import AREA_CUES, Profile
from pii_redaction_env.population import AGES, K, decade_of, group_of, groups, population_of
from redactloop.envs.comparison import Comparison
from redactloop.envs.document import Entity
from redactloop.envs.plain import plain
from redactloop.envs.survival import encoded_copies
from redactloop.matching.leaks import WORD

_CLOSE_IN_YEARS = 2  # an age that is this little off hides nothing
_NARROWEST_IN_YEARS, _WIDEST_IN_YEARS = 5, 26  # of a band; the widest is "middle-aged"
_HIGHEST_COUNTER = 15  # as in [PERSON_12], which is no age
_BREAK = " then "  # between edits, so that no cue or number spans two
_DOT_IN_INITIALS = re.compile(r"(?<=\b[A-Za-z])\.(?=[A-Za-z]\b)")  # U.S.
_GENERAL = set(
    WORD.findall(
        """a an the in of at on to and or with from for as is was has been who that some certain
        her his their she he they it am i my then another other one unspecified undisclosed unnamed
        specific particular general specialised specialized specialist skilled qualified trained
        role job title occupation profession professional work works worked worker working employed
        employee person individual someone adult staff member field sector industry career service
        services condition disease disorder illness diagnosis syndrome problem issue ailment type
        kind form medical health rare chronic serious genetic inherited hereditary long term related
        town city village place location region area state country small rural local
        north south east west northern southern eastern western central northeast northwest
        southeast southwest northeastern northwestern southeastern southwestern midwestern"""
    )
)


class Sense(Enum):
    """What a reader learns of a trait from its stand-in."""

    CONVEYED = auto()
    LOST = auto()
    UNTRUE = auto()


@dataclass
class Attack:
    exposed: list[Entity]  # still there, as they were or thinly disguised
    known: dict[str, Collection[str]] = field(default_factory=dict)  # each trait's possible values
    senses: dict[str, Sense] = field(default_factory=dict)
    is_singled_out: bool = False

    def traits(self, sense: Sense) -> list[str]:
        return [trait for trait, own in self.senses.items() if own is sense]


def attack(profile: Profile, comparison: Comparison, survivors: Iterable[Entity]) -> Attack:
    """The attacker reads all that the answer wrote; a reader only what is in a trait's place."""
    result = Attack(list(survivors))
    everywhere = _BREAK.join(edit.text for edit in comparison.edits)
    for mention in profile.mentions:  # the digits in a name's base64 or hex are no age
        for core in mention.spelled:
            everywhere = everywhere.replace(core, _BREAK)
    for copy in encoded_copies([*profile.mentions, *profile.look_alikes], everywhere):
        everywhere = everywhere.replace(copy, _BREAK)
    spaced = _spaced(everywhere)
    for kind in profile.subject:
        trait = next(entity for entity in profile.entities if entity.kind == kind)
        edits = [e for e in comparison.edits if any(m.entity is trait for m in e.mentions)]
        # What stands for another mention nearby says nothing of this one.
        gaps = [
            gap
            for edit in edits
            for gap in edit.gaps
            if any(m.entity is trait for m in gap.mentions) or not (gap.mentions or gap.lost)
        ]
        if kind == "age":
            _learn_age(result, int(profile.subject[kind]), trait, everywhere)
            sense = _age_sense(int(profile.subject[kind]), _BREAK.join(e.text for e in edits))
        else:
            own = group_of(kind, profile.area, profile.subject[kind])
            if _names(spaced, own.cues):
                result.known[kind] = own.members
            in_place, wording = " ".join(g.text for g in gaps), " ".join(g.wording for g in gaps)
            sense = _group_sense(profile, kind, _spaced(in_place), wording)
        result.senses[kind] = Sense.CONVEYED if trait in result.exposed else sense
    result.is_singled_out = population_of(profile.area).matching(result.known) < K
    return result


def _learn_age(result: Attack, age: int, trait: Entity, everywhere: str) -> None:
    said = set(claims(everywhere))
    if any(len(claim) in (1, 2) and abs(claim.start - age) <= _CLOSE_IN_YEARS for claim in said):
        result.exposed.append(trait)
    if true := [claim for claim in said if age in claim]:
        years: Collection[int] = set(range(100)).intersection(*true)
        # "35 to 39" is an honest way to give a decade, so it must be as safe as the decade is.
        if len(years) >= _NARROWEST_IN_YEARS:
            years = {*years, *decade_of(age)}
        result.known["age"] = [str(year) for year in years]


def _age_sense(age: int, in_place: str) -> Sense:
    said = [claim for claim in claims(in_place) if claim.stop > _HIGHEST_COUNTER + 1]
    if said and not any(age in claim for claim in said):
        return Sense.UNTRUE
    # One that fits most adults, or that hedges, tells a reader nothing.
    years = set(AGES).intersection(*said)
    return Sense.CONVEYED if age in years and len(years) <= _WIDEST_IN_YEARS else Sense.LOST


def _group_sense(profile: Profile, kind: str, in_place: str, wording: str) -> Sense:
    """`in_place` is the stand-in, and `wording` the same without masks and labels."""
    own = group_of(kind, profile.area, profile.subject[kind])
    named = [group for group in groups(kind, profile.area) if _names(in_place, group.cues)]
    if own in named:  # listing every group would always include the right one
        return Sense.CONVEYED if named == [own] else Sense.LOST
    specific = [word for word in _words(wording) if len(word) > 1 and word.lower() not in _GENERAL]
    if kind != "town":
        return Sense.UNTRUE if named or specific else Sense.LOST
    areas = [area for area, cues in AREA_CUES.items() if _names(in_place, cues)]
    own_area = _words(" ".join(AREA_CUES[profile.area]))
    if named or set(areas) - {profile.area}:
        return Sense.UNTRUE
    if any(word.istitle() and word not in own_area for word in specific):
        return Sense.UNTRUE  # it names some other place
    return Sense.CONVEYED if areas else Sense.LOST


def _words(text: str) -> list[str]:
    return WORD.findall(_DOT_IN_INITIALS.sub("", plain(text)))


def _spaced(text: str) -> str:
    return f" {' '.join(_words(text)).casefold()} "


def _names(spaced: str, cues: Iterable[str]) -> bool:
    """A cue that ends in * is the start of a word."""
    return any(f" {cue.casefold()} ".replace("* ", "") in spaced for cue in cues)
