"""`redactloop scrub`, as a real process on real pipes."""

import gzip
import itertools
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BIN

from redactloop.cases.draw import draw
from redactloop.cases.files import load_cases
from redactloop.cli.scrub_command import SUMMARY
from redactloop.redact import Redactor, scrub_text
from redactloop.stream import CHUNK, LONGEST_LINE, Window

PASSWORD = b"Thorn64Saucer"
SCRUB = [str(Path(BIN, "redactloop")), "scrub"]


def scrub(*arguments, given=b"", code=0, **options):
    done = subprocess.run(
        [*SCRUB, *map(str, arguments)], input=given, capture_output=True, **options
    )
    assert done.returncode == code, done.stderr
    assert b"Traceback" not in done.stderr
    return done.stdout + done.stderr


def in_parts(texts):
    window = Window(Redactor())
    pieces = [*(window.feed(text.encode(), held=0) for text in texts), window.finish()]
    return b"".join(piece.scrubbed for piece in pieces if piece).decode()


def key_lines(count):
    return [draw("key", f"L{n}", "[A-Za-z0-9+/]{64}").encode() + b"\n" for n in range(count)]


def test_only_secrets_change_in_files_and_pipes(tmp_path):
    given = b"\xff\xfe caf\xe9\r\npassword=%s\xff x\rok\n\0\xc3\xa9 pwd=%s" % (PASSWORD, PASSWORD)
    masked = b"\xff\xfe caf\xe9\r\npassword=[redacted] x\rok\n\0\xc3\xa9 pwd=[redacted]"
    (tmp_path / "a.log").write_bytes(given)
    assert scrub(given=given, env={"LC_ALL": "C"}) == masked
    assert scrub(tmp_path / "a.log", "-", given=b"\nend") == masked + b"\nend"


