"""What one secret teaches: the rules that would hide it."""

from dataclasses import dataclass
from enum import Enum

from redactloop.agents.builtin.rules import Rule


class Topic(Enum):
    """Lessons are proposed a topic at a time, in this order. The value heads the description.

    Specific topics come first: once a broad rule hides a token, nothing asks for its prefix.
    """

    TOKEN = "Hide tokens by their shape"
    ARMOUR = "Hide the body of armoured blocks"
    URL = "Hide credentials in URLs"
    NAME = "Hide values assigned to secret names"
    SEPARATOR = "Hide named values in more syntaxes"
    PLAIN = "Hide plain words and numbers under secret names"
    CONTEXT = "Hide values by the words around them"
    SEVERAL = "Hide secrets of several kinds"  # the others together; no lesson has it


@dataclass(frozen=True)
class Lesson:
    topic: Topic
    rules: tuple[Rule, ...]
    guesses: tuple[Rule, ...] = ()  # wider rules that the secret suggests but does not need
