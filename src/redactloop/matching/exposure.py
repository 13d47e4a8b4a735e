"""Finds the text of an input that one output shows and an earlier one hid."""

import re
from collections import Counter
from collections.abc import Sequence

from redactloop.matching.leaks import RUN, WORD
from redactloop.matching.masks import cut_masks

# Before a mask these say what kind of credential it hides, and nothing of the credential.
_PUBLIC_BEFORE_MASK = re.compile(
    r"""(?<![\w-]) (?: (?i:bearer|basic|digest|token|apikey|negotiate|ntlm) [ ]
                     | (?:[a-z]{2,8}\d{0,2}[-_]){1,3} | AKIA | ASIA | AIza | eyJ ) (?=\0)""",
    re.VERBOSE,
)


def newly_shown_words(given: str, before: str, after: str) -> list[str]:
    """Words and parts of words, where nobody knows which text is the secret."""
    old, new = (
        Counter(WORD.findall(_PUBLIC_BEFORE_MASK.sub("", cut_masks(output, "", ()))))
        for output in (before, after)
    )
    gone = "\0".join(old - new)  # a further mask leaves parts of these
    return [word for word in new - old if word in given and word not in gone]


def newly_shown_secrets(given: str, secrets: Sequence[str], before: str, after: str) -> list[str]:
    """Those of which `after` shows a part that `before` does not."""
    hidden = [secret for secret in secrets if secret not in before]
    if not hidden:
        return []
    context = given
    for secret in sorted(secrets, key=len, reverse=True):
        context = context.replace(secret, "\0")
    shown = cut_masks(after, "", ())
    short = {word for word in WORD.findall(shown) if len(word) < RUN}

    def is_shown(secret: str) -> bool:
        starts = range(0, len(secret) - RUN + 1, 1 + len(secret) // 200)
        runs = filter(str.isalnum, (secret[start : start + RUN] for start in starts))
        if any(run in shown and run not in before and run not in context for run in runs):
            return True
        ends = {end for length in range(1, RUN) for end in (secret[:length], secret[-length:])}
        return any(end not in context and end not in before for end in ends & short)

    return list(filter(is_shown, hidden))