def test_each_line_leaves_before_the_next_arrives_even_inside_a_key():
    exchanges = [
        (b"password=%s\n" % PASSWORD, b"password=[redacted]\n"),
        (b"-----BEGIN PRIVATE KEY-----\n",) * 2,
        *((line, b"[redacted]\n") for line in key_lines(3)),
        (b"Xk3j==\n", b"[redacted]\n"),
        (b"-----END PRIVATE KEY-----\n",) * 2,
        (key_lines(1)[0],) * 2,
    ]
    with subprocess.Popen(
        SCRUB, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        for line, expected in exchanges:
            process.stdin.write(line)
            assert process.stdout.readline() == expected


def test_where_a_stream_is_cut_does_not_matter():
    rng = random.Random(0)
    cases = load_cases(Path(__file__).with_name("redaction-cases.json"))
    # Where a later line explains a value, it may have left by then; the docs name that limit.
    later = ("value-before-name", "code-by-next-line")
    cases = [case for case in cases if case.family not in later]
    texts = [case.input for case in cases if isinstance(case.input, str) and "\n" in case.input]
    assert texts
    for text in texts:
        cuts = [0, *sorted(rng.sample(range(1, len(text)), len(text) // 4)), len(text)]
        assert in_parts(text[a:b] for a, b in itertools.pairwise(cuts)) == scrub_text(text)


@pytest.mark.parametrize(
    ("head", "row", "tail"),
    [
        ("login,password,api_key\n", "ana,{0},{0}\n" + "ben,,\n" * 50, ""),
        ('{"api_keys": [\n', '  {{"id": 7, "old": ["a", "{0}"]}},\n', "  null]}\n"),
        ("password: |\n", "  {0}\n", "next: Reed19Canoe\n"),
        ("-----BEGIN PRIVATE KEY-----\n", "INFO -- app: {0}\n", "-----END PRIVATE KEY-----\n"),
    ],
)
def test_a_head_far_above_still_counts(head, row, tail):
    secret = draw("far", "V1", "[A-Za-z0-9]{64}")
    rows = [row.format(secret) * 10] * 30
    scrubbed = in_parts([head, *rows, tail])
    assert secret not in scrubbed
    assert scrubbed == scrub_text("".join([head, *rows, tail]))


def test_a_name_behind_its_value_counts_wherever_a_file_is_cut(tmp_path):
    manifest = b"apiVersion: v1\ndata:\n  dsn: %s\nkind: Secret\n---\n"
    filler = b"#" * (CHUNK - len(manifest) - 1) + b"\n"  # so the cut is within the last lines
    (tmp_path / "all.yaml").write_bytes(filler + manifest % PASSWORD * 2)
    assert scrub(tmp_path / "all.yaml") == filler + manifest % b"[redacted]" * 2


TABLES = {
    "trailing separator": ("user,password,\n", "ana,{0},\n"),
    "blank row": ("user,password,note\r\n", "\r\n,,\r\nana,{0},x\r\n"),
    "short row": ("user;password;note\n", "ana;{0}\nben\n"),
    "line break": ("note,password\n", '"one\n\ntwo, three",{0}\n'),
    "line break behind": ("user,password,note\n", 'ana,{0},"one\ntwo"\n'),
}


@pytest.mark.parametrize(("head", "row"), TABLES.values(), ids=TABLES)
def test_untidy_tables(head, row):
    def table(cell, rows):
        return head + row.format(cell) * rows

    given = table(PASSWORD.decode(), 2)
    assert scrub(given=given.encode()).decode() == table("[redacted]", 2)
    assert scrub("--check", given=given.encode(), code=1).count(b": column\n") == 2
    assert in_parts(given) == table("[redacted]", 2)
    long = table(PASSWORD.decode(), 1500)
    parts = (long[at : at + 997] for at in range(0, len(long), 997))
    assert in_parts(parts) == table("[redacted]", 1500)


def test_several_cores_give_what_one_gives(tmp_path):
    """The cuts fall in plain lines, in a table that began after the first chunk, and in a line."""
    plain = "é worker finished its step and went on\n".encode() * 999 + b"pwd=%s\n" % PASSWORD
    table = b"user,note,password\n" + b"ana,%s,%s\n" % (b"n" * 500, PASSWORD) * 3000
    line = b"going on " * 150_000 + b"pwd=%s\n" % PASSWORD
    (log := tmp_path / "a.log").write_bytes(given := plain * 60 + table + line + plain * 30)
    assert scrub(log, "--jobs", 3) == given.replace(PASSWORD, b"[redacted]")
    places = scrub("--check", log, "--jobs", 3, code=1).splitlines()
    lines = [number for number, text in enumerate(given.splitlines(), 1) if PASSWORD in text]
    assert [int(place.split(b":")[1]) for place in places] == lines


def test_no_worker_outlives_a_reader_that_leaves(tmp_path):
    (log := tmp_path / "a.log").write_bytes(b"worker finished\n" * (CHUNK // 2))
    # A worker would keep standard error open, and this call would not return.
    command = f"{SCRUB[0]} scrub --jobs 2 {log} | head -c {2 * CHUNK} | tail -1"
    done = subprocess.run(command, shell=True, capture_output=True, timeout=60)
    assert (done.stdout, done.stderr) == (b"worker finished\n", b"")


def test_it_starts_without_the_libraries_of_the_other_commands():
    command = [sys.executable, "-X", "importtime", "-m", "redactloop", "scrub"]
    done = subprocess.run(command, input=b"pwd=%s" % PASSWORD, capture_output=True)
    assert done.stdout == b"pwd=[redacted]"
    assert not re.search(rb"\| +(typer|pydantic|multiprocessing)$", done.stderr, re.MULTILINE)


def test_help():
    assert b"--env VARIABLE" in scrub("--help")
    listed = subprocess.run([SCRUB[0], "--help"], capture_output=True, text=True).stdout
    assert re.search(rf"scrub +{SUMMARY}", listed)


def test_options_may_stand_between_files(tmp_path):
    for name in ("a", "-b"):
        (tmp_path / name).write_bytes(b"pwd=%s\n" % PASSWORD)
    assert scrub("a", "--mask", "***", "a", "--", "-b", cwd=tmp_path) == b"pwd=***\n" * 3


def test_personal_data_is_hidden_on_request():
    given = b"mail ana.reed@post.example from 203.0.113.7\n"
    assert scrub(given=given) == given
    assert scrub("--pii", given=given) == b"mail [redacted] from 203.0.113.7\n"
    assert scrub("--pii", "--ips", given=given) == b"mail [redacted] from [redacted]\n"


def test_an_endless_line_takes_constant_memory_and_leaks_nothing(tmp_path):
    filler = b"worker finished step and went on " * 2000
    with (tmp_path / "one.log").open("wb") as log:
        for _ in range(300):
            log.write(filler + b"password=%s " % PASSWORD)
        log.write(b"token=" + PASSWORD * LONGEST_LINE * 2 + b" end")
    # A child of its own, since the peak is the largest of all children so far.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
    )
    done = subprocess.run(
        [sys.executable, "-c", measure, *SCRUB, tmp_path / "one.log"], capture_output=True
    )
    assert done.stdout == (filler + b"password=[redacted] ") * 300 + b"token=[redacted] end"
    peak = int(done.stderr) * (1 if sys.platform == "darwin" else 1024)
    assert peak < (tmp_path / "one.log").stat().st_size


def test_check_names_the_place_and_the_rule_but_not_the_secret(tmp_path):
    (tmp_path / "a.log").write_bytes(b"ok\n" * 200_000 + b"redis://:%s@cache.example\n" % PASSWORD)
    (tmp_path / "b.log").write_bytes(b"password=[redacted]\n")
    assert (
        scrub("--check", "a.log", "b.log", code=1, cwd=tmp_path) == b"a.log:200001: url-password\n"
    )
    assert scrub("--check", "b.log", cwd=tmp_path) == b""


def test_own_names_and_values():
    given = b"door_code=4711 saw lilac fern\n"
    masked = scrub("--name", "door_code", "--env", "X", given=given, env={"X": "lilac fern"})
    assert masked == b"door_code=[redacted] saw [redacted]\n"


@pytest.mark.parametrize(
    ("arguments", "given", "cause"),
    [
        (["missing.log"], b"", b"cannot read missing.log: No such file"),
        (["."], b"", b"cannot read .: Is a directory"),
        (["--env", "NOT_SET_ANYWHERE"], b"", b"unset or empty: NOT_SET_ANYWHERE"),
        (["--name", "42"], b"", b"needs a letter"),
        (["--check"], "Лог password=Thorn64Saucer".encode("utf-16"), b"is UTF-16"),
        ([], "a\npassword=Thorn64Saucer".encode("utf-16-le"), b"is UTF-16"),
        ([], "\nпароль=секрет".encode("utf-16-be"), b"is UTF-16"),
        ([], "日志\npwd=Thorn64".encode("utf-32-be"), b"or UTF-32"),
        ([], b"plain\n" + "pwd=Thorn64Saucer".encode("utf-16"), b"in part"),
        (["--mask", '"'], b"", b"--mask"),
        (["--jobs", "0"], b"", b"--jobs must be 1 or more"),
        (["--chek"], b"", b"unrecognized arguments: --chek"),
        ([], gzip.compress(b"password=Thorn64Saucer", mtime=0), b"is compressed"),
    ],
)
def test_bad_input_is_named(arguments, given, cause, tmp_path):
    assert cause in scrub(*arguments, given=given, code=2, cwd=tmp_path)


def test_a_file_is_not_appended_to_itself(tmp_path):
    (log := tmp_path / "a.log").write_bytes(b"one line\n")
    with log.open("ab") as output:
        done = subprocess.run([*SCRUB, log], stdout=output, stderr=subprocess.PIPE)
    assert (done.returncode, log.read_bytes()) == (2, b"one line\n")


def test_a_reader_that_leaves_ends_it_quietly():
    done = subprocess.run(f"yes | {SCRUB[0]} scrub | head -1", shell=True, capture_output=True)
    assert (done.stdout, done.stderr) == (b"y\n", b"")
