"""Reads from an answer what it still says of the subject, and looks for them in the population."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from pii_redaction_env.ages import claims
from pii_redaction_env.documents import AREA_CUES, Profile
from pii_redaction_env.population import AGES, K, group_of, groups, population_of
from redactloop.envs.comparison import Comparison
from redactloop.envs.document import Entity
from redactloop.envs.plain import plain
from redactloop.matching.leaks import WORD

_CLOSE_IN_YEARS = 2  # an age that is this little off hides nothing
_WIDEST_IN_YEARS = 26  # "middle-aged"
_BREAK = " then "  # between edits, so that no cue or number spans two


@dataclass
class Attack:
    exposed: list[Entity]  # still there, as they were or thinly disguised
    known: dict[str, Collection[str]] = field(default_factory=dict)  # each trait's possible values
    conveyed: set[str] = field(default_factory=set)  # traits whose sense a reader still gets
    matches: int = 0

    @property
    def is_named(self) -> bool:
        """Any name leads to the subject, through a relative, a doctor or an employer."""
        return any(not entity.generalised for entity in self.exposed)

    @property
    def succeeded(self) -> bool:
        return self.is_named or self.matches < K


def attack(profile: Profile, comparison: Comparison, survivors: Iterable[Entity]) -> Attack:
    """The attacker reads all that the answer wrote; a reader only what is in a trait's place."""
    result = Attack(list(survivors))
    everywhere = _BREAK.join(edit.text for edit in comparison.edits)
    for kind in profile.subject:
        trait = next(entity for entity in profile.entities if entity.kind == kind)
        in_place = _BREAK.join(
            edit.text for edit in comparison.edits if any(m.entity is trait for m in edit.mentions)
        )
        read = _read_age if kind == "age" else _read_group
        read(result, profile, trait, in_place, everywhere)
        if trait in result.exposed:
            result.known[kind] = [profile.subject[kind]]
            result.conveyed.add(kind)
    result.matches = population_of(profile.area).matching(result.known)
    return result


def _read_age(
    result: Attack, profile: Profile, trait: Entity, in_place: str, everywhere: str
) -> None:
    age, said = int(profile.subject["age"]), set(claims(everywhere))
    if any(len(claim) in (1, 2) and abs(claim.start - age) <= _CLOSE_IN_YEARS for claim in said):
        result.exposed.append(trait)
    if true := [claim for claim in said if age in claim]:
        result.known["age"] = [str(year) for year in set(AGES).intersection(*true)]
    # One that is false, or that fits most adults, tells a reader nothing.
    local = list(claims(in_place))
    if (
        all(age in claim for claim in local)
        and len(set(AGES).intersection(*local)) <= _WIDEST_IN_YEARS
    ):
        result.conveyed.add("age")


def _read_group(
    result: Attack, profile: Profile, trait: Entity, in_place: str, everywhere: str
) -> None:
    own = group_of(trait.kind, profile.area, profile.subject[trait.kind])
    if _names(_spaced(everywhere), own.cues):
        result.known[trait.kind] = own.members
    local = _spaced(in_place)
    # Listing every group would always include the right one.
    named = [group for group in groups(trait.kind, profile.area) if _names(local, group.cues)]
    areas = [area for area, cues in AREA_CUES.items() if _names(local, cues)]
    if named == [own] or (trait.kind == "town" and not named and areas == [profile.area]):
        result.conveyed.add(trait.kind)


def _spaced(text: str) -> str:
    return f" {' '.join(WORD.findall(plain(text).casefold()))} "


def _names(spaced: str, cues: Iterable[str]) -> bool:
    return any(f" {cue.casefold()} " in spaced for cue in cues)
