"""Each row of the bundled redactor's tables, and each of its patterns, is held by an example."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest
from redactor_examples import EXAMPLES

from redactloop import redact
from redactloop.cases.draw import draw
from redactloop.cases.files import load_cases
from redactloop.cases.model import as_text
from redactloop.redact import Redactor, find_secrets, scrub_text

# For each vendor: how its tokens start, a pattern for their rest, and a rest that makes none.
WORDS, R = "retry-backoff-limits-by-region", "[A-Za-z0-9]"
MIXED, HEX = f"[a-z][1-9][A-Z][1-9]{R}", "[a-f0-9]"
VENDORS = {
    "github": ("ghp_ gho_ ghu_ ghr_ github_pat_", MIXED + "{32}", "x" * 36),
    "github-app": ("ghs_", f"[0-9]{{7}}_{R}{{30}}.{R}{{30}}", "token_format_test.go"),
    "gitlab": (
        """glpat- glrt- glrtr- gldt- glcbt- glptt- gloas- glft- glagent- glffct- glimt- glsoat-
        glwt- GR1348941""",
        MIXED + "{16}",
        WORDS,
    ),
    "atlassian": ("ATATT3 ATCTT3 ATBB BBDC-", MIXED + "{40}", WORDS),
    "registry": (
        "npm_ pypi- rubygems_ dckr_pat_ dckr_oat_ AKCp cmVmdGtu CLOJARS_",
        MIXED + "{32}",
        "config_registry_address",
    ),
    "crates": ("cio", MIXED + "{28}", "ppino1234567890123456789012345678"),
    "nuget": ("oy2", "[a-z0-9]{43}", "k3j4h5g6f7d8s9a0q1w2"),
    "swarm": ("SWMTKN-1- SWMKEY-1-", "[a-z0-9]{50}-[a-z0-9]{25}", WORDS),
    "aws": ("AKIA ASIA ABIA ACCA", "[A-Z2-7]{16}", "PACIFICREGION2027X"),
    "aws-appsync": ("da2-", "[a-z][2-7][a-z2-7]{24}", WORDS),
    "aws-session": (
        "IQoJb3JpZ2lu FwoGZXIvYXdz FQoGZXIvYXdz ABSK bedrock-api-key-",
        MIXED + "{90}",
        WORDS,
    ),
    "google": ("AIza GOCSPX- AQ.Ab 1//0", MIXED + "{31}", WORDS),
    "google-oauth": ("ya29.", MIXED + "{90}", "token.goes.into.this.place"),
    "cloud": (
        "dop_v1_ doo_v1_ dor_v1_ cfut_ cfat_ cfk_ LTAI AKID sha256~ tskey-",
        MIXED + "{36}",
        WORDS,
    ),
    "cloudflare-origin": ("v1.0-", f"{HEX}{{24}}-{HEX}{{146}}", "4be91c27d0a3f58e6b1c94d7"),
    "hosting": (
        "HRKU- vcp_ vck_ vercel_blob_rw_ nfp_ fo1_ tk-us- ico- dnkey- sm_aat_ sm_sat_",
        MIXED + "{28}",
        WORDS,
    ),
    "fly": ("fm1r_ fm1a_ fm2_", MIXED + "{90}", WORDS),
    "database": ("AVNS_ pscale_ sbp_ sb_secret_ napi_ mdb_sa_sk_ pcsk_", MIXED + "{16}", WORDS),
    "clickhouse": ("4b1d", MIXED + "{34}", "91c27d0a3f58e6b1c94d72a05e3f8c6d1b7a9e"),
    "databricks": ("dapi", HEX + "{32}-2", "_staining_protocol_for_cells"),
    "model": (
        """sk- api03- xai- hf_ api_org_ gsk_ pplx- r8_ csk- nvapi- tgp_v1_ jina_ lsv2_ tvly- rpa_
        llx-""",
        MIXED + "{36}",
        WORDS,
    ),
    "voiceflow": ("VF. VF.DM. VF.WS.", f"{HEX}{{24}}.{R}{{16}}", "RuntimeClient.interact"),
    "slack": (
        "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xoxo- xoxe.xoxb- xoxe.xoxp- xapp-",
        f"[0-9]{{12}}-{MIXED}{{20}}",
        WORDS,
    ),
    "slack-cookie": ("xoxd-", f"{MIXED}{{30}}%2F{R}{{30}}", WORDS),
    "meta": ("EAA", MIXED + "{90}", "k3J4h5G6f7D8s9A0q1W2"),
    "instagram": ("IGQV IGAA", MIXED + "{120}", "k3J4h5G6f7D8s9A0q1W2"),
    "twitch": ("oauth:", "[a-z][0-9][a-z0-9]{28}", "grant-type:device"),
    "twilio": ("SK", HEX + "{32}", "U-4be91c27d0a3f58e"),
    "workspace": (
        "ntn_ lin_api_ lin_oauth_ figd_ pat-na1- pat-eu1- PMAK- CFPAT- fio-u- p8e- rdme_ waka_",
        MIXED + "{28}",
        WORDS,
    ),
    "typeform": ("tfp_", MIXED + "{55}", "distributions.Normal"),
    "clickup": ("pk_", "[0-9]{8}_[A-Z][0-9][A-Z0-9]{30}", "20270104_orders_by_customer"),
    "notion": ("secret_", MIXED + "{39}", "rotationScheduleDefaults"),
    "airtable": ("pat", f"{R}{{14}}.{HEX}{{64}}", "chApplicationV.start"),
    "dropbox": ("sl. sl.u.", MIXED + "{130}", "example.org/k3J4h5G6f7D8s9A0q1W2"),
    "zoho": ("1000.", f"{HEX}{{32}}.{HEX}{{32}}", "0000000000000001"),
    "salesforce-refresh": ("5Aep861", MIXED + "{76}", "k3J4h5G6f7D8s9A0q1W2"),
    "intra42": ("s-s4t2ud- s-s4t2af-", HEX + "{64}", WORDS),
    "payment": (
        """sk_ sk_live_ rk_live_ rk_test_ sq0atp- sq0csp- shpat_ shpca_ shppa_ shpss_ FLWSECK-
        FLWSECK_TEST- duffel_live_ duffel_test_""",
        MIXED + "{18}",
        "region_sales_by_quarter",
    ),
    "braintree": ("access_token$", f"production$[a-z0-9]{{16}}${HEX}{{32}}", "production$merchant"),
    "shipping": ("EZAK EZTK shippo_live_ shippo_test_ shltm_", HEX + "{54}", WORDS),
    "webhook": ("whsec_", MIXED + "{28}", WORDS),
    "sendgrid": ("SG.", f"{MIXED}{{18}}.{R}{{43}}", "Singapore.Changi"),
    "mail": ("xkeysib- xsmtpsib-", f"{HEX}{{64}}-{R}{{16}}", WORDS),
    "resend": ("re_", f"{R}{{8}}_{MIXED}{{20}}", "compiled_patterns"),
    "hex-key": ("key- fc- pul- cosmo_", HEX + "{32}", "4be91c27d0a3f58e6b1c94d72a05e3f8.json"),
    "monitoring": ("sntryu_ sntrya_ sntrys_ glsa_ glc_", MIXED + "{60}", WORDS),
    "new-relic": ("NRAK- NRAA- NRII- NRIQ- NRRA- NRSP- NRJS- NRBR-", MIXED + "{23}", WORDS),
    "fullstory": ("na1. eu1.", MIXED + "{96}", "salesforce.example.com"),
    "analytics": ("xaat- phx_ ddpat_ squ_ sqp_ sqa_ wandb_v1_", MIXED + "{36}", WORDS),
    "devices": ("aio_ BBFF- BBUS- ion_", MIXED + "{24}", "readAllAvailableMessagesFromQueue"),
    "ci": ("CCIPAT_ CCIPRJ_ bkua_ pnu_ sgp_ slk_ tr_dev_ tr_prod_ odt_", MIXED + "{28}", WORDS),
    "octopus": ("API-", "[A-Z][0-9][A-Z0-9]{24}", "GATEWAYCONFIGURATIONSERVICE"),
    "harness": ("pat. sat.", f"{MIXED}{{18}}.{HEX}{{24}}.{R}{{20}}", "solver.example.com"),
    "stackhawk": ("hawk.", f"{MIXED}{{16}}.{R}{{20}}", "client.header.options"),
    "authress": (
        "sc_ ext_ scauth_ authress_",
        f"{MIXED}{{9}}.{R}{{4}}.acc-[a-z0-9]{{12}}.{R}{{64}}",
        "modules.core.accounts.views",
    ),
    "vault": (
        "hvs. hvb. hvr. dp.st. dp.pt. dp.ct. dp.sa. dp.scim. dp.audit. dt0c01. ops_eyJ",
        MIXED + "{39}",
        "internal.example.com.local",
    ),
    "1password": (
        "A3-",
        "[A-Z][2-9]{5}-[A-Z2-9]{6}-[2-9][A-Z][2-9]{3}-[A-Z2-9]{5}-[A-Z2-9]{5}-[A-Z2-9]{5}",
        "LANDSCAPE-297-420",
    ),
    "age": ("AGE-SECRET-KEY-", "1[A-Z0-9]{58}", "GOES-INTO-THIS-PLACE"),
    "jwt": ("eyJ", f"{MIXED}{{30}}.{R}{{40}}.{R}{{43}}", "wYWdlIjoyLCJzaXplIjo1MH0"),
    "encoded-jwt": ("ZXlKaGJHY2lP ZXlKMGVYQWlP ZXlKcmFXUWlP", MIXED + "{120}", "k3J4h5G6f7D8s9"),
    "paseto": ("v2.local. v3.local. v4.local. v2.public. v4.public.", MIXED + "{90}", WORDS),
    "encoded-key": (
        """LS0tLS1CRUdJTiBSU0EgUFJJ LS0tLS1CRUdJTiBQUklWQVRF LS0tLS1CRUdJTiBFQyBQUklW
        LS0tLS1CRUdJTiBPUEVOU1NI""",
        MIXED + "{120}",
        "",
    ),
    "password-hash": (
        """$1$ $2a$ $2b$ $2y$ $5$ $6$ $9$ $y$ $P$ $apr1$ $argon2 $scrypt$ $pbkdf2 pbkdf2_sha256$
        {SHA} {SSHA} {SSHA512}""",
        f"{MIXED}{{4}}${R}{{43}}",
        "rounds$salt$hash",
    ),
    "scram": ("SCRAM-SHA-256$", f"4096:{MIXED}{{18}}==${R}{{43}}=:{R}{{43}}=", "count:salt$key"),
}
# The same for tokens whose fixed part stands in the middle: a pattern, and a text that is none.
INFIXES = {
    "telegram": (f"[1-9][0-9]{{9}}:AA{MIXED}{{29}}", "12:AAk3J4h5G6f7D8s9A0q1W2"),
    "discord": (f"M{R}{{25}}.G{R}{{5}}.{MIXED}{{34}}", "org.Gadget.k3J4h5G6f7D8s9A0q1W2k3J4h5G6"),
    "azure": (f"{R}{{3}}8Q~{MIXED}{{30}}", "FAQ~k3J4h5G6f7D8s9A0q1W2k3J4h5G6f7D8s9"),
    "azure-key": (f"{R}{{52}}JQQJ99BCACAAAAAAAAAAAAASAZDO{R}{{4}}", "JQQJ99k3J4h5G6f7D8s9A0q1W2"),
    "salesforce": (f"00D{R}{{12}}!AQ{MIXED}{{90}}", "00D5g000004Hx2a!AQ"),
    "terraform": (f"{R}{{14}}.atlasv1.{MIXED}{{63}}", "mongo.atlasv1.k3J4h5G6f7D8s9A0q1W2"),
    "meta-app": (f"[1-9][0-9]{{14}}|{MIXED}{{23}}", "2027|k3J4h5G6f7D8s9A0q1W2k3J4h5G"),
    "maxmind": (f"{R}{{6}}_{MIXED}{{25}}_mmk", "rate_in_mmk"),
    "mailchimp": (HEX + "{32}-us21", "4be91c27d0a3f58e6b1c94d72a05e3f8-us1-logs"),
    "prefixed-key": (f"acme_live_{MIXED}{{24}}", "pk_live_k3J4h5G6f7D8s9A0q1W2k3J4h5G6"),
}
# For each reason to call a value harmless: such a value, and a password that comes close.
HARMLESS = {
    "punctuation": ("~", "~!@#"),
    "small number": ("24 bytes", "2468"),
    "rate": ("5/m/user", "5/mango"),
    "version": ("^9.0.2", "9.0.2b!"),
    "state or type": ("not set", "notset1"),
    "mask": ("[PROTECTED]", "[Protected1]"),
    "mask with ends": ("ab****yz", "ab**yz"),
    "placeholder": ("your-value-here", "yours4ever"),
    "variable's name": ("SHOP_DB_PASSWORD", "SHOP_DB_2027"),
    "attribute": ("settings.db", "settings.42"),
    "bound parameter": (":newValue", ":newValue7"),
    "struct tag": ("bytes,4,opt,name=x", "bytes,4,you"),
    "pointer into a store": ("vault:secret/db#pw", "vault4secret"),
    "encrypted": ("ENC(k3J4h5)", "ENCk3J4h5"),
    "YAML tag": ("!secret db", "!secret1"),
    "key marker": ("-----BEGIN", "-----b3gin"),
    "checksum": ("sha512-" + "Ab+/" * 8, "sha512-rocks"),
    "printed object": ("[C@6d06d69c", "[C@6d06-69c"),
    "address": ("op://vault/item/field", "op:/vault4"),
    "exception": ("KeyError", "KeyError!"),
    "label": ("Code: ", "Code:1x"),
    "validation rule": ("required|min:10", "required4me"),
    "template": ("${lookup(a", "$lookup(4"),
    "regular expression": ("^[a-z]+$", "^a-z+9"),
}


def drawn(seed, pattern):
    return draw(seed, "V", re.sub(r"[.$|]", r"\\\g<0>", pattern))


def rules(text):
    return [(text[found.start : found.end], found.rule) for found in find_secrets(text)]


def test_every_row_has_examples():
    assert VENDORS.keys() == redact._VENDORS.keys()
    assert INFIXES.keys() == redact._INFIXES.keys()
    assert HARMLESS.keys() == redact._HARMLESS.keys()
    for vendor, (prefixes, _) in redact._VENDORS.items():
        starts = VENDORS[vendor][0].split()
        assert all(any(s.startswith(prefix) for s in starts) for prefix in prefixes.split())


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_vendors_tokens_and_their_look_alikes(vendor):
    prefixes, rest, harmless = VENDORS[vendor]
    for prefix in prefixes.split():
        token = prefix + drawn(prefix, rest)
        assert rules(f"refused {token} with 401") == [(token, f"token:{vendor}")]
        assert rules(f"refused {prefix}{harmless} with 401") == []


@pytest.mark.parametrize("vendor", INFIXES)
def test_a_token_with_its_fixed_part_in_the_middle(vendor):
    pattern, harmless = INFIXES[vendor]
    token = drawn(vendor, pattern)
    assert rules(f"refused {token} with 401") == [(token, f"token:{vendor}")]
    assert rules(f"refused {harmless} with 401") == []


@pytest.mark.parametrize("reason", HARMLESS)
def test_a_reason_to_be_harmless(reason):
    harmless, password = HARMLESS[reason]
    matching = [name for name, p in redact._HARMLESS.items() if re.fullmatch(p, harmless, re.X)]
    assert matching == [reason]
    assert redact.redact({"password": harmless}) == {"password": harmless}
    assert redact.redact({"password": password}) == {"password": redact.MASK}


def test_each_trigger_has_a_rare_character():
    """One without would slow down the search in every text."""
    words = [trigger.word for trigger in redact._all_triggers(Redactor()) if trigger.word.isascii()]
    assert [word for word in words if not set(redact._folded(word)) & set(redact._RARE)] == []


def test_early_texts_are_read_as_later_ones_are():
    for example in EXAMPLES[::12]:
        assert Redactor().scrub_text(example.text) == scrub_text(example.text)


# The tests below take a piece out of the redactor, and ask for an example that notices.

PERSONAL = Redactor(pii=True, ips=True)
KNOWN = Redactor(values=["902211"], names=["door"])
# These only save time, so no output depends on them.
SHORTCUTS = {"_LONE_WORD", "_PLAIN_TALK", "_SET_APART", "_STRINGS", "_TOKEN_RUN"}
# These cut up a text that is known to hold what they look for.
SPLITTERS = {
    *("_ANY_WORD", "_CONTAINER_PART", "_ENTITY", "_HTML_CELL", "_LINKING_WORDS", "_NAME_RUN"),
    *("_PERCENT", "_RULE_BELOW", "_SQL_VALUE"),
}
PATTERNS = {name: p for name, p in vars(redact).items() if isinstance(p, redact._Pattern)}


@cache
def texts():
    """Each with its redactor. Their outputs are asserted in `test_redact.py` and above."""
    corpus = load_cases(Path(__file__).with_name("redaction-cases.json"))
    return [
        *((PERSONAL if e.is_personal else redact._DEFAULT_REDACTOR, e.text) for e in EXAMPLES),
        *((redact._DEFAULT_REDACTOR, as_text(case.input)) for case in corpus),
        (redact._DEFAULT_REDACTOR, '{"passcode": [902211]}'),
        (KNOWN, '{"n": 902211, "door": "open", "side_door": "${DOOR}"}'),
    ]


def outcome(redactor, text):
    redact._classify.cache_clear()
    redactor._classify.cache_clear()
    try:
        return redactor.find_secrets(text)
    except Exception as error:
        return error


class Watched:
    """A compiled pattern that notes what it answers."""

    def __init__(self, compiled, note):
        self.compiled, self.note = compiled, note

    def __getattr__(self, method):
        def call(*arguments):
            self.note(method, getattr(self.compiled, method)(*arguments), arguments)
            return getattr(self.compiled, method)(*arguments)

        return call


def replace_pattern(patch, pattern, compiled):
    patch.setitem(vars(pattern), "compiled", compiled)
    for method in ("match", "fullmatch", "search", "finditer"):
        patch.setitem(vars(pattern), method, getattr(compiled, method))


def test_every_pattern_decides_an_example_and_turns_one_down():
    matched, refused, current = defaultdict(dict), set(), []

    def note(name, method, result, arguments):
        is_match = {"finditer": lambda: any(result), "sub": lambda: result != arguments[1]}
        if is_match.get(method, lambda: result and (method != "subn" or result[1]))():
            matched[name][current[0]] = True
        else:
            refused.add(name)

    with pytest.MonkeyPatch.context() as patch:
        for name, pattern in PATTERNS.items():
            watched = Watched(pattern.compiled, lambda *seen, name=name: note(name, *seen))
            replace_pattern(patch, pattern, watched)
        expected = {}
        for example in texts():
            current[:] = [example]
            expected[example] = outcome(*example)
    idle = set()
    for name, pattern in PATTERNS.items():
        with pytest.MonkeyPatch.context() as patch:
            replace_pattern(patch, pattern, re.compile("(?!)"))
            if all(outcome(*example) == expected[example] for example in matched[name]):
                idle.add(name)
    assert sorted(idle - SHORTCUTS) == []
    never_refusing = {name for name in PATTERNS if not PATTERNS[name].match("")} - refused
    assert sorted(never_refusing - SPLITTERS) == []


def test_every_trigger_is_needed_by_an_example():
    idle = []
    triggers = list(redact._all_triggers(Redactor()))
    rows = [*redact._PROGRAMS, *redact._CARRIERS, *(row[0] for row in redact._OTHER_TRIGGERS)]
    for row in (*rows, *map(str.lstrip, redact._CUES.split("|"))):
        words = row.split() if row in redact._PROGRAMS else row.split("|")
        holding = (text for _, text in texts() if any(w.lower() in text.lower() for w in words))
        without = Redactor()
        without._triggers = redact._Triggers(t for t in triggers if t.word not in words)
        without._triggers._small_searches_left = 1000  # which spares compiling them all
        if all(without.scrub_text(text) == scrub_text(text) for text in holding):
            idle.append(row)
    assert idle == []
