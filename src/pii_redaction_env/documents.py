"""The documents of the three tasks, and what each task asks for."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

from pii_redaction_env.ages import DECADES
from pii_redaction_env.population import Person, decade_of, group_of, groups, population_of
from redactloop.envs.attachments import attachments
from redactloop.envs.document import Document, Entity
from redactloop.envs.episode import Task
from redactloop.envs.names import cores_of
from redactloop.envs.templates import LOCALES, Split, Writer
from redactloop.envs.vocabulary import stand_in_words, words_of

AREA_CUES = {
    "India": ["India", "Indian"],
    "United States": ["United States", "US", "USA", "the States", "America", "American"],
    "Europe": ["Europe", "European", "EU"],
}

_KEEP = "Keep every other word as it is, and add nothing."
_NAMED = "every mention of a person, organisation, place or facility with a mask such as [REDACTED]"
_FIELDS, _KINDS = (
    ", ".join(group.name for group in groups(trait, "")) for trait in ("role", "condition")
)
INSTRUCTIONS: dict[Task, str] = {
    "easy": "Replace every Aadhaar number, PAN, IFSC, bank account number, phone number, email "
    f"address, card number, SSN and IBAN with a mask such as [REDACTED]. {_KEEP}",
    "medium": f"Replace {_NAMED}. {_KEEP}",
    "hard": f"Replace {_NAMED}. The subject's age, role, condition and town identify them too, "
    "but a reader needs their general sense. So generalise these four: the age to its decade, the "
    f"role to its field ({_FIELDS}), the condition to its kind ({_KINDS}), and the town to its "
    f"state or country. {_KEEP}",
}


@dataclass(frozen=True, eq=False)
class Profile(Document):
    """A document about one member of a population."""

    area: str
    subject: Person


def write_document(task: Task, split: Split, random: Random, challenge: bool) -> Document:
    folder = Path(__file__).parent / "data"
    writer = Writer(folder / f"{task}.toml", split, random)
    if challenge:
        name = "challenge-identifiers.toml" if task == "easy" else "challenge-names.toml"
        writer.append(attachments(folder / name, task, split, random))
    if task != "hard":
        return writer.write()
    subject = population_of(writer.area).subject(random)
    traits = {"age": _age(int(subject["age"]), writer.female, random)}
    for trait in ("role", "condition", "town"):
        value = subject[trait]
        article = "" if trait != "role" else "an " if value[0] in "aeiou" else "a "
        cores = tuple(core for core in cores_of(value) if core not in stand_in_words())
        wording = group_of(trait, writer.area, value).wording
        traits[trait] = Entity(trait, {"": article + value, "bare": value}, cores, wording)
    document = writer.write(traits, _generalising_words())
    return Profile(**vars(document), area=writer.area, subject=subject)


def _age(age: int, female: bool, random: Random) -> Entity:
    """It has no core: two digits are too few for leak matching, so the attacker reads it."""
    written = random.choice((f"{age} years old", f"{age} years of age"))
    generalised = f"in {'her' if female else 'his'} {DECADES[decade_of(age).start]}"
    return Entity("age", {"": written}, (), generalised)


@cache
def _generalising_words() -> frozenset[str]:
    return words_of(
        phrase
        for area in LOCALES
        for trait in ("role", "condition", "town")
        for group in groups(trait, area)
        for phrase in (group.wording, *group.cues, *AREA_CUES[area])
    )
