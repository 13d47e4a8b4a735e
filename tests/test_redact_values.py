"""No ordinary value carries a secret through `redact`, and a `Redactor` fits its application."""

import argparse
import enum
import functools
import json
import logging
import pickle
import traceback
from collections import ChainMap, OrderedDict, UserDict, UserList, UserString, deque
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from email.message import EmailMessage
from pathlib import PurePosixPath
from subprocess import CalledProcessError
from types import MappingProxyType, SimpleNamespace
from urllib.request import Request

import pydantic
import pytest

from redactloop.redact import MASK, Redactor, find_secrets, redact, scrub_text

PASSWORD = "Thorn64Saucer"


@dataclass(frozen=True)
class Login:
    user: str
    password: str = field(repr=False)


@dataclass(slots=True)
class Slotted:
    api_key: str


class Model(pydantic.BaseModel):
    user: str
    password: str


class Plain:
    def __init__(self, secret):
        self.__password = secret


def with_header(secret):
    message = EmailMessage()
    message["Authorization"] = f"Bearer {secret}"
    return message


def chained(secret):
    error = RuntimeError("no connection")
    error.__cause__ = OSError(2, "refused", f"redis://:{secret}@cache.example")
    error.add_note(f"password={secret}")
    return error


KEEP_THEIR_TYPE = {
    "dataclass": lambda s: Login("ana", s),
    "slots": Slotted,
    "pydantic": lambda s: Model(user="ana", password=s),
    "plain": Plain,
    "namespace": lambda s: SimpleNamespace(db=SimpleNamespace(password=s)),
    "arguments": lambda s: argparse.Namespace(password=s),
    "exception": lambda s: ValueError(f"password={s}"),
    "chained": chained,
    "group": lambda s: ExceptionGroup("two", [KeyError(f"password={s}"), KeyError("x")]),
    "process": lambda s: CalledProcessError(1, ["mysql", f"-p{s}"]),
    "deque": lambda s: deque(["--password", s], maxlen=3),
    "user-list": lambda s: UserList([{"password": s}]),
    "user-string": lambda s: UserString(f"password={s}"),
    "request": lambda s: Request("https://api.example", headers={"X-Api-Key": s}),
}
OTHERS = {
    "items": lambda s: {"password": s}.items(),
    "values": lambda s: {"a": f"password={s}"}.values(),
    "keys": lambda s: OrderedDict({f"password={s}": 1}).keys(),
    "mappings": lambda s: ChainMap(UserDict(a=MappingProxyType({"password": s}))),
    "partial": lambda s: functools.partial(print, password=s),
    "memoryview": lambda s: memoryview(f"password={s}".encode()),
    "path": lambda s: PurePosixPath(f"/mnt/password={s}"),
    "enum": lambda s: enum.Enum("Urls", {"DB": f"redis://:{s}@cache.example"}).DB,
    "as-key": lambda s: {Login("ana", s): 1},
    "in-set": lambda s: {Login("ana", s)},
    "message": with_header,
}


@pytest.mark.parametrize("kind", [*KEEP_THEIR_TYPE, *OTHERS])
def test_no_value_carries_a_secret_through(kind):
    make = (KEEP_THEIR_TYPE | OTHERS)[kind]
    value = make(PASSWORD)
    redacted = redact(value)
    assert PASSWORD not in f"{redacted} {redacted!r}"
    assert PASSWORD.encode() not in pickle.dumps(redacted)
    assert MASK.encode() in pickle.dumps(redacted)
    if kind in KEEP_THEIR_TYPE:
        assert type(redacted) is type(value)
        assert PASSWORD.encode() in pickle.dumps(value)


def test_a_copy_keeps_its_other_fields_and_its_causes():
    assert redact([Login("ana", "plain"), Model(user="ana", password="plain")]) == [
        Login("ana", MASK),
        Model(user="ana", password=MASK),
    ]
    printed = "".join(traceback.format_exception(redact(chained(PASSWORD))))
    assert f"refused: 'redis://:{MASK}@cache.example'" in printed
    assert f"no connection\npassword={MASK}" in printed


@pytest.mark.parametrize(
    "value",
    [date(2027, 1, 1), Decimal(1), PurePosixPath("/a"), KeyError("a"), deque("ab"), len, int, json],
    ids=repr,
)
def test_an_object_without_a_secret_stays_the_same_object(value):
    assert redact({"a": value})["a"] is value


def test_a_way_back_to_a_secret_is_cut():
    parent = SimpleNamespace(password=PASSWORD)
    parent.child = SimpleNamespace(parent=parent)
    assert redact(parent).child.parent == MASK
    assert redact(logging.getLogger("shop")).name == "shop"


def test_an_object_that_cleans_up_after_itself_is_not_copied():
    closed = []

    class Connection(SimpleNamespace):
        def __del__(self):
            closed.append(self)

    connection = Connection(password=PASSWORD)
    assert redact(connection) == {"password": MASK}
    assert not closed


@pytest.mark.parametrize("mask", ["***", "<secret>", "(not shown here)", "GONE", "x", "█"])
def test_a_house_mask_is_used_everywhere_and_left_alone(mask):
    redactor = Redactor(mask=mask)
    template = 'password=@ n=1 redis://:@@cache.example {"passcode": "@", "token": "@"}'
    scrubbed = template.replace("@@", "@\0").replace("@", mask).replace("\0", "@")
    text = template.replace("@@", "@\0").replace("@", "Thorn64xSaucer").replace("\0", "@")
    assert redactor.scrub_text(text) == scrubbed
    assert redactor.find_secrets(scrubbed) == []
    assert redactor.scrub_text('{"passcode": 902211}') == f'{{"passcode": "{mask}"}}'
    assert redactor.redact({"passcode": 902211, "pwd": mask}) == {"passcode": mask, "pwd": mask}
    assert redactor.mask == mask


@pytest.mark.parametrize("mask", ["", " ", 'a"b', "a\\b", "a\nb"])
def test_a_mask_that_would_break_its_surroundings_is_refused(mask):
    with pytest.raises(ValueError, match="no quote or backslash"):
        Redactor(mask=mask)


def test_a_used_redactor_works_in_a_process_pool():
    redactor = Redactor(values=["lilac fern"], names=["door"], mask="***", pii=True)
    text = "lilac fern é door=open ana@mail.example"
    assert redactor.redact({"a": text}) == {"a": "*** é door=*** ***"}
    with ProcessPoolExecutor(1) as pool:
        assert pool.submit(redactor.scrub_text, text).result() == "*** é door=*** ***"
    assert pickle.loads(pickle.dumps(find_secrets))("pwd=a1b2c3") == find_secrets("pwd=a1b2c3")


@pytest.mark.parametrize("border", [",", ";", "\t"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "table",
    [
        "user,password,\nana,@,\nbo,@,\n",
        "user,password\nana,@\n\n\n\n\nbo,@",
        "user,password,role\nana,@\nbo\ncy,@,admin\n",
        'user,note,password\nana,"one\n\ntwo, ""three""",@\nbo,,@\n',
        '"user","password",\n"ana","@",\n,"@",\n',
        "\ufeffUser Name,Password (old),e-mail\nana,@,a\nbo,@,b,more\n",
    ],
)
def test_a_password_column_is_read_through_untidy_rows(table, newline, border):
    table = table.replace(",", border).replace("\n", newline)
    assert scrub_text(table.replace("@", PASSWORD)) == table.replace("@", MASK)
