"""Unseen variants of a case that a person or a model wrote, for the gate.

A variant keeps only what tells the secret from other text, so that a fix for the case's wording
fixes none of them.
"""

import random
import re

from redactloop.cases.generator.fillers import Fillers
from redactloop.cases.generator.model import Catalogue, Slot, Template
from redactloop.cases.kinds import Kind, kind_of
from redactloop.cases.model import Entry, replace_in
from redactloop.text import slug

VARIANTS = 12
ORIGINS = ("report", "agent")  # the generator's own cases have their held-back compositions

_KEY = re.compile(r"(?<!\S)(?P<lead>\S*?)(?P<key>[^\W\d][\w.-]+)(?P<gap>[^\w\n,;]{1,12})\Z")
_WORD_BEFORE = re.compile(r"\S+ \Z")
_SHORT_FLAG = re.compile(r"(?<!\S)(?:-[A-Za-z]|--user)[ =]\Z")
_USER = re.compile(r"""(?: -[A-Za-z] | --user[ =]|://)["']?([\w.-]+)(?=[:%]<<)""")
_HOST = re.compile(r">>:?@([\w-]+(?:\.[\w-]+)+)")
_TEXTS = ("input", "must_not_contain")
_CUES = ("auth", "cookie")
_SAYS_NOTHING = ("value", "val", "data", "text", "default", "content", "is", "was")


def variants_of(entry: Entry, catalogue: Catalogue, chance: random.Random) -> list[Entry]:
    variants = []
    settings = _settings(entry, catalogue)
    for number in range(VARIANTS):
        template, core = settings[number % len(settings)]
        fillers = Fillers(catalogue.for_gate(), chance)
        for slot, pattern in (("user", _USER), ("host", _HOST)):  # or a fix for that one would do
            if found := pattern.search(core):
                other = fillers.one(Slot(slot, None, is_optional=slot == "user"))
                core = core[: found.start(1)] + other + core[found.end(1) :]
        text = fillers.fill(template, text=core, value=core)
        kept = [piece for piece in _listed(entry, "must_contain") if piece in core]
        secrets = _listed(entry, "must_not_contain")
        family = slug(entry.get("family") or "report")
        variant: Entry = {
            **{key: entry[key] for key in ("values", "scope", "family") if key in entry},
            "id": f"{'' if secrets else 'keep-'}{family}-{chance.getrandbits(40):010x}",
            "input": text,
            "must_not_contain": secrets,
            "must_contain": [*kept, *fillers.kept],
        }
        numbers = {
            s: kind.invented(s, chance) for s in secrets if (kind := _written_kind(s, entry))
        }
        variants.append(variant | replace_in({key: variant[key] for key in _TEXTS}, numbers))
    return variants


def can_vary(entry: Entry) -> bool:
    """Its secrets must be drawn, or the gate would hold values that agents have seen."""
    secrets = _listed(entry, "must_not_contain")
    text = entry["input"]
    return isinstance(text, str) and all(
        secret in text and ("<<" in secret or _written_kind(secret, entry)) for secret in secrets
    )


def _written_kind(secret: str, entry: Entry) -> Kind | None:
    """That of a personal number, which stands in a case as it is, and is invented anew."""
    kind = kind_of(secret, entry["input"], entry.get("scope"))
    return kind if kind and not kind.is_words else None


def _listed(entry: Entry, key: str) -> list[str]:
    value = entry.get(key) or []
    return [value] if isinstance(value, str) else value


def _settings(entry: Entry, catalogue: Catalogue) -> list[tuple[Template, str]]:
    text, secrets = entry["input"], _listed(entry, "must_not_contain")
    secret = max(secrets, key=len, default="")
    whole = [(frame, text) for frame in catalogue.frames]
    if not secret or not all(other in secret for other in secrets):
        return whole
    settings = []
    if keyed := _with_its_key(text, secret, catalogue):
        settings += [(frame, keyed) for frame in catalogue.frames]
    if secret.find("<<") >= 3:  # a public prefix gives it away anywhere
        settings += [
            (carrier.template, secret) for carrier in catalogue.carriers if carrier.is_bare
        ]
    return settings or whole


def _with_its_key(text: str, secret: str, catalogue: Catalogue) -> str | None:
    """From the key that syntax ties to the secret, up to the next blank, if the key says it all."""
    before, _, after = text.partition(secret)
    before = before[-200:]
    match = _KEY.search(before)
    if not match or match["key"].lower() in _SAYS_NOTHING:
        return None
    if not (re.search(r"[=:>]", match["gap"]) or match["lead"].endswith("--")):
        return None
    start = match.start()
    cues = {*_CUES, *(name.words[-1] for name in catalogue.names)}
    in_key, earlier = (
        any(cue in part.lower() for cue in cues) for part in (match[0], before[:start])
    )
    # In `Cookie: a=...` and `curl -u warehouse:...` the clue comes before the last word.
    if not in_key and (earlier or _SHORT_FLAG.search(before[:start])):
        return None
    # In `door code: ...` the last word may not be the whole name.
    is_phrase = not match["lead"] and match["key"].isalpha() and match["gap"].startswith(": ")
    if is_phrase and (word := _WORD_BEFORE.search(before[:start])):
        start = word.start()
    return before[start:] + secret + re.split(r"\s", after, maxsplit=1)[0]
