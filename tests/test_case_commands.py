"""`redactloop cases add`, `check` and `promote`."""

import json
import random
import string

import pytest
import sample
from harness import UserRepo, line

from redactloop.cases.files import cases_in
from redactloop.cases.generator.catalogue import load_catalogue
from redactloop.cases.generator.variants import variants_of
from redactloop.gaps.placeholders import with_placeholders
from redactloop.matching.leaks import Secrets
from redactloop.matching.prefixes import guessed_prefix

BODY = "".join(random.Random(4).choices(string.ascii_letters + string.digits, k=28))


def everything_written(repo):
    paths = (path for top in (repo.root, repo.home) for path in top.rglob("*") if path.is_file())
    return b"".join(path.read_bytes() for path in paths).decode(errors="replace")


def test_a_reported_line_becomes_a_case_without_its_secret(repo):
    gate = line(repo.set_up().cli("gate", "new"), "gate")
    text = f"nightly deploy ran with acme_live_{BODY} against staging"
    output = repo.cli("cases", "add", text, "--secret", f"acme_live_{BODY}", "--family", "acme")
    assert "12 unseen variants" in output and line(output, "today").startswith("it fails")
    assert BODY[:8] not in output + everything_written(repo)
    case = repo.cases()[-1]
    assert case["input"] == "nightly deploy ran with acme_live_<<V1>> against staging"
    assert (case["must_contain"], case["values"]) == (
        ["deploy", "against"],
        {"V1": "[A-Za-z0-9]{28}"},
    )
    assert "already" in repo.cli("cases", "add", text, "--secret", f"acme_live_{BODY}", code=2)

    def variants():
        return [case["input"] for case in repo.cases(gate) if case["family"] == "acme"]

    assert len(variants()) == 12 and not any("deploy ran" in text for text in variants())
    repo.cli("gate", "new", "--replace")
    assert len(variants()) == 12


def test_no_other_secret_of_the_line_is_stored_or_shown(repo):
    chance = random.Random(7)
    drawn = ["".join(chance.choices(string.ascii_letters + string.digits, k=36)) for _ in range(4)]
    others = {
        "ghp_{}": drawn[0],
        "db=mysql://kai:{}@db/x": "lanternfish",
        "{}": drawn[1],
        "blob {}==": f"{drawn[2][:20]}/qzv+{drawn[2][20:]}",
        "/hooks/{}/run": drawn[3].encode().hex()[:32],
        "door_pin: {}": "48213",
        '"client_secret": "{}"': "purple walrus",
        "licence {}": "k3f9-x2mq-7hdp-w8zt",
        "then {}": "Winter2031",
        "q={}": "%7A%65%62%72%61%37%37",
        "or {}": "xKqPzRtWmN",
        "the passphrase is {}": "swordfish",
        "zorb is {} now": "marmalade",  # only the target knows this one
        "\nCookie: theme=dark; crumb={}": "oatmeal",
    }
    text = f"sync password={BODY} using " + " and ".join(k.format(v) for k, v in others.items())
    gate = line(repo.set_up(sample.with_rule(r"(zorb is )\w+")).cli("gate", "new"), "gate")
    output = repo.cli("cases", "add", text, "--secret", BODY)
    written = output + everything_written(repo)
    pieces = (BODY[:8], "qzv+", "walrus", "%62%72", *(value[:11] for value in others.values()))
    assert [piece for piece in pieces if piece in written] == []
    assert "also drawn anew" in output
    case = repo.cases()[-1]
    assert case["input"].startswith("sync password=<<V1>> using ")
    assert (case["must_not_contain"], case["must_contain"]) == (["<<V1>>"], ["using"])
    assert cases_in(repo.cases(gate), "the gate")


def test_harmless_text_is_drawn_anew_unless_the_person_vouches_for_that_value(repo):
    text = f"built {BODY} with max_tokens=512"
    output = repo.set_up().cli("cases", "add", text, "--harmless")
    assert BODY[:8] not in output + everything_written(repo)
    assert repo.cases()[-1]["must_contain"] == ["built <<V1>> with max_tokens=512"]
    repo.cli("cases", "add", f"{text} password=Otter7wave", "--harmless", "--keep", BODY)
    case = repo.cases()[-1]
    assert case["must_contain"] == [BODY] and "Otter" not in case["input"]


