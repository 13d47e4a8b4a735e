"""Inputs that stall careless redactors: a head, one unit repeated many times, and a tail."""

from dataclasses import dataclass

# Many redactors skip their slow rules unless they first see a word like these.
KEYWORDS = "password passwd pwd secret token key auth bearer cookie credential sig @ :// = :"


@dataclass(frozen=True)
class Awkward:
    head: str
    unit: str
    tail: str = ""
    bare: bool = False  # without the keywords, for rules anchored at the start of the text

    @property
    def name(self) -> str:
        parts = (self.head and repr(self.head), f"{self.unit!r}*N", self.tail and repr(self.tail))
        return "+".join(filter(None, parts))

    def shape(self, keywords: str = "") -> tuple[str, str, str]:
        """The keywords come first: at the end, an `@` could let a stalling match succeed."""
        opening = "" if self.bare else f"{keywords} {KEYWORDS};\n"
        return opening + self.head, self.unit, self.tail


AWKWARD_INPUTS = (
    Awkward("", "A"),
    Awkward("", "A", "!", bare=True),
    Awkward("", "a"),
    Awkward("", "1"),
    Awkward("", " ", "!"),
    Awkward("", "\n", "!"),
    Awkward("", "a_"),
    Awkward("", "aB3-"),
    Awkward("", "word "),
    Awkward("", "eyJ"),
    Awkward("", "key="),
    Awkward("", "http://"),
    Awkward("", "a:", "@"),
    Awkward("postgres://", "u:"),
    Awkward("token ", "QUJD"),
    Awkward("password=", "\\"),
    Awkward("password", " ", "!"),
    Awkward("", "-----BEGIN RSA PRIVATE KEY-----\n"),
    Awkward("", "password=hunter2 "),
    Awkward("token.", "seg.", " ="),
    Awkward("{'password': '", "\\"),
    Awkward('{"password": "', "\\"),
)
