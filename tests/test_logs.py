"""The `logging` integration, through real loggers and handlers."""

import configparser
import io
import json
import logging
import logging.handlers
import queue
import random
import subprocess
import traceback
from collections import namedtuple
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import pytest
from uvicorn.logging import AccessFormatter

from redactloop.cases.files import load_cases
from redactloop.logs import RedactingFilter, install, uninstall
from redactloop.redact import MASK, Redactor, scrub_text

PASSWORD = "Thorn64Saucer"


@dataclass
class Login:
    password: str


SETTINGS = configparser.ConfigParser()
SETTINGS["db"] = {"password": PASSWORD, "other": PASSWORD}
SECTION = SETTINGS["db"]


class Log(logging.Logger):
    def __init__(self):
        super().__init__("app")
        self.records = []
        self.handler = logging.StreamHandler(io.StringIO())
        self.handler.addFilter(lambda record: self.records.append(record) or True)
        self.addHandler(self.handler)

    @property
    def text(self):
        return self.handler.stream.getvalue().removesuffix("\n")


@pytest.fixture
def installed():
    install(Redactor(values=["lilac fern"]))
    yield
    uninstall()


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ((f"100% password={PASSWORD}",), "100% password=[redacted]"),
        (("try password=%s n=%d", PASSWORD, 3), "try password=[redacted] n=3"),
        (("try password=%s then", "two words, or; 3"), "try password=[redacted] then"),
        (("%s -> %s", "api_key", PASSWORD), "api_key -> [redacted]"),
        (("%(user)s %(password)s", {"user": "ana", "password": "x y"}), "ana [redacted]"),
        (("%(passcode)d %(n)03d", {"passcode": 902211, "n": 7}), "[redacted] 007"),
        (("no %s in %s", "Authorization", "req8f3a9C21d7"), "no Authorization in req8f3a9C21d7"),
        (("loaded %s", SECTION), "loaded <Section: db>"),
        (("got %r", Login(PASSWORD)), "got Login(password='[redacted]')"),
        (({"password": PASSWORD},), "{'password': '[redacted]'}"),
        (("%s", {"password": PASSWORD, "n": 1}), "{'password': '[redacted]', 'n': 1}"),
        (("5%% password=%r, %05.1f", "a b", 2), "5% password='[redacted]', 002.0"),
        (("password=%s%s", PASSWORD[:5], PASSWORD[5:]), "password=[redacted]"),
        (("%*d password=%s", 3, 1, "two words"), "  1 password=[redacted]"),
        ((f"%d%% password={PASSWORD}", 5), "5% password=[redacted]"),
        (("pwd=%(a)s was %(a)s", {"a": PASSWORD}), "pwd=[redacted] was [redacted]"),
        (("%s", [date.min, Login(PASSWORD)]), f"[{date.min!r}, Login(password='{MASK}')]"),
        ((OSError(f"password={PASSWORD}"),), "password=[redacted]"),
        (("saw %s", "a lilac fern"), "saw a [redacted]"),
        (("%s", namedtuple("Point", "x y")(1, 2)), "Point(x=1, y=2)"),
    ],
)
def test_messages(installed, capsys, call, expected):
    (log := Log()).info(*call)
    assert (log.text, capsys.readouterr().err) == (expected, "")


def test_arguments_that_do_not_fit_are_not_printed(installed, capsys):
    (log := Log()).info("pwd=%s for %s", PASSWORD)
    assert log.text.startswith("pwd=%s for %s (TypeError in the call at test_logs.py:")
    assert capsys.readouterr().err == ""


def test_arguments_stay_apart_and_the_callers_stay_whole(installed):
    settings = {"password": PASSWORD}
    (log := Log()).info("%s %d", f"/in?token={PASSWORD}", 200, extra={"settings": settings})
    assert log.records[0].args == ("/in?token=[redacted]", 200)
    assert (log.records[0].settings, settings) == ({"password": MASK}, {"password": PASSWORD})


def test_tracebacks_with_their_causes(installed):
    log = Log()
    try:
        try:
            raise OSError(f"dial postgres://ana:{PASSWORD}@db.example/shop")
        except OSError as error:
            raise RuntimeError("no database") from error
    except RuntimeError:
        log.exception("failed")
    assert "postgres://ana:[redacted]@db.example/shop" in log.text
    assert log.text.endswith("RuntimeError: no database")
    assert PASSWORD not in log.text + repr(vars(log.records[0]))


class Refused(Exception):
    def __init__(self, *, reply):
        self.reply = reply

    def __str__(self):
        return self.reply


class Sealed(Exception):
    def __str__(self):
        return "password=" + PASSWORD