def test_the_line_and_the_secret_can_stay_out_of_the_shell_history(repo):
    repo.set_up()
    answers = ["open pin=Heron42!marsh ok", "Heron42!marsh "]
    shown = repo.on_terminal("cases", "add", answers=answers, prompt=b": ")
    assert shown.count(b"Heron42") == 1  # the echo of the line
    report = repo.write(repo.outside / "report.txt", "\ufeffused max_tokens=9\r\n")
    with report.open() as stream:
        repo.cli("cases", "add", "--harmless", stdin=stream)
    secret, harmless = repo.cases()[-2:]
    assert secret["must_not_contain"] == ["<<V1>>!<<V2>>", "<<V1>>", "<<V2>>"]
    assert harmless["id"].startswith("keep-") and harmless["must_contain"] == ["used max_tokens=9"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([f"a {BODY}"], "name the secret"),
        (["a b", "--secret", BODY], "--secret number 1 is not in the line"),
        ([f"{BODY} {BODY.encode().hex()}", "--secret", BODY], "a second time, encoded"),
        (["u:p%40ssW0rd9@db password=p@ssW0rd9", "--secret", "p@ssW0rd9"], "a second time"),
        (["postgres://postgres:postgres@db", "--secret", "postgres"], "an ordinary word"),
        ([f"login pw=otter {BODY}", "--harmless"], "would have to survive"),
        ([f"k3y9x7w2 password={BODY}", "--secret=k3y9x7w2", f"--keep=password={BODY}"], "survive"),
        ([f"a {BODY}", "--secret", BODY, "--id", BODY], "--id holds a secret"),
        ([f"a {BODY}", "--secret", BODY, "--keep", f"a {BODY[:9]}"], "overlaps a secret"),
        ([f"a {BODY}", "--secret", BODY, "--id", "token"], "a case token already"),
    ],
)
def test_a_wrong_report_changes_nothing_and_is_not_quoted(repo, arguments, message):
    output = repo.set_up().cli("cases", "add", *arguments, code=2)
    assert message in output and BODY[:8] not in output
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("secret", "prefix"),
    [
        (f"acme_live_{BODY}", "acme_live_"),
        (f"ZQ7-{BODY[:4]}-{BODY[4:8]}-{BODY[8:12]}".upper(), "ZQ7-"),
        (f"k8s_{BODY}", "k8s_"),
        (f"eyJ{BODY}.eyJ{BODY[::-1]}.{BODY.swapcase()}", "eyJ"),
        ("correct-horse-Battery9Staple7", ""),
        ("my-dog-Rexington2019", ""),
        (f"correct-horse-battery-{BODY[:12]}", ""),
        (f"Tiger_{BODY[:12]}", ""),
        ("abcd-efgh-2jk4-mn9p-q8st", ""),
        ("Синий47кит плывёт", ""),
        (f"{BODY[:12]}%2F{BODY[12:]}%3D", ""),
    ],
)
def test_of_a_secret_only_its_public_prefix_and_its_shape_remain(secret, prefix):
    assert guessed_prefix(secret) == prefix
    entry = with_placeholders(f"x {secret}, {secret}", [secret])
    [case] = cases_in([{"id": "a", **entry}], "the case")
    drawn = case.must_not_contain[0]
    assert case.input == f"x {drawn}, {drawn}" and drawn.startswith(prefix)
    assert [c for c in drawn if not c.isalnum()] == [c for c in secret if not c.isalnum()]
    assert len(drawn) == len(secret)
    body = secret[len(prefix) :]
    assert not Secrets(body, [body]).leaks(drawn[len(prefix) :])


@pytest.mark.parametrize(
    ("text", "telling", "dropped"),
    [
        ("boot said zorb_seal=<<V>> today", "zorb_seal=<<V>>", "said"),
        ('call {"a": 1, "zorb": "<<V>>"} failed', '"zorb": "<<V>>"}', "call"),
        ("tool pull --seal <<V>> now", "--seal <<V>>", "pull"),
        ("today the door code: <<V>> works", "door code: <<V>>", "today"),
        ("Cookie: theme=dark; _gl=<<V>>", "Cookie: theme=dark; _gl=", "\0"),
        ("smbclient -U warehouse:<<V>> //srv", "smbclient -U ", "warehouse"),
        ("mysql -u root -p<<V>>", "mysql -u root -p<<V>>", "\0"),
        ('{"name": "seal", "value": "<<V>>"}', '"name": "seal"', "\0"),
    ],
)
def test_a_variant_keeps_what_tells_the_secret_and_no_other_wording(text, telling, dropped):
    variants = variants_of(sample.leak("a", text), load_catalogue(), random.Random(0))
    assert all(telling in v["input"] and dropped not in v["input"] for v in variants)
    assert len({case.must_not_contain for case in cases_in(variants, "the gate")}) == 12


def test_check_validates_and_compares_corpora_byte_by_byte(repo):
    repo.set_up()
    other = UserRepo(repo.outside / "other").set_up()
    output = repo.cli("cases", "check", "--against", other.root)
    assert "tests/redaction-holdout.json: 4 cases" in output and "byte-identical" in output

    (other.root / "pyproject.toml").unlink()  # a repo in another language
    corpus = other.write("tests/redaction-cases.json", json.dumps(sample.CORPUS, indent=1))
    assert "cases are the same" in repo.cli("cases", "check", "--against", other.root, code=1)
    other.write(corpus, [sample.CORPUS[0] | {"input": "<<V>>"}, sample.DEV[0]])
    output = repo.cli("cases", "check", "--against", corpus, code=1)
    assert [line(output, how) for how in ("only here", "only there", "changed")] == [
        "keep-counter",
        "token",
        "password",
    ]
    repo.write("tests/redaction-shapes.toml", "[[values]]\nkind = 'pin'\npatterns = '[0-9]{6}'")
    assert "no name or carrier takes the kind pin" in repo.cli("cases", "check", code=2)
    other.write(corpus, [{"id": "a", "input": "b"}])
    assert "case 1 ('a'): no expectation" in repo.cli("cases", "check", corpus, code=2)


def test_promote_prints_the_passing_dev_cases_as_they_were_written(repo):
    odd = sample.keep("odd", "naïve \x7f\u200b\x1b[2J", note="kept")
    repo.set_up(target=sample.FIXES_TOKEN, dev=[*sample.DEV, odd])
    output = repo.cli("cases", "promote")
    assert json.loads(output)["cases"] == [sample.DEV[0], odd]
    assert output.replace("\n", "").isprintable()
    assert repo.git("status", "--porcelain") == ""
