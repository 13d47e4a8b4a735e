"""Case files and drawn values."""

import hashlib
import json
import re

import pytest

from redactloop.cases.draw import draw
from redactloop.cases.files import load_cases
from redactloop.errors import InputError

CASE = {"id": "a", "input": "pin=<<V>> é", "must_not_contain": ["<<V>>"], "values": {"V": "\\d{6}"}}


def load(tmp_path, content):
    path = tmp_path / "cases.json"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return [(case.id, case.input, case.must_not_contain) for case in load_cases(path, "cases.json")]


def test_the_draw_is_the_documented_one():
    stream = b"".join(hashlib.sha256(f"gitlab-pat\nV1\n{n}".encode()).digest() for n in (0, 1))
    assert draw("gitlab-pat", "V1", "[a-f0-9]{40}") == "".join(
        "abcdef0123456789"[byte % 16] for byte in stream[:40]
    )


@pytest.mark.parametrize("pattern", [r"ab\.[A-Z_-]{4,9}-\d{3}", r"[\w+/]{30}={2}", "[а-я]{5}"])
def test_a_drawn_value_matches_its_pattern(pattern):
    values = {draw(str(number), "V", pattern) for number in range(50)}
    assert len(values) == 50
    assert all(re.fullmatch(pattern, value) for value in values)


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps({"cases": [CASE]}, ensure_ascii=False).encode("utf-8-sig"),
        json.dumps({"cases": [CASE]}, ensure_ascii=False).encode("utf-16"),
        json.dumps({"cases": [CASE]}, indent=2).replace("\n", "\r\n").encode(),
        [CASE],
        {"version": 41, "cases": [{**CASE, "must_not_contain": "<<V>>", "source": "a report"}]},
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, saved):
    value = draw("a", "V", r"\d{6}")
    assert load(tmp_path, saved) == [("a", f"pin={value} é", (value,))]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"cases": [\n{]}', "line 2, column 2: not valid JSON"),
        (b'["\xe9"]', "not UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        ({"case": [CASE]}, 'under the key "cases"'),
        (b'[{"id": "a", "id": "b"}]', "case 1 ('b'): a key stands twice"),
        ([CASE, CASE], "case 2 ('a'): duplicate id, also used by case 1"),
        ([{**CASE, "mustContain": []}], 'misspelling of "must_contain"'),
        ([{"id": "a", "must_contain": "x"}], '"input" is missing'),
        ([{**CASE, "input": 5}], '"input" must be a string, an object or an array'),
        ([{**CASE, "must_not_contain": []}], "no expectation"),
        ([{**CASE, "must_contain": [""]}], "holds an empty string"),
        ([{**CASE, "must_contain": [7]}], '"must_contain" entry 1 must be a string'),
        ([{**CASE, "must_not_contain": ["absent"]}], "is not in the input: 'absent'"),
        ([{**CASE, "values": {}}], 'no pattern under "values": <<V>>'),
        ([{**CASE, "values": {"V": "[a-z]+"}}], "cannot be drawn from at character 6"),
        ([{**CASE, "values": {"V": "a{999999999}"}}], "more than 100,000 characters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_the_place_and_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"^cases.json: .*{re.escape(message)}"):
        load(tmp_path, content)
