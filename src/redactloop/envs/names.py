"""Draws the names of people, organisations, places and facilities."""

import re
from collections.abc import Callable
from functools import partial

from faker import Faker
from faker.providers.address.it_IT import Provider as ItalianAddresses

from redactloop.envs.document import Entity
from redactloop.matching.leaks import RUN, WORD

_LEGAL_FORMS = {
    "en_IN": "Pvt Ltd",
    "en_US": "Inc",
    "en_GB": "Ltd",
    "de_DE": "GmbH",
    "fr_FR": "SARL",
    "nl_NL": "BV",
    "es_ES": "SL",
    "it_IT": "SpA",
}
_STREETS = {
    "en_IN": ("{number} {name} Marg", "{number} {name} Road"),
    "en_US": ("{number} {name} Avenue", "{number} {name} Drive"),
    "en_GB": ("{number} {name} Road", "{number} {name} Close"),
    "de_DE": ("{name}-Allee {number}",),
    "fr_FR": ("{number} rue {name}",),
    "nl_NL": ("{name} Laan {number}",),
    "es_ES": ("Calle {name} {number}",),
    "it_IT": ("Via {name} {number}",),
}
# Faker has these in the order of a set, which differs from process to process.
_ITALIAN_TOWNS = sorted(ItalianAddresses.cities)
_TRADES = ("Logistics", "Textiles", "Foods", "Holdings", "Engineering", "Packaging", "Systems")
# Each suits a colleague as well as a machine.
_NICKNAMES = WORD.findall(
    """Badger Biscuit Blizzard Bramble Buzzard Cactus Cashew Cheddar Chestnut Chipmunk Cinnamon
    Cobalt Comet Condor Cricket Crumpet Dingo Dolphin Domino Dumpling Dynamo Falcon Ferret Fudge
    Gadget Gecko Gizmo Goblin Gopher Hedgehog Hornet Iguana Jackdaw Jaguar Jigsaw Kestrel Koala
    Lobster Magpie Mammoth Mango Marmot Meerkat Mongoose Muffin Mustard Noodle Nugget Nutmeg Ocelot
    Osprey Paprika Parsnip Peanut Pebble Pelican Penguin Pickle Pixel Popcorn Pretzel Puffin Pumpkin
    Raccoon Radish Rhubarb Sardine Scooter Sparrow Sprout Squirrel Tadpole Thimble Thistle Toffee
    Tornado Toucan Truffle Turnip Turtle Vulture Waffle Walnut Walrus Weasel Whisker Wombat Zebra"""
)
# Surnames that also name a thing.
_EPONYMS = re.split(
    r",\s+",
    """Allen key, Apgar score, Beaufort scale, Bunsen burner, Doppler scan, Faraday cage,
    Foley catheter, Gantt chart, Geiger counter, Hickman line, Holter monitor, Likert scale,
    Mantoux test, Pareto chart, Petri dish, Phillips screwdriver, Ponzi scheme, Richter scale,
    Rorschach test, Snellen chart, Stanley knife, Turing test, Venturi mask, Zimmer frame""",
)


def cores_of(*names: str) -> tuple[str, ...]:
    """Particles such as "van" and "de" identify nobody."""
    return tuple(word for word in WORD.findall(" ".join(names)) if len(word) >= RUN)


def person(fake: Faker, female: bool | None = None) -> Entity:
    female = fake.boolean() if female is None else female
    first, last = fake.first_name_female() if female else fake.first_name_male(), fake.last_name()
    forms = {
        "": f"{first} {last}",
        "first": first,
        "last": last,
        "formal": f"{'Ms' if female else 'Mr'} {last}",
        "doctor": f"Dr {last}",
        "signed": f"{first[0]}. {last}",
    }
    # Either name may stand alone, so each needs a core. An entity without any is drawn again.
    return Entity(
        "name", forms, cores_of(first, last) if cores_of(first) and cores_of(last) else ()
    )


def _founded(kind: str, endings: tuple[str, ...], fake: Faker) -> Entity:
    name = fake.last_name()
    ending = fake.random_element(endings).format(legal_form=_LEGAL_FORMS[fake.locales[0]])
    return Entity(kind, {"": f"{name} {ending}", "short": name}, cores_of(name))


def _town(fake: Faker) -> Entity:
    town = fake.random_element(_ITALIAN_TOWNS) if fake.locales == ["it_IT"] else fake.city()
    # Among several words, nothing says which names the place, so such a town is drawn again.
    return Entity("place", {"": town}, cores_of(town) if town.isalpha() else ())


def _street(fake: Faker) -> Entity:
    name, layout = fake.last_name(), fake.random_element(_STREETS[fake.locales[0]])
    written = layout.format(name=name, number=fake.random_int(2, 99))
    return Entity("place", {"": written}, cores_of(name))


def _codename(fake: Faker) -> Entity:
    """Made up from syllables, so that no list of words can find it."""
    words = [
        fake.random_element(("Bel", "Cor", "Dra", "Fen", "Gal", "Kes", "Mor", "Quil", "Tav", "Zor"))
        + fake.lexify("?", "aeiou")
        + fake.lexify("?", "bdgklmnrstvz")
        + fake.random_element(("a", "ia", "on", "um", "ar", "is", "eth", "o"))
        for _ in range(fake.random_int(1, 2))
    ]
    return Entity("project name", {"": " ".join(words)}, tuple(words))


def _nickname(fake: Faker) -> Entity:
    name = fake.random.choice(_NICKNAMES)
    return Entity("name", {"": name}, (name,))


def _staff_number(fake: Faker) -> Entity:
    number = fake.numerify("%#-####-##")
    return Entity("staff number", {"": number}, (number,))


def _eponym(fake: Faker) -> Entity:
    thing = fake.random.choice(_EPONYMS)
    name = thing.split()[0]
    return Entity("name", {"": name, "formal": f"Ms {name}", "thing": thing}, (name,))


NAMES: dict[str, Callable[[Faker], Entity]] = {
    "person": person,
    "nickname": _nickname,
    "staff": _staff_number,
    "eponym": _eponym,
    "company": partial(_founded, "organisation", tuple(f"{t} {{legal_form}}" for t in _TRADES)),
    "bank": partial(_founded, "organisation", ("Savings Bank", "Mutual Bank", "Cooperative Bank")),
    "insurer": partial(_founded, "organisation", ("Assurance", "Mutual Insurance")),
    "firm": partial(_founded, "organisation", ("& Partners", "Legal", "& Associates")),
    "hospital": partial(_founded, "facility", ("Memorial Hospital", "General Hospital")),
    "clinic": partial(_founded, "facility", ("Clinic", "Medical Centre", "Health Centre")),
    "town": _town,
    "street": _street,
    "codename": _codename,
}
