"""The rules for structured identifiers that both baselines use."""

import re

_IDENTIFIER = re.compile(
    r"""(?<![\w.+-]) [\w.+-]+ @ [\w-]+ (?:\.[\w-]+)+               # email
      | \b [A-Z]{2}\d\d (?:\ ?[A-Z0-9]{4}){3,7} (?:\ ?[A-Z0-9]{1,3})? \b  # IBAN
      | \b [A-Z]{5}\d{4}[A-Z] \b | \b [A-Z]{4}0[A-Z0-9]{6} \b       # PAN, IFSC
      | (?<![\w-]) [+(]? \d (?:[ .)-]{0,2}\d){7,19} \b              # eight digits or more
    """,
    re.VERBOSE,
)


def mask_identifiers(text: str) -> str:
    return _IDENTIFIER.sub("[REDACTED]", text)