@pytest.mark.parametrize(
    ("error", "keeps_its_class"),
    [
        (KeyError(f"token={PASSWORD}"), True),
        (FileNotFoundError(2, "No such file", f"ftp://ana:{PASSWORD}@files.example/a"), True),
        (subprocess.CalledProcessError(1, ["mysql", f"-p{PASSWORD}"]), True),
        (SyntaxError("bad", ("a.py", 1, 1, f'password = "{PASSWORD}" 1', 1, 2)), True),
        (json.JSONDecodeError(f"password={PASSWORD} ", "", 0), True),
        (Refused(reply=f"password={PASSWORD}"), True),
        (ExceptionGroup("all", [ExceptionGroup("one", [Sealed()])]), True),
        (Sealed(), False),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_formatter_can_print_the_exception_anew(installed, error, keeps_its_class):
    error.add_note(f"api_key={PASSWORD}")
    error.__context__ = ValueError("before")
    error.__context__.__context__ = error
    before = traceback.format_exception(error)
    (log := Log()).error("failed", exc_info=error)
    kind, *_ = exc_info = log.records[0].exc_info
    anew = "".join(traceback.format_exception(*exc_info))
    assert anew == "".join(before).replace(PASSWORD, MASK)
    assert (kind is type(error)) == keeps_its_class
    assert traceback.format_exception(error) == before


def test_arguments_that_do_not_fit_keep_the_traceback(installed):
    (log := Log()).error("%d", "x", exc_info=ValueError(f"password={PASSWORD}"))
    assert log.text.endswith("ValueError: password=[redacted]")


def test_a_failing_handler_does_not_report_the_secret(installed, capsys):
    (log := Log()).handler.stream.close()
    try:
        raise OSError(f"password={PASSWORD}")
    except OSError:
        log.exception("password=%s", PASSWORD)
    report = capsys.readouterr().err
    assert "closed file" in report and "OSError: password=[redacted]" in report
    assert PASSWORD not in report


def test_a_queue_and_a_handler_that_skips_its_filters(installed):
    class Direct(logging.StreamHandler):
        def handle(self, record):
            self.emit(record)

    log, direct, records = logging.Logger("app"), Direct(io.StringIO()), queue.Queue()
    log.handlers = [direct, logging.handlers.QueueHandler(records)]
    log.error("password=%s", PASSWORD, exc_info=ValueError(f"token={PASSWORD}"))
    expected = "password=[redacted]\nValueError: token=[redacted]"
    assert (direct.stream.getvalue(), records.get().msg) == (expected + "\n", expected)


@pytest.mark.parametrize("where", ["filter", "handler"])
def test_what_is_added_between_two_handlers_is_read(installed, where):
    def add(record):
        record.api_key = PASSWORD
        return True

    log, first = Log(), logging.Handler()
    first.emit = add if where == "handler" else lambda record: None
    log.handler.filters = [add] if where == "filter" else []
    log.handlers.insert(0, first)
    log.handler.setFormatter(logging.Formatter("%(message)s %(api_key)s"))
    log.info("in")
    assert log.text == "in [redacted]"


def test_objects_that_misbehave_lose_no_record(installed):
    @dataclass
    class Quiet:
        password: str = field(repr=False)

    class Talkative:
        def __repr__(self):
            log.info("printed", extra={"by": self})
            raise RuntimeError

    log = Log()
    log.info("in", extra={"quiet": Quiet(PASSWORD), "talkative": (talkative := Talkative())})
    assert log.text.endswith("in") and log.records[0].talkative is talkative
    assert log.records[0].quiet.endswith("Quiet()")


def test_a_secret_is_hidden_wherever_the_arguments_cut_its_text(installed):
    rng = random.Random(0)
    cases = load_cases(Path(__file__).with_name("redaction-cases.json"))
    for case in rng.sample([case for case in cases if isinstance(case.input, str)], 150):
        text = case.input
        hidden = [secret for secret in case.must_not_contain if secret not in scrub_text(text)]
        start, end = sorted(rng.choices(range(len(text) + 1), k=2))
        template = "%s".join(part.replace("%", "%%") for part in (text[:start], text[end:]))
        (log := Log()).info(template, text[start:end])
        assert len(log.records[0].args) == 1
        assert not [secret for secret in hidden if secret in log.text], case.id


def test_a_quote_left_open_in_a_url_does_not_break_the_access_formatter(installed):
    (log := Log()).handler.setFormatter(AccessFormatter("%(request_line)s %(status_code)s"))
    log.info('%s - "%s %s HTTP/%s" %d', "peer", "GET", f"/a?password='{PASSWORD}", "1.1", 200)
    assert log.text.startswith("GET /a?password='[redacted]") and log.text.endswith("200 OK")


def test_a_house_mask():
    (log := Log()).handler.addFilter(RedactingFilter(Redactor(mask="%%%")))
    log.info(f"pwd={PASSWORD} token=%s", PASSWORD)
    assert log.text == "pwd=%%% token=%%%"


def test_a_harmless_exception_stays_with_its_record(installed):
    (log := Log()).error("failed", exc_info=(error := ValueError("harmless")))
    assert log.records[0].exc_info[1] is error


def test_the_source_lines_of_a_stack(installed):
    (log := Log()).info("here", stack_info=True)  # password=Reed19Canoe
    assert log.text.endswith("# password=[redacted]")


def test_extra_fields(installed):
    cycle = [SECTION]
    cycle.append(cycle)
    extra = {"key": "DB_PASSWORD", "value": "plain", "http": {"status": 200, "as": Login(PASSWORD)}}
    (log := Log()).info("", extra={**extra, "cycle": cycle, 1: "one"})
    [record] = log.records
    assert (record.value, record.http) == (MASK, {"status": 200, "as": f"Login(password='{MASK}')"})
    assert record.cycle is cycle


def test_a_block_in_an_exception_group(installed):
    group = ExceptionGroup("both", [ValueError(f"in:\npassword: |\n  {PASSWORD}\n")])
    (log := Log()).error("failed", exc_info=group)
    assert "password: |" in log.text and PASSWORD not in log.text


def test_the_filter_alone_covers_its_handler_and_installing_can_be_undone():
    install()
    install()
    uninstall()
    (plain := Log()).info("password=%s", PASSWORD)
    (filtered := Log()).handler.addFilter(RedactingFilter())
    filtered.info("password=%s", PASSWORD)
    assert (plain.text, filtered.text) == (f"password={PASSWORD}", "password=[redacted]")
