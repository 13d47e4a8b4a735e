"""A rule-based policy to compare with. It knows none of the generator's lists."""

import calendar
import re

from pii_redaction_env.models import PiiRedactionObservation
from redactloop.envs.patterns import mask_identifiers

_TITLES = {"Dr", "Mr", "Ms", *calendar.month_name, *calendar.day_name}
_WORD = re.compile(r"[^\W\d_][\w'-]*")
_IN_MID_SENTENCE = re.compile(r"(?<=[\w,:;] )" + _WORD.pattern)
_AGE = re.compile(r"\b(\d)\d years (?:old|of age)\b")


def redact(text: str, observation: PiiRedactionObservation) -> str:
    if observation.task_id == "easy":
        return mask_identifiers(text)
    names = {word for word in _IN_MID_SENTENCE.findall(text) if word[0].isupper()} - _TITLES
    names = {name for name in names if len(name) > 2 and not name.isupper()}
    text = _WORD.sub(lambda word: "[REDACTED]" if word[0] in names else word[0], text)
    return _AGE.sub(lambda age: f"in their {age[1]}0s", text)
