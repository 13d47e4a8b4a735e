"""Hides passwords, keys, tokens and the credentials in URLs, in text and in any Python value.

One standard-library file for Python 3.9 or later: copy it into any project.

One cheap pass finds *triggers*, such as `passw`, `://` or a vendor's prefix, and calls the *reader*
of each. The name around a trigger says how much its value must look like a secret: its *need*. The
syntax that holds a value is its *carrier*. A reader finds where the value ends in its carrier, and
the value test tells a secret from a reference, a counter or prose. Findings are masked at the end.

The parts, in order: 1 words, 2 vendors, 3 the interface, 4 the trigger pass, 5 names, 6 the value
test, 7 readers for named values, 8 readers for secrets without a name, 9 personal data,
10 structured values. Most changes are a word or a row in parts 1 and 2, or a reason in `_HARMLESS`.

The readers' contract
---------------------
A reader gets the `_Scan`, and where its trigger starts and ends. Triggers come in order.

1. It only adds findings, usually through `scan.test`. They may overlap and come in any order. It
   is not called for a trigger inside the latest finding.
2. A trigger's `ahead` only saves time. A reader may be called where that does not hold, so it
   checks for itself.
3. A quoted string that holds a trigger is decoded and scanned as a text of its own. The reader is
   then called for the outer text too, with `scan.in_string` set. It must leave the inside alone,
   and may read on behind `scan.string_end`, in whole strings, words and numbers. So no mask takes a
   quote or half an escape, and JSON stays JSON. `scan.blanked` is the text with its escaped quotes
   blanked out, where a string ends at its next quote.
4. Time stays linear. A reader looks a bounded way, or else notes how far it got in `scan.read_to`,
   under a key of its own, and returns at once unless `scan.is_new` for that key.
5. A reader of many lines gives each to `scan.pass_row`, so that a stream may forget them.
6. Masking twice changes nothing: the masked text is read again, unless each reader found one plain
   word. So a reader must take `MASK` for harmless, but not what is glued to it.
"""

from __future__ import annotations

import re
from binascii import b2a_base64
from bisect import bisect_left, bisect_right
from collections import deque, namedtuple
from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping, MappingView
from enum import Enum
from functools import cache, cached_property, lru_cache, partial
from types import FunctionType, MemberDescriptorType, ModuleType

TYPE_CHECKING = False  # importing `typing` would take a quarter of this file's import time
if TYPE_CHECKING:
    from typing import Any

    _Reader = Callable[["_Scan", int, int], None]  # is given where its trigger starts and ends
    _Search = Callable[[str], "re.Match[str] | None"]

MASK = "[redacted]"

# How much a value must look like a secret. Each level asks for more than the one before.
_LITERAL = 1  # anything but a reference, a mask, a path or a message
_SUSPECT = 2  # it holds a digit or a symbol, or spells nothing
_MADE_UP = 3  # and is no number, and no slug such as `db-creds-2`
_RANDOM = 4  # 14 or more token characters that spell nothing
_OPAQUE = 5  # 20 or more, and no hash or UUID

_MAX_NAME = 64  # how much of a name is read
_MAX_TESTED = 256  # how much of a value is tested; all of it is masked
_MAX_REACH = 8192  # how far from a trigger a reader looks for a flag or a block that goes with it
_MAX_PASSES = 4
_MAX_ENCODINGS = 8  # strings within strings
_MAX_DEPTH = 128  # containers within containers


def _words(table: str) -> frozenset[str]:
    return frozenset(table.split())


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word))))


# 1. Words. A name is noticed only if it holds a trigger.

_FOREIGN_PASSWORDS = """kennwort contraseña contrasena senha wachtwoord lösenord hasło haslo şifre
    parola heslo adgangskode jelszó пароль 密码 密碼 口令 パスワード 비밀번호"""
_NAME_TRIGGERS = _words(
    f"""passw pasw psw passph passc -pass repass passe pwd psk secret apikey mnemonic masterauth
    authtok preshared securestring dockerconfigjson 密钥 令牌 {_FOREIGN_PASSWORDS}"""
)
# These are frequent in code and prose, so they count only where a value may be near.
_FREQUENT_NAME_TRIGGERS = _words("token bearer credential")
# These are parts of everyday words too, so they count only where a value may follow at once.
_COMMON_NAME_TRIGGERS = _words(
    """pass pw key auth creds cookie sig jwt hmac _pat community streamid= streamid" refresh"
    access" session= session" session' sid= sid" sessionid= sessionid" sessionid' salt= salt" salt'
    _salt pepper _verifier codeverifier _assertion samlresponse y_answer yanswer phrase p_seed
    api_hash loginpas ticket= license="""
)
_PASSWORD_ENDINGS = _words(
    f"""password passwd pasword passwrd pswd psw passphrase passcode pwd psk passwort motdepasse
    requirepass masterauth storepass keypass sshpass authtok bindpw rootpw loginpas mnemonic
    preshared securityanswer secretanswer seedphrase recoveryphrase secretphrase keymaterial
    securestring {_FOREIGN_PASSWORDS}"""
)
# A `code` is a secret only behind one of these.
_SECRET_CODES = _words(
    "verification access auth authorization device recovery backup otp mfa login reset activation"
)
_NO_PASSWORDS = _words("boarding render shadow forward single")  # before `pass`
# Other last words of a name, with what they ask of its value.
_LAST_WORDS = {
    word: need
    for need, words in {
        _LITERAL: "secret pin otp totp 密钥",
        _SUSPECT: "token auth authorization credential cred cookie bearer pass pw streamid 令牌",
        _MADE_UP: "sessid jsessionid phpsessid community rocommunity rwcommunity pepper",
        _RANDOM: """key sig signature signing jwt hmac pat salt sessionid authentication verifier
            dockerconfigjson assertion""",
        _OPAQUE: "session sid refresh access ticket license",
    }.items()
    for word in words.split()
}
# The word before `key` or `token` can make it sure to be a secret, or public.
_SURE = {
    "key": _words(
        """api stream secret access account private priv signing encryption master license licence
        auth app application subscription shared preshared crypto aes hmac jwt admin unseal"""
    ),
    "token": _words("api access refresh auth bearer bot session security private personal secret"),
}
_PUBLIC = _words(
    """public pub publishable cache idempotency sort partition foreign object routing issue
    row hash range dedup dedupe lock host site websocket next page pagination continuation sync
    cursor resume cancel cancellation fencing eos bos pad unk sep mask file group"""
)
# A word in front that makes a name a switch, a counter or a pointer to a stored secret.
_ASIDE = _words(
    """has is use no ask show hide require requires allow enable skip update max min total num per
    input output first last existing error err"""
)
# A word behind that leaves it a secret's name, and one that makes it a fact about the secret.
_QUALIFIERS = _words(
    """prod production dev development staging stage test live local old new current previous value
    val plain raw text str string b base encoded hex data confirm confirmation repeat
    again hash primary secondary backup v in out plaintext content"""
)
_ABOUT = _words(
    """file filename path dir directory folder url uri endpoint host hostname server port type kind
    method scheme mode format algorithm alg name names label title description hint prompt message
    msg error help placeholder count length len size limit ttl timeout lifetime age expiry expires
    expiration expired at time date interval policy enabled disabled required status state version
    id ids arn ref from source provider store env var field param regex re pattern prefix class
    scope scopes usage budget index fingerprint user username email region issuer audience command
    cmd retries attempts namespace strength public pub created updated owner database address use
    set changed shape documentation doc summary comment integrity checksum hashes samesite"""
)

_SCHEMES = _words("bearer basic token bot apikey api-key negotiate ntlm digest oauth plain xoauth2")
_PUBLIC_PAIRS = _words("path domain expires max-age samesite username realm uri algorithm qop nc")
_HARMLESS_VALUES = _words(
    """null none nil undefined true false yes no on off all any auto empty unset set n/a tbd todo ok
    str string bytes int bool boolean text number object unknown required optional missing invalid
    present absent enabled disabled expired changed updated valid created correct incorrect weak
    strong detected revoked rotated configured loaded found accepted rejected inherit include omit
    read write bearer token access_token refresh_token accesstoken sessiontoken x-oauth-basic dict
    list header query ident"""
)
_MASK_WORDS = _words("redacted masked hidden filtered removed sensitive scrubbed censored omitted")
# One of these makes a message of a quoted value; one of the next makes prose of a bare one.
_MESSAGE_WORDS = _words(
    """must should cannot can't required invalid incorrect wrong missing expired enter please your
    characters failed forgot confirm match minimum unchanged successfully"""
)
_PROSE_WORDS = _MESSAGE_WORDS | _words(
    """the a an is are was were be been has have had of to for from in on at by with and or if when
    that this it no not too does will may used use see"""
)
_OUTCOMES = _words(
    """timeout error failure success mismatch forbidden argument parameter option options flag value
    prompt files compat return raise continue"""
)
_CODE_OBJECTS = _words(
    """self this cls args opts options cfg conf config settings os env process var local request req
    ctx data params props module exports secrets vault form body user"""
)
_CODE_WORDS = _words(
    "await new not lambda function func async typeof yield if try match ref mut const void impl dyn"
)
# Terms whose digits do not make a password of them.
_BITS = r"[_-]? (?:128|256|384|512|2048|4096)"
_TECHNICAL = rf"""oauth[12] | base(?:32|64) | b64 | md5 | x509 | pkcs-?\d+ | argon2 | utf-?(?:8|16)
    | sha{_BITS} | aes{_BITS} | rsa{_BITS} | s(?<=[ehr]s)(?<![a-z]..){_BITS} | sha-?1 | 25519
    | pbkdf2 | int(?:8|16|32|64) | k8s | ec2 | 2fa | auth0 | http2 | ipv[46] | socks[45] | saml2
    | fido2 | web3 | krb5 | rfc\d{{3,4}}"""

# Programs, the flag after which each takes a secret, and what the secret must look like.
# A `pair` flag takes `user:secret`.
_PROGRAMS = {
    "mysql mysqldump mysqladmin mariadb mariadb-dump 7z 7za": ("-p(?=.)", _LITERAL),
    "sshpass": (r"-p(?<!ssh\ ..)(?<!scp\ ..)", _LITERAL),
    "login mongo mongosh mongodump mongorestore cqlsh": ("-p", _LITERAL),
    "redis-cli valkey-cli": ("-a", _LITERAL),
    "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd": ("-w", _LITERAL),
    "sqlcmd bcp ipmitool mosquitto_pub mosquitto_sub zip unzip": ("-P", _LITERAL),
    "openssl nuget": ("-k$", _LITERAL),
    "curl etcdctl smbclient": (
        "(?P<pair>-[A-Za-z]{0,4}u|-U|--(?:proxy-)?(?:user|cert)(?=$|=))",
        _LITERAL,
    ),
    "lftp xh httpie": ("(?P<pair>-u|-a)", _LITERAL),
    "snmpwalk snmpget snmpset snmpbulkwalk": ("-[cAX]", _LITERAL),
    "unlock-keychain create-keychain useradd usermod": ("-p", _LITERAL),
    "ssh-keygen": ("-[NP]", _LITERAL),
    "-u -U": ("-[pP]$", _MADE_UP),  # any program that is given a user
}

# Behind one of these, a word or a string that looks much like a password is masked.
_CUES = """login(|authenticate(|connect(|getconnection(|__construct(|jwt.sign(|jwt.verify(|
    jwt.encode(|jwt.decode(|bcrypt.hash|identify |identified by |net use |net user |schtasks |
    xfreerdp |signtool|security import |http-basic.|add_user |mc alias |--from-literal=|unseal |
    setuser |snmp-server |tacacs-server |radius-server |isakmp |option key |key-string |digest-key |
    authentication-key |stats auth |key content"""

# Carriers that one pattern describes: the triggers, what stands between one and the value, what
# the value must look like, and the rule's name. A trigger in lower case counts in any case.
_SECOND = r"""\s{0,40} (?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|[\w.]{1,40}) ,\s{0,40} (?=["'])"""
_CARRIERS = {
    ":5432:|:5433:|:6432:|:*:": (r"[\w*-]{1,64} : [A-Za-z_*][\w.@-]{0,64} :", _LITERAL, "pgpass"),
    "]:587 |]:465 ": (r"\ * [^\s:]{1,80} :", _LITERAL, "address"),
    "identified by |identified with ": (
        r"""(?i: \S{1,40}\ (?:by|as)\ (?=["']) )? (?=["']|(?<=BY\ ))""",
        _LITERAL,
        "sql",
    ),
    "networkcredential(|passwordcredentials(|pw_set(|wifi.begin(": (_SECOND, _LITERAL, "call"),
    "basicauth(|basic_auth(|digestauth(": (_SECOND, _LITERAL, "call"),
    "basic ": (r"(?= [A-Za-z0-9+/]{12,999} ={0,2} (?![\w-]) )", _MADE_UP, "prose"),
    "?code=|&code=|?appid=|&appid=|sonar.login=": ("", _RANDOM, "query"),
    "?u=|&u=": (r"[^\s&]{1,80} &p=", _SUSPECT, "query"),
    "BUNDLE_": (r"[A-Z\d]{1,40} (?:_{2,3}[A-Z\d]{1,40}){1,8} (?:=|:\ )", _MADE_UP, "address"),
    "pragma key|pragma rekey": (r"\ ?=\ ?", _LITERAL, "sql"),
    "fernet(|stripe(": ("", _RANDOM, "call"),
    " key 7 ": ("", _MADE_UP, "command"),
    "::add-mask::": ("", _SUSPECT, "command"),
    "E\t/": (
        r"\S{0,200} \t (?:TRUE|FALSE) \t\d+\t \S{1,80} \t",
        _MADE_UP,
        "header",
    ),  # a cookie jar
    ";P:": (r"(?=[^;\n]{1,80};[;HST])", _LITERAL, "field"),  # the QR code of a network
    "b51404ee:": ("", _RANDOM, "token:password-hash"),  # an NT hash, behind the empty LM hash
    "CLIENT_RANDOM |C_SECRET |_SECRET_0 ": (r"[0-9a-fA-F]{64}\ ", _RANDOM, "dialogue"),
    "0 inline:|2 inline:": ("", _RANDOM, "dialogue"),
    "PASS ": (  # in FTP or POP3, known by the server's answer
        r"(?<!\SPASS\ ) (?=\S{4,80}\r*\n.{0,80}(?:\b[25]30\ |\+OK|-ERR))",
        _LITERAL,
        "dialogue",
    ),
    "AUTH ": (r"(?<!\wAUTH\ ) [a-z][\w-]{0,40}\ (?=\S+\r*(?:\n|$))", _MADE_UP, "dialogue"),
    "AUTH\r\n$|AUTH\\r\\n$": (r"\d+ (?:\r\n|\\r\\n)", _SUSPECT, "dialogue"),
    "AUTHENTICATE |bearer, ": ("", _RANDOM, "dialogue"),
    ' LOGIN "|CWJAP="': (r"""[^"\n]{0,200}" [ ,] (?=")""", _LITERAL, "dialogue"),
    "334 UGFzc3dvcmQ6": (  # an SMTP server asks for the password
        r"""[^\n]{0,40}\n (?:[^\n]{0,200}?[\ '])??
            (?=[A-Za-z0-9+/]{4,}=*(?:\\r\\n')?\r*(?:\n|$))""",
        _LITERAL,
        "dialogue",
    ),
    'assword:"\nsend |assword: "\nsend ': (r"""(?:--\ )? (?=")""", _SUSPECT, "dialogue"),
}

# 2. Vendors: the prefixes of a token, and what follows them.

_PLAIN = r"[\w-]{16,}={0,2}"
_DOTTED = r"[\w.-]{19,}[\w-]"
_BASE64 = r"[\w+/=%-]{24,}"
_ALNUM = r"[A-Za-z0-9]{24,}"
_VENDORS = {
    "github": ("ghp_ gho_ ghu_ ghr_ github_pat_", _PLAIN),
    "github-app": ("ghs_", _DOTTED),
    "gitlab": (
        """glpat- glrt- glrtr- gldt- glcbt- glptt- gloas- glft- glagent- glffct- glimt- glsoat-
        glwt- GR1348941""",
        _DOTTED,
    ),
    "atlassian": ("ATATT3 ATCTT3 ATBB BBDC-", _BASE64),
    "registry": ("npm_ pypi- rubygems_ dckr_pat_ dckr_oat_ AKCp cmVmdGtu CLOJARS_", _PLAIN),
    "crates": ("cio", r"(?=[a-z0-9]*[A-Z])[A-Za-z0-9]{32}\b"),
    "nuget": ("oy2", r"[a-z0-9]{43}\b"),
    "swarm": ("SWMTKN-1- SWMKEY-1-", _BASE64),
    "aws": ("AKIA ASIA ABIA ACCA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    "aws-appsync": ("da2-", r"[a-z0-9]{26}\b"),
    "aws-session": ("IQoJb3JpZ2lu FwoGZXIvYXdz FQoGZXIvYXdz ABSK bedrock-api-key-", _BASE64),
    "google": ("AIza GOCSPX- AQ.Ab 1//0", r"[\w-]{24,}"),
    "google-oauth": ("ya29.", _DOTTED),
    "cloud": ("dop_v1_ doo_v1_ dor_v1_ cfut_ cfat_ cfk_ LTAI AKID sha256~ tskey-", _PLAIN),
    "cloudflare-origin": ("v1.0-", r"[0-9a-f]{24}-[0-9a-f]{100,}"),
    "hosting": (
        "HRKU- vcp_ vck_ vercel_blob_rw_ nfp_ fo1_ tk-us- ico- dnkey- sm_aat_ sm_sat_",
        _PLAIN,
    ),
    "fly": ("fm1r_ fm1a_ fm2_", _BASE64),
    "database": ("AVNS_ pscale_ sbp_ sb_secret_ napi_ mdb_sa_sk_ pcsk_", _PLAIN),
    "clickhouse": ("4b1d", r"(?=[a-z0-9]*[A-Z])[A-Za-z0-9]{38}\b"),
    "databricks": ("dapi", r"[0-9a-f]{32}(?:-\d)?"),
    "model": (
        """sk- api03- xai- hf_ api_org_ gsk_ pplx- r8_ csk- nvapi- tgp_v1_ jina_ lsv2_ tvly- rpa_
        llx-""",
        _PLAIN,
    ),
    "voiceflow": ("VF.", r"(?:(?:DM|WS)\.)? [0-9a-fA-F]{24}\.\w{16}"),
    "slack": (
        "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xoxo- xoxe.xoxb- xoxe.xoxp- xapp-",
        _PLAIN,
    ),
    "slack-cookie": ("xoxd-", _BASE64),
    "meta": ("EAA", r"[A-Za-z0-9]{60,}(?![\w+/=-]) | A[\w-]{60}(?![\w+/=-])"),
    "instagram": ("IGQV IGAA", r"[\w-]{80,}"),
    "twitch": ("oauth:", r"[a-z0-9]{30}\b"),
    "twilio": ("SK", r"[0-9a-f]{32}\b"),
    "workspace": (
        "ntn_ lin_api_ lin_oauth_ figd_ pat-na1- pat-eu1- PMAK- CFPAT- fio-u- p8e- rdme_ waka_",
        _PLAIN,
    ),
    "typeform": ("tfp_", r"[\w.=-]{39,}[\w=-]"),
    "clickup": ("pk_", r"\d{6,10}_[A-Z0-9]{32}"),
    "notion": ("secret_", r"[A-Za-z0-9]{40,}"),
    "airtable": ("pat", r"[A-Za-z0-9]{14}\.[0-9a-f]{64}"),
    "dropbox": ("sl.", r"(?:u\.)?[\w=-]{100,}"),
    "zoho": ("1000.", r"[0-9a-f]{32}\.[0-9a-f]{32}"),
    "salesforce-refresh": ("5Aep861", r"[\w.=]{40,}"),
    "intra42": ("s-s4t2ud- s-s4t2af-", _PLAIN),
    "payment": (
        """sk_ rk_live_ rk_test_ sq0atp- sq0csp- shpat_ shpca_ shppa_ shpss_ FLWSECK- FLWSECK_TEST-
        duffel_live_ duffel_test_""",
        _PLAIN,
    ),
    "braintree": ("access_token$", r"(?:production|sandbox)\$[a-z0-9]{16}\$[a-z0-9]{32}"),
    "shipping": ("EZAK EZTK shippo_live_ shippo_test_ shltm_", r"[\w-]{40,}"),
    "webhook": ("whsec_", _BASE64),
    "sendgrid": ("SG.", r"[\w-]{16,32}\.[\w-]{16,}"),
    "mail": ("xkeysib- xsmtpsib-", _PLAIN),
    "resend": ("re_", r"[A-Za-z0-9]{8,9}_[A-Za-z0-9]{20,}"),
    "hex-key": ("key- fc- pul- cosmo_", r"[0-9a-f]{32}(?:[0-9a-f]{8})?(?![\w.-])"),
    "monitoring": ("sntryu_ sntrya_ sntrys_ glsa_ glc_", _BASE64),
    "new-relic": ("NRAK- NRAA- NRII- NRIQ- NRRA- NRSP- NRJS- NRBR-", _PLAIN),
    "fullstory": ("na1. eu1.", r"[A-Za-z0-9+/]{40,}=*"),
    "analytics": ("xaat- phx_ ddpat_ squ_ sqp_ sqa_ wandb_v1_", _PLAIN),
    "devices": ("aio_ BBFF- BBUS- ion_", _ALNUM),
    "ci": ("CCIPAT_ CCIPRJ_ bkua_ pnu_ sgp_ slk_ tr_dev_ tr_prod_ odt_", _PLAIN),
    "octopus": ("API-", r"(?=[A-Z]*\d)[A-Z0-9]{26,32}\b"),
    "harness": ("pat. sat.", r"[\w-]{22}\.[A-Za-z0-9]{24}\.[A-Za-z0-9]{20}"),
    "stackhawk": ("hawk.", r"[\w-]{20}\.[\w-]{20}"),
    "authress": (
        "sc_ ext_ scauth_ authress_",
        r"\w{5,30}\.\w{4,6}\.acc[\w-]{10,33}\.[\w+/=-]{30,}",
    ),
    "vault": (
        "hvs. hvb. hvr. dp.st. dp.pt. dp.ct. dp.sa. dp.scim. dp.audit. dt0c01. ops_eyJ",
        _DOTTED,
    ),
    "1password": ("A3-", r"[A-Z0-9]{6}-[A-Z0-9]{6}-?[A-Z0-9]{5} (?:-[A-Z0-9]{5}){3}"),
    "age": ("AGE-SECRET-KEY-", _PLAIN),
    "jwt": ("eyJ", r"[\w=-]{8,}\.[\w.=-]{4,}[\w=-] | [rh]Ijoi[\w=]{30,}"),
    "encoded-jwt": ("ZXlKaGJHY2lP ZXlKMGVYQWlP ZXlKcmFXUWlP", _BASE64),
    "paseto": ("v2.local. v3.local. v4.local. v2.public. v4.public.", _DOTTED),
    # `-----BEGIN`, then the kinds of private key.
    "encoded-key": (
        "LS0tLS1CRUdJTiB",
        r"(?:SU0EgUFJJ|QUklWQVRF|FQyBQUklW|PUEVOU1NI|EU0EgUFJJ|FTkNSWVBU|QR1AgUFJJ)[\w+/=-]+",
    ),
    "password-hash": (
        """$1$ $2a$ $2b$ $2y$ $5$ $6$ $9$ $y$ $P$ $apr1$ $argon2 $scrypt$ $pbkdf2 pbkdf2_sha256$
        {SHA} {SSHA} {SSHA512}""",
        r"[\w$./+=,-]{24,}[\w./=]",
    ),
    "scram": ("SCRAM-SHA-256$", r"\d+:[\w$+/=:]{40,}"),
}
# Tokens whose fixed part stands in the middle: that part, what follows it and what precedes it.
_INFIXES = {
    "telegram": (":AA", r"[\w-]{14,}", r"\d{6,12}"),
    "discord": (".G", r"[\w-]{5}\.[\w-]{27,}", r"[MNO][\w-]{22,27}"),
    "azure": ("Q~", r"[\w.~-]{30,34}", r"[\w.~-]{3}\d"),
    "azure-key": ("JQQJ99", r"[A-Za-z0-9]{18,}=*", r"[A-Za-z0-9]{52}"),
    "salesforce": ("!AQ !AR", r"[\w.]{40,}", r"00D[A-Za-z0-9]{12,15}"),
    "terraform": (".atlasv1.", _PLAIN, r"[A-Za-z0-9]{14}"),
    "meta-app": ("|", r"(?=[a-z0-9_-]*[A-Z])[\w-]{27}(?![\w|-])", r"\b\d{15,16}"),
    "maxmind": ("_mmk", r"\b", r"[A-Za-z0-9]{6}_[A-Za-z0-9]{29}"),
    "mailchimp": ("-us", r"\d{1,2}\b(?!-)", r"\b[0-9a-f]{32}"),
    "prefixed-key": (
        "_live_ _test_ _sk_ _pat_ _secret_ _key_ _token_ _api_",
        r"(?=[a-z0-9]*[A-Z])[A-Za-z0-9]{24,}",
        r"(?<![A-Za-z0-9])(?!pk|rzp|pub|cs|ch)[a-z]{2,12}",
    ),
}


# 3. The interface.


class Finding(namedtuple("Finding", "start end rule mask", defaults=[MASK])):
    """Where a secret stands in a text, the rule that found it, and what takes its place."""

    __slots__ = ()
    start: int
    end: int
    rule: str
    mask: str


class Redactor:
    """The redactor, told of secret `values` to hide anywhere and of `names` that hold secrets.

    `mask` takes a secret's place. `pii` hides personal data too, and `ips` IP addresses.
    """

    def __init__(
        self,
        *,
        values: Iterable[str] = (),
        names: Iterable[str] = (),
        mask: str = MASK,
        pii: bool = False,
        ips: bool = False,
    ) -> None:
        self._values = frozenset(form for value in _strings(values) for form in _forms(value))
        self._names = frozenset(tuple(_name_words(name)) for name in _strings(names))
        self._mask, self._pii, self._ips = mask, pii, ips
        if () in self._names:
            raise ValueError("each of `names` needs a letter")
        if not isinstance(mask, str):
            raise TypeError("`mask` must be a string")
        if not mask.strip() or not mask.isprintable() or set(mask) & set("\"'\\"):
            raise ValueError("`mask` must be visible text with no quote or backslash")

    def __getstate__(self) -> dict[str, Any]:
        """The settings alone. Patterns and caches are made anew where they are needed."""
        return {key: item for key, item in self.__dict__.items() if not hasattr(Redactor, key)}

    @property
    def mask(self) -> str:
        return self._mask

    @cached_property
    def _triggers(self) -> _Triggers:
        return _Triggers(_all_triggers(self))

    @cached_property
    def _classify(self) -> Callable[[str], _Name | None]:
        """What a name asks of its value, with this redactor's own names and personal ones."""
        own = frozenset(map("".join, self._names))
        return lru_cache(4096)(
            lambda name: _stricter(_classify(name, own), _personal(name) if self._pii else None)
        )

    @cached_property
    def _key(self) -> Callable[[str], _Key]:
        return lru_cache(4096)(partial(_read_key, self))

    @cached_property
    def _own_masks(self) -> re.Pattern[str]:
        """A mask that could be a part of a token counts only as a word by itself."""
        mask = re.escape(self._mask)
        is_distinct = len(self._mask) > 2 and not re.fullmatch(r"[\w./+=-]+", self._mask)
        return re.compile(mask if is_distinct else rf"(?<![\w-]){mask}(?![\w-])")

    def scrub_text(self, text: str) -> str:
        """The text with each secret replaced by the mask."""
        if first := self._triggers.first(text):
            return _masked(text, self._find(text, first))
        return text

    def find_secrets(self, text: str) -> list[Finding]:
        """What `scrub_text` masks, in order and without overlaps."""
        return self._find(text, first) if (first := self._triggers.first(text)) else []

    def find_in_part(self, text: str) -> tuple[list[Finding], list[Finding]]:
        """For a stream: the secrets, and the rows of lists, tables and keys. What comes behind a
        row is read the same without it, so a stream can forget rows and keep their head."""
        rows: list[Finding] = []
        return self._find(text, rows=rows), sorted(rows)

    def redact(self, value: Any) -> Any:
        """A copy of any value with its secrets masked. So are cycles and extreme depths."""
        return _Walk(self).copy(value, None, 0)

    def _find(
        self,
        text: str,
        first: re.Match[str] | None = None,
        name: _Name | None = None,
        rows: list[Finding] | None = None,
    ) -> list[Finding]:
        """Readers know one mask. A house mask is shown to them as that one, and put back."""
        if self._mask == MASK:
            return self._settled(text, first, name, rows)
        view = _decoded(text, self._own_masks, lambda _: MASK)
        found = view.in_source(self._settled(view.text, None, name, rows))
        if rows:
            rows[:] = view.in_source(rows)
        housed = (f._replace(mask=f.mask.replace(MASK, self._mask)) for f in found)
        return [f for f in housed if text[f.start : f.end] != f.mask]

    def _settled(
        self, text: str, first: re.Match[str] | None, name: _Name | None, rows: list[Finding] | None
    ) -> list[Finding]:
        """A mask can join the text on its two sides into a new carrier, so it is read again."""
        findings: list[Finding] = []
        view, seen = None, text
        for _ in range(_MAX_PASSES):
            scan = _Scan(self, seen)
            found = scan.run(None if view else first)
            if rows is not None and not view:
                rows += scan.rows
            if name:
                found += _secrets_in(seen, name, "field")
            if not found or not (found := [f for f in found if seen[f.start : f.end] != f.mask]):
                break
            findings = _merged([*findings, *view.in_source(found)] if view else found)
            if scan.is_settled and not name:
                break
            view = _View(text, ((f.start, f.end, f.mask) for f in findings))
            seen = view.text
        return findings


def _strings(given: Iterable[str]) -> list[str]:
    strings = [given] if isinstance(given, str) else list(given)
    if not all(isinstance(string, str) for string in strings):
        raise TypeError("`values` and `names` must hold strings")
    return strings


def _forms(value: str) -> Iterator[str]:
    """A known value as forms, HTML and `bytes` print it; its lines; its base64 at any offset."""
    value = value.strip()
    if value:
        yield from (value, value.replace(" ", "+"))
        yield value.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        yield repr(value.encode(errors="replace"))[2:-1]
    if len(value) >= 8:
        yield from (line.strip() for line in value.splitlines() if len(line.strip()) >= 8)
        raw = value.encode(errors="replace")
        groups = [raw[skipped : len(raw) - (len(raw) - skipped) % 3] for skipped in range(3)]
        yield from (b2a_base64(part, newline=False).decode() for part in (raw, *groups))


def _merged(findings: list[Finding]) -> list[Finding]:
    if len(findings) == 1:
        return findings
    merged: list[Finding] = []
    for finding in sorted(findings, key=lambda f: (f.start, -f.end)):
        if not merged or finding.start > merged[-1].end:
            merged.append(finding)
        elif finding.end > merged[-1].end:
            merged[-1] = merged[-1]._replace(end=finding.end)
    return merged


def _masked(text: str, findings: list[Finding]) -> str:
    if not findings:
        return text
    pieces: list[str] = []
    position = 0
    for start, end, _, mask in findings:
        pieces += (text[position:start], mask)
        position = end
    return "".join(pieces) + text[position:]


class _View:
    """A text with some parts replaced, such as its escapes. It maps findings back."""

    def __init__(self, source: str, replacements: Iterable[tuple[int, int, str]]) -> None:
        pieces: list[str] = []
        self._starts, self._ends = [-1], [-1]  # of each replacement, in the view
        self._source_starts, self._source_ends = [-1], [-1]
        position = length = 0
        for start, end, replacement in replacements:
            pieces += (source[position:start], replacement)
            self._starts.append(length := length + start - position)
            self._ends.append(length := length + len(replacement))
            self._source_starts.append(start)
            self._source_ends.append(position := end)
        self.text = "".join(pieces) + source[position:]

    def in_source(self, findings: list[Finding], offset: int = 0) -> Iterator[Finding]:
        for start, end, rule, mask in findings:
            first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, end) - 1
            past = start - self._ends[first]
            start = self._source_starts[first] if past < 0 else self._source_ends[first] + past
            end = self._source_ends[last] + max(end - self._ends[last], 0)
            yield Finding(start + offset, end + offset, rule, mask)


class _Pattern:
    """A verbose pattern, compiled on first use so that the import stays quick."""

    def __init__(self, source: str) -> None:
        self._source = source

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self._source, re.VERBOSE)

    @cached_property
    def match(self) -> Callable[..., re.Match[str] | None]:
        return self.compiled.match

    @cached_property
    def fullmatch(self) -> Callable[..., re.Match[str] | None]:
        return self.compiled.fullmatch

    @cached_property
    def search(self) -> Callable[..., re.Match[str] | None]:
        return self.compiled.search

    @cached_property
    def finditer(self) -> Callable[..., Iterator[re.Match[str]]]:
        return self.compiled.finditer

    def end(self, text: str, start: int, reach: int = 1 << 60) -> int:
        """Where a match at `start` ends; without one, `start`."""
        match = self.match(text, start, start + reach)
        return match.end() if match else start

    def first(self, text: str, start: int, reach: int = 1 << 60) -> int:
        """Where the next match starts; without one, where the search ended."""
        match = self.search(text, start, start + reach)
        return match.start() if match else min(start + reach, len(text))

    def before(self, text: str, end: int, reach: int = 24) -> re.Match[str] | None:
        return self.search(text, max(end - reach, 0), end)


# 4. The trigger pass.

_INVISIBLE = _Pattern(r"\x1b(?:\[[0-9;?]{0,40}[A-Za-z]|\(B) | [\u200b-\u200d\u2060\ufeff\xad]")
_ESCAPE = _Pattern(r"""\\(?: u[0-9a-fA-F]{4} | x[0-9a-fA-F]{2} | 033 | ["'\\/nrtbf] )""")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "033": "\x1b"}
# A quote opens or closes a string only beside a delimiter. In JSON, this finds exactly the strings.
_ONE_STRING = r"""(?: " (?: (?<![^\s{\[(,:=].) | (?<=\b[bfru].) ) [^"\n]* "
                    | ' (?: (?<![^\s{\[(,:=].) | (?<=\b[bfru].) ) [^'\n]* ' ) (?![^\s}\]),:;.>])"""
_STRING = _Pattern(_ONE_STRING)
_STRINGS = _Pattern(rf"""[^"']* (?: {_ONE_STRING} [^"']* ){{0,500}}""")
_LINE_END = _Pattern(r"[\r\n]")
# What must follow a trigger, in the folded text, where `\x01` stands for `A`.
# The rest of a name, then a sign or anything else but a plain word.
_SIGN_AHEAD = r"""[\w\x01.-]{0,48}
    (?: [^\w\x01\s.;)}\]/-] | /[\w\x01=-]{14} | ;\S | \)\s*(?:v.lues|from) | \]\S | \]\ = | [\t\r\n]
      | \ (?: is\ | w.s\ | for\ | (?![a-z\x01]{1,14}(?:[ ;,.)\r\n]|$)|[{}](?!\ get)) ) )"""
_SIGN_NEAR = rf"""(?: {_SIGN_AHEAD} | [^\n\d:"']{{0,80}} [\d:"'] )"""
# The word's end; or more letters, and then a value with a digit in it or of a token's length.
_WORD_END_AHEAD = r"""(?! (?<=o[a\x01]uth)\ (?![\w\x01-]{14}) )
    (?= (?:oriz.tion|entic.tion|n.ture|ning|s)? (?![a-z\x01])
      | [\w\x01]{1,40} (?=[^\w\x01.]) [ "':=>,]{1,8} (?: [^\s\d]{0,30}\d | [\w\x01+/-]{20} ) )"""
_PROGRAM_AHEAD = r"""\ [^\n\\-]{0,999}[\\-] | ["']\s*, | \.exe"""
# No call, argument or plain sentence, unless a quote or a digit is near.
_NO_CODE_AHEAD = r"""(?! [\w\x01.]{0,48} (?: [()] | [;,](?!\S) | \ (?:[!=]=|=\ [a-z_.\x01]+[(\[]) )
    (?![^"'\d]{0,120}["'\d]) )"""
_TOKEN_AHEAD = r"[\w$+/=.~%,:\x01-]{14}"
# For the vendors whose fixed part is common in other text, or is the end of a token.
_TOKENS_AHEAD = {
    "meta-app": r"(?<=\d{15}.)",
    "maxmind": r"\b",
    "mailchimp": r"(?<=[\da-f]{8}...) \d",
    "twilio": r"[\da-f]{32}",
    "discord": r"[\w\x01-]{5}\.[\w\x01-]{27}",
    "dropbox": r"[\w\x01.=-]{100}",
    **dict.fromkeys(("devices", "crates", "clickhouse", "prefixed-key"), r"[a-z\d\x01]{24}"),
    "airtable": r"[a-z\d\x01]{14}\.",
    "resend": r"[a-z\d\x01]{8,9}_[a-z\d\x01]{20}",
}
# Characters that are rare in logs, those first that the most triggers have in common. Each trigger
# needs one: a commoner character would slow down the search in every text.
_RARE = "%@\\\x1b$!~|kq(=_pgu\x01zjxbc\"'/wy-h.:"


class _Trigger(namedtuple("_Trigger", "word reader ahead any_case", defaults=["", False])):
    word: str
    reader: _Reader
    ahead: str  # a pattern that must follow, in the folded text
    any_case: bool


def _folded(text: str) -> str:
    """Lower case, letter for letter. `A` stays apart: it is the one rare letter in `ASIA`."""
    if not text.isascii():  # `lower` would make two letters of one, or look at its neighbours
        text = text.replace("İ", "I").replace("Σ", "σ")
    return text.replace("A", "\x01").lower()


def _all_triggers(redactor: Redactor) -> Iterator[_Trigger]:
    yield from _name_triggers(words[-1] for words in redactor._names)
    yield from _table_triggers()
    yield from (_Trigger(value[:16], _KnownValue(value)) for value in redactor._values)
    yield from _personal_triggers() if redactor._pii else ()
    yield from _IP_TRIGGERS if redactor._ips else ()
    # These have no reader. They get a text or a string decoded, in case they hide a trigger.
    is_anywhere = redactor._values or redactor._pii or redactor._ips
    escapes = ["\\"] if is_anywhere else ["\\u", "\\x", "\\033"]
    for word in (*"\x1b\u200b\u200c\u200d\u2060\ufeff\xad", *escapes):
        yield _Trigger(word, lambda *_: None)


def _name_triggers(own: Iterable[str]) -> Iterator[_Trigger]:
    for words, ahead in (
        (_NAME_TRIGGERS.union(own), _NO_CODE_AHEAD),
        (_FREQUENT_NAME_TRIGGERS, _WORD_END_AHEAD + _NO_CODE_AHEAD + _SIGN_NEAR),
        (_COMMON_NAME_TRIGGERS, _WORD_END_AHEAD + _NO_CODE_AHEAD + _SIGN_AHEAD),
    ):
        for word in words:
            yield _Trigger(word, _read_name, ahead * word[-1].isalpha(), any_case=True)


def _table_triggers() -> Iterator[_Trigger]:
    for vendor, (prefixes, body, *leads) in {**_VENDORS, **_INFIXES}.items():
        lead = _Pattern(rf"(?a){leads[0]}\Z") if leads else None
        token = _Token(vendor, _Pattern(f"(?a){body}"), lead)
        ahead = _TOKENS_AHEAD.get(vendor, _TOKEN_AHEAD)
        yield from (_Trigger(prefix, token, ahead) for prefix in prefixes.split())
    for programs, (flag, need) in _PROGRAMS.items():
        reader = partial(_read_command, _Pattern(flag), _Name(need, "password"))
        yield from (_Trigger(word, reader, _PROGRAM_AHEAD) for word in programs.split())
    for words, (lead_in, need, rule) in _CARRIERS.items():
        reader = partial(_read_carrier, _Pattern(lead_in), _Name(need, "password"), rule)
        yield from (_Trigger(word, reader, "", word.islower()) for word in words.split("|"))
    for cue in _CUES.split("|"):
        yield _Trigger(cue.lstrip(), _read_cue, r"""[^\n\d"']{0,100}[\d"']""", any_case=True)
    for words, *rest in _OTHER_TRIGGERS:
        yield from (_Trigger(word, *rest) for word in words.split("|"))


class _Triggers:
    """Finds the triggers in a text.

    Compiling the pattern for all of them takes as long as reading a megabyte. So the first few
    short texts get a pattern for just the triggers that they hold, and a command that reads one
    line never pays for the rest.
    """

    def __init__(self, triggers: Iterable[_Trigger]) -> None:
        self._all = [(_folded(trigger.word).replace("\x01", "a"), trigger) for trigger in triggers]
        self._small_searches_left = _SMALL_SEARCHES
        self._candidates: dict[str, list[tuple[int, _Trigger]]] = {}
        self._ascii: _Search | None = None

    def first(self, text: str) -> re.Match[str] | None:
        """The first trigger, as a match in the folded text. Its pattern finds the others."""
        if self._ascii and text.isascii():
            return self._ascii(text.replace("A", "\x01").lower())
        folded = _folded(text)
        if self._small_searches_left > 0 and len(text) < _SMALL_TEXT:
            self._small_searches_left -= 1
            plain = folded.replace("\x01", "a")
            held = [trigger for word, trigger in self._all if word in plain]
            return _search_for(held)(folded) if held else None
        if not text.isascii():
            return self._any(folded)
        # Half again as quick, since `re` needs a bigger table for other characters.
        self._ascii = _search_for(trigger for word, trigger in self._all if word.isascii())
        return self._ascii(folded)

    @cached_property
    def _any(self) -> _Search:
        return _search_for(trigger for _, trigger in self._all)

    def at(self, found: str) -> list[tuple[int, _Trigger]]:
        """The triggers that may stand at a match, given with the character before it, and how far
        before the match each starts. A match ends with the longest; shorter ones end within it."""
        if (candidates := self._candidates.get(found)) is None:
            plain = found.replace("\x01", "a")
            anchored = ((word, _anchor(t), t) for word, t in self._all if word[-1] in plain)
            fitting = [
                (len(word) - at, at, trigger)
                for word, at, trigger in anchored
                if plain.startswith(word[at:], 1) and (not at or word[at - 1] == plain[0])
            ]
            fitting.sort(key=lambda fit: -fit[0])
            candidates = [(at, trigger) for _, at, trigger in fitting]
            if found.isascii():  # which keeps the table small
                self._candidates[found] = candidates
        return candidates


_SMALL_SEARCHES, _SMALL_TEXT = 24, 30_000


def _search_for(triggers: Iterable[_Trigger]) -> _Search:
    """One pattern that skips from one rare character to the next, and only there looks for a word
    around it. That is several times quicker than trying each word everywhere."""
    tails = []
    for trigger in triggers:
        at = _anchor(trigger)
        letters = ["[a\x01]" if c == "a" else re.escape(c) for c in _folded(trigger.word)]
        tails.append((letters[at:], letters, trigger.ahead))
    return re.compile(_tree(tails, 0), re.VERBOSE).search


def _anchor(trigger: _Trigger) -> int:
    word = _folded(trigger.word)
    return word.index(min(word, key=_rarity))


def _rarity(character: str) -> int:
    """Triggers with no rare character share a few letters. An `a` has two forms, so it is last."""
    return (
        (_RARE + "nrl" + character).index(character) + (character == "a")
        if character.isascii()
        else 0
    )


def _tree(tails: list[tuple[list[str], list[str], str]], depth: int) -> str:
    """A pattern with one branch for each first letter. A tail ends by checking its whole word
    behind it and what must follow. Where several words end alike, one letter rules most out."""
    branches: dict[str, list[tuple[list[str], list[str], str]]] = {}
    endings: dict[str, list[list[str]]] = {}
    for letters, word, ahead in tails:
        if letters:
            branches.setdefault(letters[0], []).append((letters[1:], word, ahead))
        else:
            endings.setdefault(ahead, []).append(word)
    patterns = [f"{letter}(?:{_tree(rest, depth + 1)})" for letter, rest in branches.items()]
    for ahead, words in endings.items():
        behind = "(?:" + "|".join(f"(?<={''.join(word)})" for word in words) + ")"
        ahead = f"(?={ahead})" if ahead else ""
        if len(words) > 2 and min(map(len, words)) > depth + 1:
            sets = ["".join(sorted({word[-depth - back] for word in words})) for back in (2, 1)]
            sets = [letters.replace("[a\x01]", "a\x01") for letters in sets]
            behind = f"(?<=[{sets[0]}][{sets[1]}](?s:.){{{depth}}}){behind}"
        patterns.append(behind + ahead if len(words) < 9 else ahead + behind)
    return "|".join(patterns)


def _decoded(text: str, codes: _Pattern | re.Pattern[str], decode: Callable[[str], str]) -> _View:
    return _View(text, ((*code.span(), decode(code[0])) for code in codes.finditer(text)))


_SET_APART = _Pattern(
    r"""(?<![^\s"'=:]) [\w+/!.~-]+=* (?= ["'\r\n] | \ (?!\S{20}) | $ | [;&]\ ?\w+= | @\w+[.:/] )"""
)
_LOOSE_RULES = _words("nearby prose table pair column label block command")


def _unescaped(escape: str) -> str:
    return chr(int(escape[2:], 16)) if escape[1] in "ux" else _CONTROLS.get(escape[1:], escape[1])


class _Scan:
    """One pass over one text, and what its readers share. The file's head has their contract."""

    def __init__(self, redactor: Redactor, text: str, encodings: int = 0) -> None:
        self.redactor, self.encodings = redactor, encodings
        self.text = self.blanked = text
        self.findings: list[Finding] = []
        self.rows: list[Finding] = []  # see `find_in_part`
        self.read_to: dict[object, int] = {}
        self.in_string, self.string_start, self.string_end = False, 0, 0
        self.is_settled = True  # whether its masks leave nothing that a second pass could find
        self._outside = 0  # a place before the next trigger that is in no string
        self._is_string_read = False

    def run(self, first: re.Match[str] | None = None) -> list[Finding]:
        """`first` is the text's first trigger, where the caller has looked for it."""
        text = self.text
        if "\r" in text and "\n" not in text:
            text, first = text.replace("\r", "\n"), None
        if ("\x1b" in text or not text.isascii()) and _INVISIBLE.search(text):
            view = _decoded(text, _INVISIBLE, lambda _: "")
            findings = list(view.in_source(self._read_triggers(view.text, None)))
            self.rows = list(view.in_source(self.rows))
            return findings
        return self._read_triggers(text, first)

    def _read_triggers(self, text: str, found: re.Match[str] | None) -> list[Finding]:
        triggers, findings = self.redactor._triggers, self.findings
        if not (found := found or triggers.first(text)):
            return findings
        self.text = self.blanked = text
        if "\\" in text:
            self.blanked = text.replace("\\\\", "__").replace('\\"', "__").replace("\\'", "__")
        search, folded, has_quotes = found.re.search, found.string, '"' in text or "'" in text
        while found:
            at, end = found.span()
            is_masked = bool(findings) and findings[-1].start - 1 <= at < findings[-1].end
            if is_masked and not self.redactor._values:  # a known value may reach further
                found = search(folded, findings[-1].end)
                continue
            for offset, (word, reader, _, any_case) in triggers.at(
                folded[at - 1 : end] if at else "\n" + found[0]
            ):
                spelled = text[(start := at - offset) : start + len(word)]
                is_there = word == spelled or (any_case and word == spelled.lower())
                if is_there and (not is_masked or isinstance(reader, _KnownValue)):
                    self._call(reader, start, start + len(word), at if has_quotes else -1)
            found = search(folded, at + 1)
        return findings

    def _call(self, reader: _Reader, start: int, end: int, at: int) -> None:
        """Reads the string around a trigger, if there is one, and then calls its reader."""
        is_key = False
        if reader is _read_name:
            if not (named := _name_around(self, start, end)):
                return
            start, end = named
        if at >= self.string_end:
            self._find_string(at)
        self.in_string = 0 <= at < self.string_end
        if reader is _read_name:
            is_key = start == self.string_start + 1 and end == self.string_end - 1
        count = len(self.findings)
        if self.in_string and not self._is_string_read and not is_key:
            self._read_string()
        reader(self, start, end)
        if self.is_settled and not (self.in_string and not is_key and len(self.findings) == count):
            new = self.findings[count:]
            self.is_settled = bool(new) and all(map(self._is_plain, new))

    def _is_plain(self, finding: Finding) -> bool:
        """Whether a secret is one word that a sign or a space sets apart on each side."""
        if finding.rule.startswith("pii:"):
            return True
        found = finding.rule not in _LOOSE_RULES and _SET_APART.match(self.text, finding.start)
        return bool(found and found.end() == finding.end)

    def _find_string(self, at: int) -> None:
        blanked = self.blanked
        position = max(self._outside, blanked.rfind("\n", self._outside, at))
        while (position := _STRINGS.end(blanked, position, at - position)) < at:
            if not (string := _STRING.match(blanked, position)):
                position += 1
            elif (position := string.end()) > at:
                self.string_start, self.string_end = string.span()
                self._is_string_read = False
                break
        self._outside = position

    def _read_string(self) -> None:
        start, self._is_string_read = self.string_start + 1, True
        view = _decoded(self.text[start : self.string_end - 1], _ESCAPE, _unescaped)
        self.read_view(view, start, self.text[self.string_start])

    @cached_property
    def may_be_json(self) -> bool:
        return '":' in self.text or "':" in self.text or self.text.lstrip().startswith("[")

    def pass_row(self, reader: object, start: int, end: int) -> int:
        """Notes that a reader is done with a line, or an item, of many. Returns its end."""
        self.read_to[reader] = end
        self.rows.append(Finding(start, end, "row"))
        return end

    def is_new(self, reader: object, position: int) -> bool:
        return position >= self.read_to.get(reader, 0)

    def test(self, start: int, end: int, name: _Name, rule: str) -> bool:
        """Notes the secrets in a value whose extent is known, and says whether there are any."""
        found = _secrets_in(self.text[start:end], name, rule, start)
        self.findings += found
        return bool(found)

    def read_view(self, view: _View, offset: int, quote: str = "") -> None:
        if self.encodings == _MAX_ENCODINGS:
            found = [Finding(0, len(view.text), "nested-too-deep")]
        else:
            scan = _Scan(self.redactor, view.text, self.encodings + 1)
            found = scan.run()
            self.is_settled &= scan.is_settled
        if not found:
            return
        for finding in view.in_source(found, offset):
            if quote and finding.mask != MASK:
                mask = finding.mask.replace("\\", "\\\\").replace(quote, "\\" + quote)
                finding = finding._replace(mask=mask)
            self.findings.append(finding)


# 5. Names.


class _Name(namedtuple("_Name", "need word", defaults=[""])):
    need: int  # what its value must look like
    word: str  # the word that makes it a secret's name, with "password" for all its synonyms

    def doubted(self, need: int) -> _Name:
        return _Name(max(self.need, need), self.word)


_PASSWORD = _Name(_LITERAL, "password")
_NAME_WORD = _Pattern(r"[A-Z]+(?![a-z\xdf-\u024f]) | [A-Z]?[a-z\xdf-\u024f]+ | [^\x00-\u03ff]+")
_PASSWORD_ENDING = _Pattern(rf"(?:{_any_of(_PASSWORD_ENDINGS)})(?=s?$)")
_LAST_WORD = _Pattern(
    rf"""(?: ^(?:{_any_of(_LAST_WORDS)}) | secret | token | credential | cookie | 密钥 | 令牌
           | (?<!mon)(?<!hot)(?<!tur)(?<!hoc) key
           | (?<!by)(?<!com)(?<!sur)(?<!tres)(?<!over)(?<!ask) pass ) (?=s?$)"""
)


def _name_words(name: str) -> list[str]:
    name = name if name.isascii() or not name.isupper() else name.lower()
    return [word.lower() for word in _NAME_WORD.compiled.findall(name[-_MAX_NAME:])]


@lru_cache(maxsize=4096)
def _classify(spelled: str, own: frozenset[str] = frozenset()) -> _Name | None:
    """The last words decide: `db_password_old` holds a secret, `password_file` does not."""
    words = _name_words(spelled)
    if "".join(words).endswith(("secretid", "apihash", "otpseed", "samlresponse")):
        return _Name(_RANDOM)  # Vault's `secret_id` is a secret, AWS's is the name of one
    has_suffix = False
    while words:
        is_own = any("".join(words[first:]) in own for first in range(len(words)))
        name = _Name(_LITERAL, "own") if is_own else _classify_ending(words, spelled)
        if name and not has_suffix:
            return name
        if name and name.word != "pin":
            is_sure = name.need == _LITERAL or (spelled.isupper() and name.word != "key")
            is_password = name.need == _LITERAL and name.word in ("password", "own")
            return _Name(_MADE_UP if is_password else _RANDOM if is_sure else _OPAQUE)
        if words[-1] in _ABOUT:
            break
        has_suffix = words.pop() not in _QUALIFIERS or has_suffix
    return None


def _classify_ending(words: list[str], spelled: str) -> _Name | None:
    last, before = words[-1], "".join(words[-2:-1])
    if found := _PASSWORD_ENDING.search("".join(words[-3:])):
        name: _Name | None = _PASSWORD
    elif last in ("code", "codes") and before in (*_SECRET_CODES, "pin"):
        return _Name(_LITERAL, "pin") if before == "pin" else _Name(_SUSPECT, "code")
    elif found := _LAST_WORD.search(last):
        before = last[: found.start()] or before
        if found[0] in _SURE and (before in _PUBLIC or words[-3:-1] == ["public", "key"]):
            # A variable such as GITLAB_GROUP_TOKEN may hold a secret all the same.
            is_variable = spelled.isupper() and not before.startswith(("pub", "site", "key"))
            return _Name(_OPAQUE, found[0]) if is_variable else None
        name = _last_word_behind(before, found[0], spelled)
    if not found or not name:
        return None
    is_plural = found.end() < len(found.string) and name.word != "credential"
    is_aside = len(words) > 1 and _ASIDE.intersection((words[0], before))
    if is_plural or is_aside or (name.word == "secret" and before in ("tls", "pull")):
        return name.doubted(_RANDOM if is_plural and name.word == "token" else _MADE_UP)
    return name


def _last_word_behind(before: str, word: str, spelled: str) -> _Name | None:
    """What one of `_LAST_WORDS` asks for, given the word before it."""
    if before.endswith(tuple(_SURE.get(word, ()))):
        return _Name(_LITERAL, word)
    if word == "key" and (before in ("", "primary") or spelled.isupper()):
        return _Name(_OPAQUE if before in ("", "primary") else _MADE_UP, word)
    if word in ("pass", "pw") and before:
        is_setting = "." in spelled or "-" in spelled[2:]
        return None if before in _NO_PASSWORDS else _PASSWORD.doubted(_SUSPECT * is_setting)
    return _Name(_LAST_WORDS[word], "pin" if word in ("otp", "totp") else word)


def _stricter(secret: _Name | None, personal: _Name | None) -> _Name | None:
    """`drivers_license` is personal, though `license` may name a key."""
    return personal if personal and (not secret or secret.need > _SUSPECT) else secret


def _inherited(parent: _Name | None, key: str, redactor: Redactor) -> _Name | None:
    """What a key asks of its value, below a key that asks for `parent`."""
    own = redactor._classify(key[-_MAX_NAME:])
    if not parent or (own and parent.word in _PERSONAL_VALUES):
        return own
    last = "".join(_name_words(key)[-1:])
    if parent.word != "manifest" and (last in _ABOUT or key.strip("\"'") == "in"):
        return own or (_Name(_MADE_UP) if parent.word == "password" else None)
    if parent.need > _LITERAL:
        parent = _Name(max(parent.need, _RANDOM if "auth" in parent.word else _MADE_UP))
    return own if own and own.need <= parent.need else parent


# 6. The value test.

_MASKED = rf"""[\[<({{*_]{{0,3}} (?i:{_any_of(_MASK_WORDS)})
               (?: [:_ -] (?:[a-z_ .:-]{{0,40}}|[A-Z_ ]{{0,40}}|[\w:]{{0,12}}) [\]>)}}]
                 | [\]>)}}*_]{{0,3}} )
             | [*•●█…]+ | \.{{3,}} | [xX]{{3,}} | \#{{3,}}"""
_LEADING_MASK = _Pattern(rf"(?:{re.escape(MASK)}|{_MASKED}){{1,8}}")
_REFERENCE = _Pattern(
    r"""\$?\{\{.*?\}\} | [$#%]\{[^{}]*\} | \$\(.*\) | <%.*?%> | \{%.*?%\} | `[^`\ ]*\ [^`]*`
      | \{ (?: await\  | \(?[a-z_][\w.]{2,40}[()] ) .* \}
      | (?<![\w$]) (?: \$ (?: env:\w+ | [A-Z_][A-Z0-9_]* | [^\W\d]+ (?:->\w+)* | \d\d? ) (?!\w)
                     | \{ (?: [A-Za-z]+\d?_\w+ | b64\w+
                          | [^\W\d]+ (?:[.(\[][^{}]*)? | \d )?
                          (?: ![rs] | :[\#?<>.\dsdx]{1,5} )? \}
                     | <[^\W\d][^<>\d]*> | % (?:\(\w+\))? [+\#]? [srvqdwxT@] \b | %[A-Za-z_]+% )"""
)
# Each reason for which a whole value is harmless, even under a name such as `password`.
_HARMLESS = {
    "punctuation": r"[\x00-/:-@\[-`{-~\u2010-\u27bf]{0,3} (?:\ [a-z ]+)? | [-=_+]+",
    "small number": r"-?\d{1,2} | \d+\ (?:bytes|chars) | 0x0*[0-9a-fA-F]{1,4} | 0b[01_]+",
    "rate": r"\d+/\d*[smhd]\b\S*",
    "version": r"[~^<>=v]{0,2} \d+\.\d+\.\d+ (?:[-+][\w.]+)?",
    "state or type": rf"""[(\[<]? (?i: {_any_of(_HARMLESS_VALUES)}
        | not[ _-]?(?:set|found|configured) | (?:no|known|sensitive)\ [a-z ]+ ) [)\]>]? [.!]?""",
    "mask": rf"""(?:[\w-]{{0,12}}[_-])? (?:{_MASKED}) [^\w\x80-\U0010ffff]* | \w{{0,4}} [xX_-]{{6,}}
               | \[[A-Z][A-Z_ ]+\]""",
    "mask with ends": r"(?:[\w-]{0,12}[_-]\w{0,4}|\w{0,6}) (?:[*•]{3,}|\.{3}|…) \w{0,4}",
    "placeholder": r"""(?i: (?:[a-z]+[_-])? (?:your|insert|replace|paste) [_ -] [a-z_ -]+
                          | [a-z_ -]+[_ -]here ) | (?:__|@@)[A-Z_]+(?:__|@@) | %[a-z_]+%""",
    "variable's name": r"_*[A-Z][A-Z0-9]*_[A-Z0-9_]* (?:KEY|TOKEN|SECRET|PASSWORD|PASS) _*",
    "attribute": rf"(?:{_any_of(_CODE_OBJECTS)}) \. [A-Za-z_.]+",
    "bound parameter": r"""[:@*] [a-z_]* (?:key|token|secret|password) [a-z_]*
        | :[a-z]+(?:[A-Z_][a-z]+)* | @p\d\d?""",
    "struct tag": r"(?:bytes|varint),\d+,(?:opt|re[pq]),.*",
    "pointer into a store": r"""(?: env | file | vault | arn | ref\+\w+ | secretref | ssm | projects
                                  | os\.environ | keyring | npm ) [:/] [\w/.:\#=@-]+
        | @Microsoft\.KeyVault\(.* | %env\(.* | \(\([\w./-]+\)\) | (?:id|type)=[a-z_-]+""",
    "encrypted": r"ENC[\[(].* | \$ANSIBLE_VAULT.*",
    "YAML tag": r"![A-Za-z_]+\ .*",
    "key marker": r"-----[A-Z].*",
    "checksum": r"sha(?:1|256|384|512)-[\w+/]{27,}=*",
    "printed object": r"""<[\w.]+\ .*>
        | (?: [A-Z]\w+\{ | \[[BC]@ | [a-z.]+\.[A-Z][\w$]+@ ) [0-9a-f]{6,8}""",
    "address": r"[a-z][\w+]*://\S* | [\w-]+\.[\w.-]+:\d{2,5}",
    "exception": r"[A-Z][A-Za-z]+(?:Exception|Error)",
    "label": r"[A-Za-z ]{3,40}:\ ?",
    "validation rule": r"(?:required|nullable)\|.* | (?:size|min|max):\d+",
    "template": r"\$\{[\w.]+\(.*",
    "regular expression": r"""/[\^\[].*
        | [\^(]{0,3} (?:\?:|\?P<\w+>)? (?: \[(?=\^|[^\]]*\w-\w)[^\]]+\] | \\[SsWwd] | \. )
          [*+{] \S*""",
}
_NO_SECRET = _Pattern("|".join(_HARMLESS.values()))
# The words on a form, such as "Change password" in any language.
_LABEL = _Pattern(
    rf"""(?![a-z]|My\ ) (?=[^\W\d_]+(?:\ [^\W\d_]+){{0,5}}$) (?!PASSW)
        .*? (?<![A-Za-z]) (?i:{_any_of(_PASSWORD_ENDINGS)}|(?<=\ )(?:key|token|secret))
        (?![A-Za-z])"""
)
# A password, even if it ends like a file or a mask; or just letters and digits.
_WORD_AND_NUMBER = _Pattern(
    r"[A-Z][a-z]{1,20}\d\d | (?!0x|\w*[xX]{3}) (?=[A-Za-z]*\d) [A-Za-z0-9]{6,}\Z"
)
_PATH = _Pattern(
    r"""(?: ~ | \.{0,2} | [A-Za-z]: ) [/\\] [\w.@ /\\-]*
      | [\w./-]+ \. (?:pem|key|crt|json|ya?ml|txt|env|p12|jks|conf|py|[jt]s|go|log|html)
        (?::\d+)*
      | [a-z][\w.=-]* (?:/[\w.=-]+)+ \. [a-z]{2,7}"""
)
_FIGURE = _Pattern(
    r"""\(? (?: \d+(?:\.\d+)+ | \d{4}-\d\d-\d\d[\dT:.Z+ -]* | 0x[0-9a-f]{1,16} | [\d.]+e-?\d+
              | -?[\d.,]{1,7} \ ?(?:[a-zA-Z%]{0,2}|bits?|[A-Z]iB) | [A-Za-z]+[_-]\d{1,2}
              | 0\d{3}_[a-z_\d]+
              | \#[0-9a-fA-F]{6} | \d{1,2}-[a-z]+ ) \)?"""
)
_TECHNICAL_TERM = _Pattern(rf"(?i:{_TECHNICAL}) | (?<![A-Z0-9])[VS]\d(?!\d) | (?<![a-z])[vs]\d\b")
_MAY_BE_TECHNICAL = _Pattern(rf"{_TECHNICAL} | v\d | s\d")
_SYMBOL_OR_DIGIT = _Pattern(r"[0-9!#$%&*+=?@^~]")
_DIGIT = _Pattern(r"\d")
_LETTERS = _Pattern(r"[\w/-]{10,}")
# Letters with a digit, or both cases with a symbol; but no format, flag, index or `name=value`.
_MIXED = _Pattern(
    r"""(?! [(\[{%\\-] | \w+[(\[][\w, ]*[)\]]$ | [a-z_]+\d?=
          | .*(?: %[\d.]*[dfsx]\b | \\\w\W | \[[^\]]*\w-\w ) )
        (?: (?=.*\d) .*[^\W\d] | (?=.*[A-Z]) (?=.*[a-z]) [^(){}\[\]|=]*$ )"""
)
_SLUG = _Pattern(
    r"""(?:[a-z]+\d{0,2}|\d{1,4}) (?:[_./:-]+(?:[a-z]+\d{0,2}|\d+[a-z]?))+ | [a-z]+2[a-z]+
      | [A-Z]+\d? (?:[_-](?:[A-Z]+|\d+))+"""
)
_TOKEN_LIKE = _Pattern(r"(?a) (?!.*\|.*\|) [\w+/.~%:|-]{14,} =*")
_HASH = _Pattern(
    r"(?:\w{1,12}[:_/-]){0,3} (?:[0-9a-fA-F-]{14,}|[0-9A-HJKMNP-TV-Z]{26}) | SHA\d+:.*"
)
_PIECE = _Pattern(r"[A-Z][a-z]{2,} | [a-z]{3,} | [A-Z]{3,}(?![a-z])")
_UNSPEAKABLE = _Pattern(
    r"""(?i) ^[^aeiouy]+$ | [^aeiouyhsrl]{4} | [^aeiouy]{6} | [jqz][^aeiouyzsl]
           | [^aeiouybdnc][jqxz]
           | v[^aeiouy] | [^aeiouyrlnd]v | (.)\1\1"""
)
_WORD = r"(?: [A-Za-z][a-z]{0,14} (?:[_-][a-z]{1,14})* | [A-Z_]{1,20} )"
_PLAIN_WORD = _Pattern(rf"{_WORD} (?:\*\*)? [.,:;!?)]*")


_LONG_AND_HARMLESS = _Pattern(r"-----BEGIN\ CERT | ENC\[ | \{\{\ .*\}\}$")
# A turn from one class of characters to another, as people rarely type it.
_TURN = _Pattern(r"[a-z](?=[A-Z0-9]) | [A-Z](?=[0-9]) | [0-9](?=[A-Za-z]) | [!#$%&*;<>?@^~]+")
_CHARACTER_CLASS = _Pattern(r"\[[^\]]*\w-\w | \\[bdsw][\\+*(]")


# One word with three turns that no name has: from a digit to a letter, or in and out of a case.
_EVIDENT = _Pattern(
    r"""(?!0x|(?=\w{8,31}\Z).*[A-Z][a-z]{5}|(?:.{0,9}?[A-Z][a-z]{3}){4}) (?=[A-Za-z0-9]{5})
        (?= [A-Za-z0-9]*[_!-]?[A-Za-z0-9]+\Z | (?=.*[A-Z][a-z])[\w-]{32,}\Z )
        (?: (?= ( .{0,24}? (?: \d(?=[A-Za-z]) | [a-z][A-Z](?![a-z]) | [A-Z][a-z](?=[A-Z\d]) ) ) )
            \1 ){3}"""
)


def _is_evident(value: str, need: int) -> bool:
    """A quick yes for most keys and drawn passwords, which spares them every other test."""
    is_long = len(value) >= (8 if need < _RANDOM else 14)
    return is_long and need < _OPAQUE and bool(_EVIDENT.match(value[:_MAX_TESTED]))


def _is_secret(value: str, need: int) -> bool:
    if value == MASK:
        return False
    if (need == _LITERAL and _WORD_AND_NUMBER.fullmatch(value)) or _is_evident(value, need):
        return True
    if len(value) >= 32 and _is_salt(value):
        return True
    if need == _LITERAL:
        if len(value) > _MAX_TESTED:
            return not _LONG_AND_HARMLESS.match(value)
        is_sentence = value.endswith(".") or value.startswith("is ")
        telling = _PROSE_WORDS if is_sentence else _MESSAGE_WORDS
        return not _is_harmless(value) and not _is_prose(value, telling)
    # A mask that someone typed says nothing about what follows it.
    start = _LEADING_MASK.end(value, 0)
    value = value[start : start + _MAX_TESTED]
    if need >= _RANDOM and not _TOKEN_LIKE.fullmatch(value):
        return need == _RANDOM and len(value) >= 20 and _is_noise(value) and not _is_harmless(value)
    if need == _OPAQUE and (len(value) < 20 or _HASH.fullmatch(value)):
        return False
    if len(value) < 6 or _FIGURE.fullmatch(value) or not _looks_made_up(value, need):
        return False
    return not _is_harmless(value) and not _is_name(value)


_CODE_WORD = _Pattern(
    r"""Auth | auth[\d_] | [Tt]oken | [Cc]red[es] | [Cc]ookie | [Pp]assword | Secret | Client | Type
      | Array | String | Key | Request | Response | Schema | ID"""
)
_IDENTIFIER_WORDS = _Pattern(
    r"""[A-Za-z_.-]+ (?:(?<=[_.-]password)\d|(?<=[Cc]ookie)2|\$\d)? | password[12]"""
)


def _is_name(value: str) -> bool:
    """Whether it is a name from a list of names, such as `OAuth2Client` or `new_password2`."""
    if len(value) > 48 or not _CODE_WORD.search(value):
        return False
    return bool(_IDENTIFIER_WORDS.fullmatch(_TECHNICAL_TERM.compiled.sub("_", value)))


def _looks_made_up(value: str, need: int) -> bool:
    if " " in value:
        words = value.split()
        is_phrase = len(words) < 6 and not _is_prose(value, _PROSE_WORDS) and '"' not in value
        return is_phrase and any(_is_secret(word, _MADE_UP) for word in words)
    if not _has_symbol_or_digit(value.rstrip("!?")):
        is_letters = _LETTERS.fullmatch(value) and (
            value.isalpha() or not _DIGIT.search(value[:20]) or len(value) > 24
        )
        return bool(is_letters) and not _SLUG.fullmatch(value) and _is_random(value)
    if need == _SUSPECT or (_TOKEN_LIKE.fullmatch(value) and _is_random(value)):
        return True
    is_mixed = _MIXED.match(value) and not _SLUG.fullmatch(value)
    return need == _MADE_UP and bool(is_mixed or _is_noise(value))


def _is_noise(value: str) -> bool:
    """Whether it looks drawn from letters, digits and punctuation alike, unlike a pattern."""
    if len(value) < 10 or " " in value or len(_TURN.compiled.findall(value)) < 4:
        return False
    if sum(map(str.isalnum, value)) * 2 < len(value) or _CHARACTER_CLASS.search(value):
        return False
    is_mixed = _DIGIT.search(value) or not (value.islower() or value.isupper())
    return bool(is_mixed) and _is_random(value)


def _is_salt(value: str) -> bool:
    """Whether it is drawn from all printable characters. Parts of it then look like anything."""
    value = value[:_MAX_NAME]
    if (
        len(_RARE_SYMBOLS.intersection(value)) < 2
        or sum(map(str.isalnum, value)) < len(value) * 0.4
    ):
        return False
    is_varied = (
        len(set(value)) * 2 > len(value) and len(_TURN.compiled.findall(value)) > len(value) / 5
    )
    return is_varied and value.count(" ") < 6 and _spoken(value) < len(value) / 3


_RARE_SYMBOLS = frozenset("!@#$^*()[]{}<>~`,;|")


def _has_symbol_or_digit(value: str) -> bool:
    if not _SYMBOL_OR_DIGIT.search(value):
        return False
    if not _MAY_BE_TECHNICAL.search(value.lower()):  # far quicker, since case does not count
        return True
    return bool(_SYMBOL_OR_DIGIT.search(_TECHNICAL_TERM.compiled.sub("", value)))


def _is_random(value: str) -> bool:
    """Whether too few of its letters and digits lie in words that can be spoken."""
    separators = sum(map(value.count, "-_./:"))
    share = 0.55 if separators * 16 > len(value) else 0.7 if value.isalpha() else 0.88
    return value.isascii() and _spoken(value) < share * (len(value) - separators)


def _spoken(value: str) -> int:
    return sum(len(p) for p in _PIECE.compiled.findall(value) if not _UNSPEAKABLE.search(p))


def _is_harmless(value: str) -> bool:
    if _WORD_AND_NUMBER.match(value):
        return False
    if _NO_SECRET.fullmatch(value) or _LABEL.match(value):
        return True
    if _PATH.fullmatch(value):  # base64 can start with a slash too
        is_short = len(value) < 16 and (value.count("/") > 1 or not _has_symbol_or_digit(value))
        return is_short or value.islower() or "." in value[-8:] or not _is_random(value)
    if value[1:].isalpha() and len(value) > 12 and _is_noise(value):  # only starts like `$name`
        return False
    rest, references = _REFERENCE.compiled.subn("", value)
    rest = rest.replace("@", "").replace("=", "")
    return 0 < references < 8 and not _has_symbol_or_digit(rest.replace("?", "").replace("&", ""))


def _is_prose(value: str, telling: frozenset[str]) -> bool:
    words = value.split(maxsplit=12)
    if len(words) < 2 or words[0] in ("my", "i") or not _PLAIN_WORD.fullmatch(words[0]):
        return False
    return any(word.lower().strip(".,:;?!") in telling for word in words)


_SCHEME = _Pattern(rf"(?i:{_any_of(_SCHEMES)}) \ + (?=(\S{{1,32}}))")
_ANY_SCHEME = _Pattern(r"[A-Za-z][A-Za-z-]{1,20} (?:\d[A-Z\d-]{0,16})? \ + (?=(\S{1,32}))")
_WORDING = _Pattern(rf"[(\[]? (?:{_WORD}|RFC\d+|e\.g) (?: [.,:;!?)]*$ | (?<=\d)\] | </ | \]\( )")
_NO_OWN_SECRET = _Pattern(rf"\s* | None | null | {_MASKED} | \$?\{{.*\}} | \$[A-Z_]+ | %s")
_DEFAULT = _Pattern(r"\$\{ [\w.]+ :?[:=-] (?!\?) ([^{}]+) \}")
_PAIR = _Pattern(
    r"""(?: ;\ ?\w{1,20}(?=;) ){0,4} [;,]?\ {0,4} ([\w.%\[\]-]{1,64}) =
        (?: "([^"\r\n]*)" | (?![=\s"']|$) ( \{[^\s;]* | [^\s;,"'\\]* (?:,\w+(?=[;,]))* ) )"""
)


def _secrets_in(value: str, name: _Name, rule: str, offset: int = 0) -> list[Finding]:
    """The secrets in a value whose extent is known, and which stands at `offset` in its text."""
    if name.word not in _NO_FREE_VALUE and _is_evident(value, name.need):
        return [Finding(offset, offset + len(value), rule)]
    found = _secrets_in_parts(value, name, rule)
    return [Finding(offset + f.start, offset + f.end, f.rule) for f in found]


def _secrets_in_parts(value: str, name: _Name, rule: str) -> list[Finding]:
    if personal := _PERSONAL_VALUES.get(name.word):
        is_personal = personal.fullmatch(value) and not _NO_PERSON.fullmatch(value)
        return [Finding(0, len(value), name.word.rstrip("?"))] if is_personal else []
    start, name = _after_scheme(value, 0, name)
    if _holds_pairs(value, start, name):
        return _secrets_in_pairs(value, start)[0]
    default = _DEFAULT.fullmatch(value, start)
    start, end = default.span(1) if default else (start, len(value))
    tested = value[start:end]
    if name.word == "own":
        is_secret = not _NO_OWN_SECRET.fullmatch(tested)
    elif name.word == "pin":
        is_secret = _is_pin(tested)
    elif name == (_SUSPECT, "token") and _LONG_TOKEN.fullmatch(tested):
        is_secret = _is_secret(tested, _LITERAL)
    else:
        is_secret = _is_secret(tested, name.need) or (name.word == "code" and _is_pin(tested))
    return [Finding(start, end, rule)] if is_secret else []


# As a word that a lexer or a model has cut from a text, a token is short.
_LONG_TOKEN = _Pattern(
    rf"[^\W_]{{10,}} | (?=.{{20}}) (?!.*(?:{_any_of(_MESSAGE_WORDS)})) [a-z]+(?:[_-][a-z]+){{2,}}"
)


def _is_pin(value: str) -> bool:
    return 4 <= len(value) <= 8 and value.isdigit()


def _after_scheme(text: str, start: int, name: _Name) -> tuple[int, _Name]:
    """Skips a word such as "Bearer". What follows it is a secret, unless a sentence goes on."""
    schemes = _ANY_SCHEME if name.word == "authorization" else _SCHEME
    if name.word in ("password", "own") or not (scheme := schemes.match(text, start)):
        return start, name
    is_header = name.word == "authorization" and scheme[0].strip().lower() in _SCHEMES
    is_alone = is_header and not text.startswith(" ", scheme.end(1))
    is_sure = is_alone or not _WORDING.match(scheme[1])
    return scheme.end(), _Name(_LITERAL if is_sure else _SUSPECT, "scheme")


def _holds_pairs(text: str, start: int, name: _Name) -> bool:
    return name.word in ("cookie", "scheme") and bool(_PAIR.match(text, start))


def _secrets_in_pairs(text: str, start: int) -> tuple[list[Finding], int]:
    """Cookies, or the parameters of an Authorization header. Also gives where they end."""
    findings = []
    while pair := _PAIR.match(text, start):
        is_named = _classify(pair[1]) or pair[1].lower().endswith("session")
        need = _LITERAL if is_named else _MADE_UP
        group = 3 if pair[2] is None else 2
        if pair[1].lower() not in _PUBLIC_PAIRS and _is_secret(pair[group], need):
            findings.append(Finding(*pair.span(group), "header"))
        start = pair.end()
    return findings, start


# 7. Readers for named values. Each pattern stands above the function that uses it.
#
# `_read_name` passes a name and its sign to `_read_assignment`, `_read_row` or `_read_loose`.
# They find where the value starts, and `_read_value` finds where it ends.


class _Site(namedtuple("_Site", "name start spelled sign rule")):
    """A name in a text, and the sign that follows it."""

    name: _Name
    start: int
    spelled: str
    sign: str
    rule: str

    def doubted(self, need: int, rule: str) -> _Site:
        return _Site(self.name.doubted(need), self.start, self.spelled, self.sign, rule)


_NAME_PART = _Pattern(r"[A-Za-z0-9_.\xc0-\u024f\u0400-\u04ff-]*")
# Most names in logs stand in a sentence that holds nothing like a value.
_PLAIN_TALK = _Pattern(
    r"""\ (?:for|from|and|or|in|to) (?: \ (?:[a-z]{6,9}|[\d.]{6,15}|[\w.]{1,5}) ){2,20}
        \ ?(?:[\r\n]|$)"""
)
# In a string, a name may label what comes behind it: `print("password:", …)`, `get("[id=pwd]")`.
_LABEL_END = _Pattern(r"(?: \ ?[:=]\ ? | \] ) .")
_FIRST_WORDS = _Pattern(r"(?<![\w-]) (?:[Mm]ot\ [Dd]e|[A-Za-z]+) \ \Z")
_LAST_OF_TWO = {
    **_SURE,
    "passe": {"mot de"},
    "pass": _NO_PASSWORDS,
    "code": _SECRET_CODES,
    "phrase": {"seed", "recovery", "secret"},
}
_MARKUP = r"(?:b|strong|em|dt|dd|t[hd]|label|span|code|pre|div|p)"
_SIGN = _Pattern(
    rf"""(?P<escaped> \\+["'] | &(?:quot|apos|\#\d{{2,3}}|\#x[0-9a-fA-F]{{2}}); )
      | (?P<markup> :? (?:</{_MARKUP}>\s{{0,40}}){{1,2}} :?\ ?
                   (?:<{_MARKUP}\b[^<>]{{0,80}}>){{0,2}} )
      | (?: ["'`] | \*\* | \ \d(?=:) | \}}(?=\ \ ) )? (?: \]{{1,2}} | %5[Dd] | \[\d{{0,4}}\] )?
        (?: (?P<field> (?<=["']) (?: (?:\s{{1,40}}(?!:[A-Za-z]))? : \s* | ;s:\d{{1,4}}:
                                   | (?:\ \[[^\]\n]{{1,40}}\]){{1,4}}:\  ) )
          | (?P<typed> (?: \??:\ ?&?(?:'static\ )?[A-Za-z.\[\]<>]{{2,30}} (?:\ \|\ \w{{1,20}})?
                         | \ (?:As\ )?[Ss]tring | \ \{{\ get;[^}}\n]{{0,20}}\}} )
                       \ =\ (?=[bfru]?["'`]) )
          | (?P<compare> (?: \ ?[!=]==?\ ? | \.[Ee]quals\( ) (?=b?["']) )
          | (?P<assignment> [ \t]{{0,60}}
              (?: => | (?:::|\|\||\?\?|[:?+.])= | =(?!=) | =(?==\S{{9}})(?=\S{{0,20}}[A-Za-z]\d)
                | [：＝是为→] | ->\ (?!null) | :-(?=[^\s}}]{{0,256}}\}}) | (?<=\w)::(?=\ )
                | :(?!:|//|(?<=["']\ :)[a-z]) | REG_SZ(?=\ ) )
              (?:\*\*?(?=\ \S))? [ \t\xa0]* )
          | (?P<element> (?:\ [\w:]{{1,30}}=["'][^"'<>\n]{{0,200}}["']){{0,4}} > )
          | (?P<call> \( \s{{0,40}} )
          | (?P<comma> \ ?, \s{{0,40}} )
          | (?P<table> \ {{0,80}} [|│┃║] (?![a-z]+\|) \ {{0,80}} | \t[ \t]* | \ {{2,}} )
          | (?P<path> / )
          | (?P<space> \ (?:\\\r?\n\s{{0,40}})? | \r?\n\ {{0,40}}-\ )
          | (?P<other>) )"""
)
# What loggers, grep, diff and editors put in front of each line.
_PREFIX = r"""(?: [\w.-]{1,40}\ {1,20}\|\  | \ {0,8}\d{1,6}(?:\t|→|[:|]\ ?) | [+<>] | -(?=\ \ )
    | \ {2,12}\|[ ]
    | [\w./-]{1,80}?[A-Za-z]:\d{1,6}: | [\w./-]{1,80}\.[a-z]{1,5}-\d{1,6}-
    | \[?\d{4}-\d\d-\d\d[T\ ][\d:.,]{8,18}Z?\]?\ (?:\[?[A-Z]{4,7}\]?\ )? )?"""
_LINE_HEAD = _Pattern(
    rf"""{_PREFIX} (?P<indent> [ \t]* (?:[-+~*\#;]\ *|//\ *)? )
    (?:(?:export|set|ENV|ARG)\ )? ["']?"""
)
_NEXT_LINE = _Pattern(rf"[ \t\r]*\n {_PREFIX} (?P<indent>[ \t]*) (?P<content>[^\r\n]*)")


def _line_head(text: str, position: int) -> re.Match[str] | None:
    """Matches if only a prefix and indentation stand before a position on its line."""
    start = text.rfind("\n", max(position - 160, 0), position) + 1
    return _LINE_HEAD.fullmatch(text, start, position) if position - start < 160 else None


def _name_around(scan: _Scan, start: int, end: int) -> tuple[int, int] | None:
    """Where the name around a trigger stands, unless it has been read or names no secret."""
    text = scan.text
    if start < scan.read_to.get("name", 0):
        return None
    end = scan.read_to["name"] = _NAME_PART.end(text, end - (text[end - 1] in "=\"'"))
    end -= 7 * text.endswith((".equals", ".Equals"), 0, end)
    start = _name_start(scan, start, end)
    is_named = scan.redactor._classify(text[start:end]) and not _PLAIN_TALK.match(text, end)
    return (start, end) if is_named or "\\" in text[max(start - 1, 0) : end + 1] else None


def _read_name(scan: _Scan, start: int, end: int) -> None:
    """Lets the sign behind a name choose the reader. `_name_around` has found its two ends."""
    text = scan.text
    if scan.in_string and end != scan.string_end - 1:
        if _LABEL_END.fullmatch(text, end, scan.string_end):
            _read_nearby(scan, scan.string_end + text.startswith(",", scan.string_end))
        return
    name = scan.redactor._classify(spelled := text[start:end])
    if not name or not (sign := _SIGN.match(text, end)):
        return
    if name is _MAYBE_A_PERSON and not _ABOUT_A_PERSON.search(text, max(start - 200, 0), end + 200):
        return
    site = _Site(name, start, spelled, sign[0], sign.lastgroup or "")
    if site.rule == "escaped":
        _read_escaped(scan, start, end)
    elif site.rule in ("field", "typed", "assignment"):
        if not _read_lone_word(scan, sign.end(), site):
            _read_assignment(scan, sign.end(), site)
    elif spelled == "Secret" and _KIND.before(text, start):
        _read_manifest(scan, start)
    elif not _read_row(scan, end, site):
        _read_loose(scan, sign.end(), site)


def _name_start(scan: _Scan, start: int, end: int) -> int:
    """Where the name starts that ends at `end`. Some have spaces in them, as `API key` has."""
    text = scan.text
    start = max(start, end - _MAX_NAME)
    start -= _NAME_PART.end(text[max(start - _MAX_NAME, 0) : start][::-1], 0)
    if text[start - 1 : start] != " ":
        return start
    firsts = _LAST_OF_TWO.get(text[start:end].lower())
    if firsts and (first := _FIRST_WORDS.before(text, start)):
        word = first[0].strip().lower()
        start = first.start() if word in firsts or word in _PUBLIC else start
    for words in scan.redactor._names:
        if text[max(end - len(spaced := " ".join(words)), 0) : end].lower() == spaced:
            start = min(start, end - len(spaced))
    return _personal_label_start(text, start, end) if scan.redactor._pii else start


_JSON_SCALAR = r"(?:-?[0-9][0-9.eE+-]*|null|true|false|NaN|-?Infinity)(?=\s*(?:[,\]}]|$))"
_SCALAR, _SCALAR_LIST = _Pattern(_JSON_SCALAR), _Pattern(rf"\[\s* {_JSON_SCALAR}")
_CONTAINER = _Pattern(
    r"""(?!\{\{|\[\]byte) (?: [\[{] (?: \s*(?:[\[\]{}]|\w+:\ ) | -?\d+[,\]] )
                 | [\[{(] (?:\s*[bu]?["']|[ \t\r]*\n) )"""
)
# A test's verdict, the working directory, an ARN, a line from grep, CSS, `${NAME:?why}`, a format
# specifier, a binding in Vue.
_NO_ASSIGNMENT = _Pattern(
    r"""PASS: | (?:OLD)?PWD=/ | (?<=[A-Za-z0-9]:) [Ss]ecret(?:String)?:\S
      | [\w.-]+ (?: :\d+[:|] | ["']?\]:\S | :\? | :[sdr]\} )
      | (?: (?<=\s:)\w | (?<=\s@)\w+- ) [\w-]* ="[A-Za-z_.]+" """
)
_WRAPPED = _Pattern(r"""\\?\r?\n[ \t]+(?=["'`]|string\(\d)""")
_BLOCK = _Pattern(
    r"(?P<scalar>[|>][+\d-]{0,2}|<<[-~]?[A-Z]{3,9})? [ \t]* (?:\#\ [^\r\n]*)? (?=\r*\n)"
)
_JSON_VALUE = _Pattern(rf"""[bu]?["'\[{{] | {_JSON_SCALAR}""")


_LONE_WORD = _Pattern(
    r"""(?P<quote>["']?) (?P<scheme>Bearer\ )?
        (?P<word> (?=[a-z]*[A-Z0-9]) [A-Za-z0-9][\w!-]{5,255} )
        (?P=quote) (?= \r?(?:\n|\Z) | (?<=["'])[,})] | \ [A-Za-z]
                     | &[a-z_A-Z]{2,30}=[\w.-]+(?:[\s&]|$) )"""
)
_QUOTED_MASKS = tuple(f"{quote}{MASK}{quote}{end}" for quote in "\"'" for end in ",}")


def _read_lone_word(scan: _Scan, start: int, site: _Site) -> bool:
    """The commonest case, read in one step: one word that cannot be code and clearly ends."""
    found, name = _LONE_WORD.match(scan.text, start), site.name
    if not found or name.word in _NO_FREE_VALUE:
        return scan.text.startswith(_QUOTED_MASKS, start)
    quote, scheme, word = found.groups()
    if bool(scheme) != (name.word == "authorization") or not (quote or site.sign in ("=", ": ")):
        return False
    if not _is_evident(word, name.need):
        may_be_code = not quote and site.sign != "="
        if not _DIGIT.search(word) or (may_be_code and _CODE_WORD.search(word)):
            return False
        if (may_be_code and _is_expression(word)) or not _is_secret(word, name.need):
            return False
    if not quote and not scheme and _with_further_words(scan, start, word, site) != word:
        return False
    in_query = not quote and scan.text[site.start - 1 : site.start] in ("?", "&")
    scan.findings.append(Finding(*found.span("word"), "query" if in_query else site.rule))
    scan.read_to["name"] = found.end("word")
    return True


def _read_assignment(scan: _Scan, start: int, site: _Site) -> None:
    text = scan.text
    is_field = site.rule == "field"
    if is_field and "\n" in site.sign and not _JSON_VALUE.match(text, start):
        start = text.rindex(":", 0, start) + 1  # YAML, or the end of a `case` or an `if`
    if is_field and (scalar := _SCALAR.match(text, start)):
        _read_scalar(scan, scalar, site.name)
    elif text.startswith(('\\"', "\\'", "&quot;"), start) and not scan.in_string:
        _read_escaped(scan, site.start, start)
    elif not is_field and site.name.word == "key" and (numbers := _BYTE_LIST.match(text, start)):
        scan.findings.append(Finding(*numbers.span(1), site.rule))
    elif _CONTAINER.match(text, start) or (is_field and _SCALAR_LIST.match(text, start)):
        _read_container(scan, start, site.name)
    elif "=" in site.sign and (wrapped := _WRAPPED.match(text, start)):
        _read_value(scan, wrapped.end(), site)
    elif block := _BLOCK.match(text, start):
        _read_block(scan, block.end(), site, block["scalar"] or "")
    elif is_field or not _NO_ASSIGNMENT.match(text, site.start):
        _read_value(scan, start, site)


_BYTE_LIST = _Pattern(r"\[ (\d{1,3}(?:,\ ?\d{1,3}){15,63}) \]")


def _read_scalar(scan: _Scan, scalar: re.Match[str], name: _Name) -> None:
    if len(scalar[0]) < 6 and name.word in ("token", "code"):  # a lifetime or a count
        return
    for found in _secrets_in(scalar[0], name, "field"):
        scan.findings.append(Finding(*scalar.span(), found.rule, f'"{MASK}"'))


_OPEN_TAG = _Pattern(r"<(?:\w+:)?\Z")
_SETTER = _Pattern(r"(?:^|\.)(?:[Ss]et|[Ww]ith)[A-Z_]\w*$ | \.password$ | ^PASSWORD$")
_PATH_SEGMENT = _Pattern(r"(?a) (?<=/)[\w=-]{14,}")


def _read_loose(scan: _Scan, start: int, site: _Site) -> None:
    """Carriers that harmless text has too, so that the value must look the part."""
    text, carrier, name = scan.text, site.rule, site.name
    end = site.start + len(site.spelled)
    is_flag = site.spelled.startswith("-") and not text.startswith("-", start)
    if carrier == "space" and _is_declared(text, start, site):
        return
    if carrier == "comma" and site.sign[0] in "\"'":
        _read_pair(scan, start, site, is_flag)
    elif is_flag and not scan.in_string and carrier in ("space", "table", "comma"):
        _read_value(scan, start, site.doubted(_LITERAL, "flag"))
    elif not scan.in_string and carrier in _LOOSE_READERS:
        _LOOSE_READERS[carrier](scan, start, site)
    if name.need <= _SUSPECT and _CELL_END.match(text, end):
        _read_column(scan, site)
    if name.word in _PERSONAL_VALUES or name.need > _SUSPECT:
        return
    is_login = name.word in ("auth", "credential") and carrier in ("call", "space")
    if is_login or (name.need == _LITERAL and carrier != "comma"):
        _read_nearby(scan, end + scan.in_string)
    _read_sentence(scan, site)


def _read_tagged(scan: _Scan, start: int, site: _Site) -> None:
    if _OPEN_TAG.before(scan.text, site.start):
        _read_element(scan, start, site.name)


def _read_marked_up(scan: _Scan, start: int, site: _Site) -> None:
    end = _TAG_OR_SPACE.first(scan.text, start, _MAX_REACH)
    if not _PLAIN_WORD.fullmatch(scan.text, start, end):
        scan.test(start, end, site.name.doubted(_MADE_UP), "element")


_TAG_OR_SPACE = _Pattern(r"[<\s]")


def _read_setter(scan: _Scan, start: int, site: _Site) -> None:
    if _OPENING_QUOTE.match(scan.text, start) and _SETTER.search(site.spelled):
        _read_value(scan, start, site)


def _read_compared(scan: _Scan, start: int, site: _Site) -> None:
    _read_value(
        scan, start, site.doubted(_SUSPECT if site.name.need == _LITERAL else _MADE_UP, "compare")
    )


def _read_path(scan: _Scan, start: int, site: _Site) -> None:
    if site.name.need <= _SUSPECT and scan.text[site.start - 1] == "/":
        scan.test(start, _PATH_SEGMENT.end(scan.text, start), _Name(_OPAQUE), "url-path")


def _read_listed(scan: _Scan, start: int, site: _Site) -> None:
    """Behind a comma: an Erlang tuple, `put(PASSWORD, "…")`, or a CSV file of names and values."""
    text = scan.text
    if text.startswith('<<"', start):
        _read_value(scan, start, site.doubted(_LITERAL, "pair"))
    elif text.startswith(('"', "'"), start):
        is_whole = _PAIR_END.match(scan.blanked, start, start + _MAX_TESTED)
        is_name = text.endswith("{", 0, site.start) or site.spelled.rpartition(".")[2].isupper()
        _read_value(
            scan, start, site.doubted(_SUSPECT if is_whole and is_name else _MADE_UP, "pair")
        )
    elif site.sign == "," and _line_head(text, site.start):
        _read_cell_beside(scan, start, site)


def _read_cell_beside(scan: _Scan, start: int, site: _Site) -> None:
    _read_value(scan, start, site.doubted(_MADE_UP, "table"))


_PAIR_START = _Pattern(r"""(?P<first>[(\[]\ ?b?)? ["'] (?:\w+[ :]|\#)? \Z""")
_PAIR_END = _Pattern(r"""(?: b?"[^"\n]*" | b?'[^'\n]*' | \d+ ) \ ?[)\]}]""")


def _read_pair(scan: _Scan, start: int, site: _Site, is_flag: bool) -> None:
    """The item behind a name in a list. If the two are all of it, they likely belong together."""
    if before := _PAIR_START.before(scan.text, site.start):
        is_whole = before["first"] and _PAIR_END.match(scan.blanked, start, start + _MAX_TESTED)
        is_sure = is_flag or (is_whole and site.spelled.isupper() and "_" in site.spelled)
        site = site.doubted(_LITERAL if is_sure else _SUSPECT if is_whole else _MADE_UP, "pair")
        if scalar := _SCALAR.match(scan.text, start):
            _read_scalar(scan, scalar, site.name)
        elif _OPENING_QUOTE.match(scan.text, start):
            _read_value(scan, start, site)


_NAME_BEHIND = _Pattern(
    r"""(?: (?P<passed>[^"'\s]{4,80}) ["'] ,\ ? | =?\  )? \$?
        (?P<name> [\w.]+ (?:\ (?:key|token))? )"""
)
_VALUE_BEFORE = _Pattern(r"""(?<![^\s"']) [^\s"'`\\]{4,80} \Z""")


def _read_value_before(scan: _Scan, start: int, end: int) -> None:
    """A value in front of its name: a reversed comparison, or "use … as the password"."""
    text = scan.text
    is_said = text[start] == " "
    is_inside = scan.in_string and start < scan.string_end - 1
    if is_inside or not (behind := _NAME_BEHIND.match(text, end, end + 160)):
        return
    name = scan.redactor._classify(behind["name"])
    before = _VALUE_BEFORE.before(text, start, 80)
    if not name or name.need > _SUSPECT:
        return
    if behind["passed"]:
        scan.test(*behind.span("passed"), name.doubted(_MADE_UP), "compare")
    elif before and (not is_said or _looks_like_password(before[0])):
        scan.test(*before.span(), name.doubted(_MADE_UP), "prose" if is_said else "compare")


_LINKING_WORDS = _Pattern(
    r"""(?i) (?:is\ generated\ )?
        (?: (?:for|of)\ (?:\S{1,80}\ ){0,3}?\S{1,80}? (?=:\s|\ (?:is|was|to)[\ :]) | \(\w+\) )?
        (?: \ ?\b (?: is|was|been|has|now|set|reset|changed|to|as|value|enc
                  | (?:provided|supplied|given|used|received|entered|generated)(?=:) ) \b ){0,4}
        :? \ {0,4} (?<=\ ) (?:[05789]\ )?"""
)
_LAST_ON_LINE = _Pattern(r"""["']|\S{1,256}(?:\ ?[\r\n]|$|\ (?:machine|account|login)\ )""")
_DIRECTIVE = _Pattern(r"\b (?: (?:login|machine)\s+\S+\s+ | (?:ENV|define|setenv|SetEnv)\ ) \Z")


def _read_prose(scan: _Scan, start: int, site: _Site) -> None:
    """A value behind a space: in a sentence, an SQL statement, a .netrc file or a directive."""
    text, name = scan.text, site.name
    if not name.word or (name.need >= _RANDOM and name.word != "key"):
        return
    if "\n" in site.sign or text.endswith("/", 0, site.start):
        return
    start = _LINKING_WORDS.end(text, start)
    is_sure = name.need == _LITERAL and (
        (name.word == "password" and text.startswith(("'", '"'), start))
        or site.spelled in ("requirepass", "masterauth")
        or (_LAST_ON_LINE.match(text, start) and _DIRECTIVE.before(text, site.start, 80))
    )
    is_common = site.spelled in ("auth", "authorization", "cookie")
    need = _LITERAL if is_sure else _RANDOM if is_common else _MADE_UP
    _read_value(scan, start, site.doubted(need, "prose"))


_LOOSE_READERS = {
    "element": _read_tagged,
    "markup": _read_marked_up,
    "call": _read_setter,
    "compare": _read_compared,
    "path": _read_path,
    "comma": _read_listed,
    "table": _read_cell_beside,
    "space": _read_prose,
}


# Where a value ends.

_OPENING_QUOTE = _Pattern(r"""(?:[bfruNE@$]|[br]{2}|r\#|&b)? (\"\"\"|'''|["'`“‘«])""")
_CLOSERS = {"“": "”", "‘": "’", "«": "»"}
_QUOTE_GOES_ON = _Pattern(
    r"""(["']) (?: (?<!\1\1)\1(?!\1|\#[;,)]) | \\'' | "'"' | (?=[\w!$%*@^~]|\#[^;,)]) )"""
)


def _read_value(scan: _Scan, start: int, site: _Site) -> None:
    """A quoted or a bare value that starts at a known place."""
    if not (quote := _OPENING_QUOTE.match(scan.text, start)):
        _read_unquoted(scan, start, site)
    elif not _repeats_name(scan.text, quote.end(), site.spelled):
        end = _read_quoted(scan, quote.end(), quote[1], site.name, site.rule)
        if site.name.need <= _SUSPECT and (more := _MORE_STRINGS.match(scan.text, end)):
            _read_nearby(scan, more.end())


# A changed value, or one that is written in parts.
_MORE_STRINGS = _Pattern(r"""(?= \ (?:[-=]>\ |\+\ |") ) | \ [\\+]\r?\n[ \t]* (?=["'])""")
_QUOTED_NAME = _Pattern(r"""[A-Za-z_.-]{6,64} (?=["'`])""")


def _repeats_name(text: str, start: int, spelled: str) -> bool:
    """Whether a string only spells its constant's name: `CLIENT_SECRET = "client_secret"`."""
    if not (found := _QUOTED_NAME.match(text, start)):
        return False
    words = _name_words(found[0])
    return len(words) > 1 and set(words) <= set(_name_words(spelled))


@cache
def _closing(closer: str) -> _Pattern:
    return _Pattern(rf"{closer} | [\r\n]")


def _read_quoted(scan: _Scan, start: int, quote: str, name: _Name, rule: str) -> int:
    """Reads from behind an opening quote, and returns the position behind the closing one."""
    text, closer = scan.text, _CLOSERS.get(quote, quote)
    if not scan.is_new((quote, name.need), start):
        return start
    end = first_end = _closing(closer).first(scan.blanked, start)
    is_closed = text.startswith(closer, end)
    if not is_closed and text.startswith(("-----", ")", ",", ";", " ", "+"), start):
        scan.read_to[quote, name.need] = end
        return start  # a key block, or a quote that closes something else
    # A quote inside a value may be unescaped, doubled, or spliced in as a shell does it.
    while is_closed and rule != "nearby" and (more := _QUOTE_GOES_ON.match(text, end)):
        end = _closing(closer).first(scan.blanked, more.end(), _MAX_TESTED)
        if not text.startswith(closer, end):
            end = _END_OF_VALUE.first(text, more.end())
            break
    if end > first_end or not is_closed:
        scan.read_to[quote, name.need] = end
    if "\\" in (value := text[start:end]):
        view = _decoded(value, _ESCAPE, _unescaped)
        found = list(view.in_source(_secrets_in(value := view.text, name, rule), start))
    else:
        found = _secrets_in(value, name, rule, start)
    scan.findings += found
    if not is_closed and (found or value in ("", MASK)):
        _read_further_lines(scan, end, closer, name)
    return end + len(closer)


_SETTING = _Pattern(r"""["']?[\w.-]{1,40}["']? (?: : | \ ?=(?![=\s"']*$) )""")


def _read_further_lines(scan: _Scan, start: int, closer: str, name: _Name) -> None:
    """The rest of a quoted value, as far as its lines do not read as something else."""
    is_sure = len(closer) == 3
    while (line := _NEXT_LINE.match(scan.text, start)) and scan.is_new("lines", start):
        content, closed, rest = line["content"].partition(closer)
        if not is_sure and (rest.strip(",;) ") or _SETTING.match(content)):
            return
        first, need = line.start("content"), _LITERAL if closed or is_sure else _SUSPECT
        is_secret = scan.test(first, first + len(content), name.doubted(need), "block")
        if closed or not (is_secret or content == MASK):
            return
        start = scan.pass_row("lines", start, line.end())


# The name of the next field. Random characters seldom look like one.
_FIELD = r"(?: (?:[a-z]{2}|[A-Z]{2}|[A-Z][a-z]{2}) [A-Za-z_.-]{0,40} \d? )"
_END_OF_VALUE = _Pattern(
    rf"""[\s\x00-\x1f，。；、）] (?<!\w\\\ ) | (?:&&|\|\|) (?:\s|[a-z]+\b(?:\s|$))
      | </[a-zA-Z:]+\d?> | [&,][a-z]=\w{{1,4}}(?!\S) | \[(?:\\[rn]|[\r\n])\]
      | \)?\]\((?=\w+://|[./\#]) | (?<=\d\.\d)\]\[ | (?<==):(?=[a-z_]+=) | :\*\*\s
      | & (?:amp;)? {_FIELD} = [\w%+.~:/,&=-]{{0,200}} (?: [\s"'<] | $ | (?<=\S{{200}}) )
      | [,|] ["']? {_FIELD} ["']? (?: =(?!=) | :(?![\w/]{{0,20}}\d) )
      | ; {_FIELD} (?:\ [A-Za-z]{{1,20}}){{0,3}} =(?!=)
      | \):(?!\S) | \)\.[a-z_]{{3,20}}\(
      | \]\[\w+= | ["'`] (?: [,;:)\]}}>/]{{1,4}} (?:[\s"'<]|$) | , )
      | \\[nr0] (?: [\s\\"'] | $ | [A-Za-z_-]{{2,40}}[=:] )"""
)
_END_OF_QUERY_VALUE = _Pattern(
    r"""[\s\x00-\x1f"<>\\] | &[\w.%;\[\]-]{1,60}= | ['`](?!\w) | \)?\]\("""
)
_SPACED_REFERENCE = _Pattern(
    r"""@Microsoft\.\S+ | \(\([\w./-]+\)\) | \$?\{\{.*?\}\}
      | [$#]\{[^{}\n]*\} | \$\(.*\) | <%.*?%> | <[A-Za-z][\w .'-]*>
      | ![A-Za-z]+\ \S+ | [(\[][a-z]+\ [a-z ]+[)\]] | \d+\ bytes"""
)
_BRACED = _Pattern(r"""\{ ( (?!\{) (?:[^}\r\n]|\}\}){1,256} ) \} (?=[;"']|\s|$)""")
# What types, tags and debuggers put in front of a value.
_WRAPPER = _Pattern(
    r"""(?: (?:\w{1,20}[.:]{1,2})? (?:Secret\w{0,6}|Some|String|Sensitive|str|from|of) \( | <<
          | \[\]byte\( | string\(\d+\)\  | \(string\)\ \(len=\d+\)[ ]
          | \{[Ss]tr\w*\}\  | 0x[0-9a-f]+\  )
        (?=b?["']) | (?: !unsafe | !!str | &[a-z_]{1,30} ) \ (?=\S{6})"""
)
_NEXT_FIELD = _Pattern(
    r"""--?[A-Za-z-]+(?:[\s=]|$) | (?:[A-Z_]{3,40}|[a-z_][a-z_.-]{1,40})=(?![=\s]|$)
      | [A-Z][a-z]+:\d+\W | HTTP/\d"""
)
# A first look at a value, by what it must look like. It spares most names all further work.
_WORTH_READING = {
    _LITERAL: _Pattern(rf"(?!{re.escape(MASK)}(?:[\r\n]|$|[ &][a-z_]+=)) \S"),
    **dict.fromkeys(
        (_SUSPECT, _MADE_UP),
        _Pattern(
            rf"""(?!{re.escape(MASK)}(?:\s(?!\S{{20}})|$)) \S
            (?: \S{{9}} | \S{{0,8}}[^\sA-Za-z:] | \S{{0,8}}\ +(?![a-z]{{1,9}}[\s:]) )"""
        ),
    ),
    **dict.fromkeys(
        (_RANDOM, _OPAQUE), _Pattern(r"[\w+/.~%:|-]{14} | [\[<*] | [A-Za-z]+(?:\ \S{8}|[(\[.])")
    ),
}


def _read_unquoted(scan: _Scan, start: int, site: _Site) -> None:
    """Steps over a bracket or a scheme in front of a value."""
    text = scan.text
    if site.name.word in _PERSONAL_VALUES:
        _read_personal_value(scan, start, site)
    elif _WORTH_READING[site.name.need].match(text, start):
        if site.sign == ":" and text.startswith("[", start):  # as Go prints headers
            start += not _LEADING_MASK.match(text, start)
        start, name = _after_scheme(text, start, site.name)
        if name is not site.name and (quote := _OPENING_QUOTE.match(text, start)):
            _read_quoted(scan, quote.end(), quote[1], name.doubted(_SUSPECT), site.rule)
        else:
            _read_unwrapped(scan, start, _Site(name, *site[1:]))


def _read_unwrapped(scan: _Scan, start: int, site: _Site) -> None:
    """Pairs, a value in a wrapper or in braces, or else a bare one."""
    text, name = scan.text, site.name
    is_loose = site.sign == "= " or (site.rule in ("prose", "table") and name.need > _LITERAL)
    if _holds_pairs(text, start, name):
        _read_pairs(scan, start)
    elif wrapper := _WRAPPER.match(text, start):
        _read_value(scan, wrapper.end(), site)
    elif name.word == "password" and (braced := _BRACED.match(text, start)):  # as ODBC quotes
        if _is_secret(braced[1], _MADE_UP) or not _is_harmless(braced[0]):
            scan.test(*braced.span(1), name, site.rule)
    elif not (is_loose and _NEXT_FIELD.match(text, start)):
        _read_bare(scan, start, site)


def _read_pairs(scan: _Scan, start: int) -> None:
    if scan.is_new("pairs", start):
        found, scan.read_to["pairs"] = _secrets_in_pairs(scan.text, start)
        scan.findings += found
        if found:
            scan.read_to["name"] = found[-1].end


def _read_bare(scan: _Scan, start: int, site: _Site) -> None:
    text, name = scan.text, site.name
    in_query = site.sign.endswith("=") and text[site.start - 1 : site.start] in ("?", "&")
    in_query = in_query or site.rule == "query"
    stops = _END_OF_QUERY_VALUE if in_query else _END_OF_VALUE
    after_mask = _LEADING_MASK.end(text, start)
    whole = max(after_mask, _SPACED_REFERENCE.end(text, start, _MAX_TESTED))
    end = stops.first(text, whole, _MAX_TESTED)
    value = text[start:whole] + _trimmed(text[whole:end])
    if site.rule in ("prose", "table") or name.need >= _RANDOM:
        value = _trimmed(value.rstrip(".:").removesuffix("**"))
    if start < after_mask == end and text.startswith(" ", end):  # the secret may come behind
        scan.test(end + 1, stops.first(text, end + 1), _Name(_OPAQUE), site.rule)
    if in_query:
        name = _Name(min(name.need, _RANDOM), name.word)
    elif not _is_evident(value, _LITERAL) and _is_code(text, start, value, site):
        _read_nearby(scan, start)
        return
    elif _is_wording(text, start, value := _with_further_words(scan, start, value, site), site):
        _read_sentence(scan, site)
        return
    is_tight = in_query or (site.sign == "=" and site.spelled.isupper())
    if is_tight and name == (_SUSPECT, "token") and len(value) > 7:
        name = _Name(_LITERAL)
    if scan.test(start, start + len(value), name, "query" if in_query else site.rule):
        _read_on(scan, start, end, stops if end - whole == _MAX_TESTED else None)


def _read_on(scan: _Scan, start: int, end: int, stops: _Pattern | None) -> None:
    """The rest of a bare secret: past what was tested, and on lines that a backslash joins."""
    text = scan.text
    if stops:
        if scan.is_new(stops, end):
            rest = text[start : stops.first(text, end - _MAX_NAME)]
            scan.read_to[stops] = start + len(_trimmed(rest))
        scan.findings[-1] = scan.findings[-1]._replace(end=(end := scan.read_to[stops]))
    while text[end - 1] == "\\" and (line := _NEXT_LINE.match(text, end)):
        start, end = line.span("content")
        if not scan.test(start, end, _Name(_RANDOM), "block"):
            return


def _trimmed(value: str) -> str:
    """A bare value without the punctuation that belongs to the text around it."""
    end = len(value.rstrip(",;\"'`)]}>"))
    if end < len(value):
        for opener, closer in ("()", "[]", "{}", "<>"):
            if value.count(opener, 0, end) > value.count(closer, 0, end):
                end = max(end, value.find(closer, end) + 1)
    return value[:end]


_END_OF_SETTING = _Pattern(
    r"""[\r\n\t\x00] | \s (?: [\s\#;|&(\[<] | // | -+\W | ["']?[\w.-]{1,40}(?:\ ?=|:\s) )"""
)
_REST_OF_PART = _Pattern(r"""\ [^;\r\n="]{1,80}(?=;)""")


_LAST_WORD_OF_STRING = _Pattern(r"\ \W?([^\s=/]{4,40})")
_LAST_WORD_OF_VALUE = _Pattern(r"\ ([^\s=]{4,40}) (?=\ \w+=)")


def _with_further_words(scan: _Scan, start: int, value: str, site: _Site) -> str:
    """A password may hold spaces where it has a line, a string or a part between `;` to itself."""
    text, end = scan.text, start + len(value)
    may_be_phrase = site.name.word in ("password", "secret", "credential", "own")
    if not may_be_phrase or not text.startswith(" ", end):
        return value
    if text[site.start - 1 : site.start] == ";":
        return text[start : _REST_OF_PART.end(text, end)]
    if site.rule != "assignment" or not value:
        return value
    if not _line_head(text, site.start):
        last = site.sign == "=" and _LAST_WORD_OF_VALUE.match(text, end)
        return value + last[0] if last and _is_secret(last[1], _MADE_UP) else value
    is_whole_string = scan.encodings and not site.start and site.spelled.isupper()
    if is_whole_string and (last := _LAST_WORD_OF_STRING.fullmatch(text, end)):
        return value + last[0] if _is_secret(last[1], _MADE_UP) else value
    rest = text[end : _END_OF_SETTING.first(text, end, _MAX_TESTED)].rstrip(" ,;")
    words = rest.split()
    if not words or (_PROSE_WORDS.intersection(words) and not value.isalpha()):
        return value
    if " " in site.sign:
        return value + rest
    # In a shell, a command may follow the value.
    ends_phrase = _is_secret(words[-1], _MADE_UP) or (value.isalpha() and len(words) > 1)
    return value + rest if ends_phrase and "".join(words[:-1] or "a").isalnum() else value


# Bare values that are words or code.

_IN_SENTENCE = _Pattern(r"(?:[A-Za-z]\ |/)\Z")


def _is_wording(text: str, start: int, value: str, site: _Site) -> bool:
    """Whether a value is just the next word of a message or of a help text."""
    first = value.partition(" ")[0]
    if not _PLAIN_WORD.fullmatch(first):
        return False
    if site.sign == "=":  # as in `--secret=FILE`
        is_word = first.lower() in _ABOUT or site.spelled.endswith(first.lower())
        return site.spelled.startswith("--") and first.isupper() and is_word
    if site.rule == "flag":
        return first.isupper() or first in _PROSE_WORDS or first in _OUTCOMES
    line = text[start : _END_OF_SETTING.first(text, start, 120)].strip()
    if _is_prose(line, _PROSE_WORDS) or first.lower() in _OUTCOMES:
        return True
    if ":" not in site.sign or not _IN_SENTENCE.before(text, site.start):
        return False
    return " " in line or not first.isalpha() or first.endswith(("ed", "ing", "able"))


_CALL = _Pattern(
    rf"""[&*(!]{{0,2}} (?: (?:{_any_of(_CODE_WORDS)})\ \S
      | (?![A-Z][a-z]+[(\[]\d+[)\]])  # `Winter(2024)`
        (?P<callee> [A-Za-z_$][\w$]* (?: (?:\??\.|::|->) [A-Za-z_$][\w$]* ){{0,8}} ) !?
        (?: [(\[] [^\r\n]{{0,256}}? (?: [)\]] (?![\w!#$%&*@^~(]) | ,\  )
          | \( (?:[a-z_]+=["']|\w+\ \{{)
          | [(\[{{] [ \t]* (?:[\r\n"']|$) | <[A-Z&a-z][\w, <>]{{0,60}}> (?!\w) ) | ["'] )"""
)
_IDENTIFIER = _Pattern(r"[&*@$!]? [^\W\d]\w* (?: (?:[?!]?\.\#?|::|->) [^\W\d]\w* )* [?!]?")
# What only a program has. It is looked for in the lines around a value.
_PROGRAM = _Pattern(
    r"""\)\.\w+\( | \( (?: \)[;,.] | (?:self|ctx|&self)\b | \r?\n )
      | \) (?: \ ?\{ | [:;,] | \ =>\ \{ ) \r?(?:\n|$) | \)\ ->[ ] | \}[,)]+;?\r?\n
      | \"\"\" | /\*\* | ///[ ] | \. (?: (?<=\bself\.) | (?<=\bthis\.) ) \w
      | \ (?: (?: := | :: | === | !== | =>\ \{ ) \s
            | (?: (?<=\bdef\ ) | (?<=\bfn\ ) | (?<=\bfunc\ ) | (?<=\bfunction\ ) ) \w* [(<]
            | (?: (?<=\blet\ ) | (?<=\bvar\ ) | (?<=const\ ) | (?<=\btype\ ) ) (?:\w+\ ?[=:]|[({])
            | (?: (?<=class\ ) | (?<=struct\ ) | (?<=interface\ ) | (?<=enum\ ) )
              [A-Z]\w* (?:[(<:]|\ [{e])
            | (?<=\ \ return\ ) | (?<=\treturn\ ) | (?<=^return\ ) | (?<=\ \ pub\ ) )
      | \n [ \t]* [a-z_][\w.]* \( [a-z_, ]* \) ;? (?:\r?\n|$)"""
)
_CODE_CHARACTERS = _Pattern(r"""(?a) !{0,2} (?: [\w$.?:&*<>()\[\]{}|,;'"`/+] | -> | ![.(\[] )+""")
# A dotted name, a cast, a subscript, or a name that says what it holds: its parts may be numbered.
_NUMBERED = _Pattern(
    r"""[a-z]\d?\.[A-Za-z(]{3} | ^\([A-Z]\w+\)$ | \w\[["'] | ^token\d$
      | ^[a-z_\d]+_(?:token|key|secret|password)$"""
)
_LONE_DIGIT = _Pattern(r"(?<!\d)\d(?!\d)")
_CAMEL_NAME = _Pattern(
    r"(?=(?:.*?[A-Z][a-z]){2}|.*?[a-z]{2}.*?ID) (?!My|Super|[A-Z].*\d\d$) \w{9,}"
)
_CODE_NAME = _Pattern(r"[A-Za-z0-9]+")
_TYPE_TERM = _Pattern(
    r"""(?<![a-z])[uif](?:8|16|32|64|128) | U(?:8|16|32) | ^(?:\d{1,4}(?:u8)?|0x\w\w)$
      | ^ (?: password|secret|token|creds|key|cookie | [a-z]+(?:[A-Z][a-z]+)+ ) [12]$"""
)
# A statement's or an argument's end, an assignment's sign, a type's or a cast's brackets.
_CODE_AROUND = _Pattern(
    r"""[^\s=]{1,200} (?:[,;]|\ =|\ \{) (?:\r?\n|$) | [&*!]{1,2}[\[(]?[A-Za-z][\w.:]*[\[\]{<]
      | \([A-Z]\w+\)\ ?[a-z] | \[\w+;\ \w+\] | \w+\ [\^*%/-]\ \w
      | \(\w+\??:\ [\w{(] | [A-Z]\w+<\{"""
)


def _is_expression(value: str) -> bool:
    """Whether it is made of a program's words and punctuation alone, and of nothing made up."""
    if not _CODE_CHARACTERS.fullmatch(value):
        return False
    if _NUMBERED.search(value):
        value = _LONE_DIGIT.compiled.sub("_", value)
    for word in _CODE_NAME.compiled.findall(value):
        if word.isalpha():
            if len(word) > 11 and _spoken(word) < len(word) * 0.6:
                return False
        elif _CAMEL_NAME.fullmatch(word) and _CODE_WORD.search(word):
            continue
        elif _has_symbol_or_digit(_TYPE_TERM.compiled.sub("", word)) or len(word) > 64:
            return False
    return True


def _is_in_program(text: str, start: int, value: str, site: _Site) -> bool:
    """Whether a bare value stands where no string could do without its quotes."""
    sign = site.sign.strip(" ") if site.sign.endswith(" ") else None
    if site.name.word == "scheme":
        return False
    if site.rule in ("prose", "table"):  # behind a type, as in `Credentials given;`
        is_type = _TYPE_NAME.fullmatch(site.spelled)
        return bool(is_type and (_CODE_AROUND.match(text, start) or _CODE_WORD.search(value)))
    if site.sign == "=":
        return bool(_ARGUMENT.match(text, start)) and _is_near_code(text, start, site)
    if sign in ('":', "':") or (sign == ":=" and not site.spelled.isupper()):
        return not value.isdigit()
    if sign not in ("=", ":", "=>", "??=", "||=", "+="):
        return False
    is_compound = not (value.isalnum() and (value.islower() or value.istitle()))
    if (is_compound or len(value) < 5) and _CODE_AROUND.match(text, start):
        return True
    if sign == ":" and _CLASS_NAME.fullmatch(value):
        return True
    is_yaml = sign == ":" and _WHOLE_LINE.match(text, start) and not _classify(value[-_MAX_NAME:])
    return not is_yaml and _is_near_code(text, start, site)


def _is_near_code(text: str, start: int, site: _Site) -> bool:
    """A traceback quotes code, but what follows it is a log again."""
    first = max(site.start - 400, 0)
    if (traceback := text.rfind('", line ', first, start)) >= 0:
        first = max(traceback, text.rfind("\n", first, start))
    return bool(_PROGRAM.search(text, first, start + 160))


_TYPE_NAME = _Pattern(r"[A-Z]\w*[a-z]\d?")
_ARGUMENT = _Pattern(r"[\w.]* (?: [(\[)] | ,\s | ,$ | \r?\n\s*\) )")
_WHOLE_LINE = _Pattern(r"(?![A-Z]\w+\r?\n[ \t]) [\w.!*-]+ \r?(?:\n|$)")
_CLASS_NAME = _Pattern(
    r"(?!My|Super)(?:[A-Z][A-Za-z\d]+)(?:Token|Credentials?|Auth|Key|Array|Cookie|Str|String|Bytes|Field|Type|Ref|Info|Config|Provider)"
)
_DECLARED = _Pattern(r"(?: \b(?:const|let|var|val|final|private|public|mut|[Ss]tring)\ | [$@] ) \Z")
_SECTION = _Pattern(r"(?m) ^\[[\w .:-]+\]\r?$")  # of an INI file
_CODE_AFTER = _Pattern(
    r"(?P<sure> ,\s | ,$ | \) | \|\| | \ [|&?+}=] | \ (?:if|or|and|as)\ ) | [,;]"
)


_DECLARED_NAME = _Pattern(r"[A-Za-z_]\w{0,60} (?: (?P<sure>\ =\s) | [;(,)] )")
_MODIFIER = _Pattern(r"\b(?:static|final|private|public|protected)\ \Z")


def _is_declared(text: str, start: int, site: _Site) -> bool:
    """Whether it is a variable or a method behind its type."""
    found = _DECLARED_NAME.match(text, start)
    is_typed = found and _TYPE_NAME.fullmatch(site.spelled) and _MODIFIER.before(text, site.start)
    return bool(found and (found["sure"] or is_typed))


def _is_code(text: str, start: int, value: str, site: _Site) -> bool:
    if _is_expression(value) and _is_in_program(text, start, value, site):
        return True
    if site.sign == " = " and _DECLARED.before(text, site.start):
        return not (_is_noise(value) or (value.isalnum() and _is_secret(value, _MADE_UP)))
    if call := _CALL.match(text, start, start + 2 * _MAX_TESTED):
        callee = (call["callee"] or "").lstrip("$")
        is_made_up = _has_symbol_or_digit(callee) or (_is_noise(value) and _is_random(callee))
        is_subscript = bool(callee) and value.startswith(("['", '["'), len(callee))
        return "." in callee or "_" in callee or is_subscript or not is_made_up
    if site.rule in ("prose", "flag") or not _IDENTIFIER.fullmatch(value):
        return False
    return _is_variable(text, start + len(value), value, site)


def _is_variable(text: str, end: int, word: str, site: _Site) -> bool:
    """Whether a word that could be a password is a variable or a type, by the code around it."""
    if word.partition(".")[0].rstrip("?") in _CODE_OBJECTS and "." in word:
        return True
    is_argument = text[max(site.start - 2, 0) : site.start] == ", " and word == site.spelled
    if is_argument or site.sign.endswith("] = "):
        return True
    if _is_secret(word.strip("&*@$!?"), _MADE_UP):
        return False
    names_secret = _classify(word[-_MAX_NAME:]) is not None
    if (names_secret and "." in word) or site.spelled.startswith(("self.", "this.")):
        return True
    after = _CODE_AFTER.match(text, end)
    if not after:
        is_name = (
            names_secret or "." in word or ("_" in word and not _SECTION.before(text, end, 400))
        )
        return site.sign == " = " and is_name
    if site.sign == "=" and not after["sure"]:  # as in a connection string
        return word == site.spelled or "." in word
    is_compound = not word.isalpha() or not (word.islower() or word.istitle())
    return names_secret or is_compound or len(word) < 3 or (site.sign != "=" and after[0][0] != ",")


# Values that stand apart from their names.

_NEARBY = r"""(?P<skipped> \b(?:user|username|for|from|in|on(?!\ >)|at|as|by|host)
                           \ (?:"[^"\n]*"|'[^'\n]*'|\S+) )
      | (?P<string> "[^"\n]*(?:"|(?!.)) | '[^'\n]*(?:'|(?!.)) ) (?!:|\s{1,40}:(?!\ ["']))
      | (?P<open> [(\[] ) | (?P<close> [)\]] ) | """
_STRINGS_ONLY = _Pattern(
    rf"""{_NEARBY} (?P<end> [\r\n;,{{}}"'] | (?i:values)\ ?\( | \b\w{{1,40}}(?:=(?!=)|:\ ) )"""
)
# On a command's line any word may be the password, or its last part.
_ANY_WORD = _Pattern(
    rf"""{_NEARBY} (?<=[\s>=]) (?: /p: | [\w-]+[=:](?=\S{{8}}) )?
                   (?P<word> [\w+/]{{40,}}=* (?!\S) | [^\s"'/\\.:=<>\[\]{{}}]{{8,}} (?!\S) )
      | (?P<end> [\r\n;,{{}}"'] | \b\w{{2,40}}:\ )"""
)
_DIGIT_OR_QUOTE = _Pattern(r"""[^\n\d"']{0,100} [\d"']""")
_PASSWORD_LIKE = _Pattern(
    r"""(?=.*\d) (?=.*[^\W\d]) (?! .*(?:[\[\\%]\w|/.*/) | [a-z]+[_-]\w{14} )
        (?: .*[^a-z0-9_./:@ -] | .{14} | [a-z]{3,}\d+[a-z]{3,}$ ) | [\w+/]{40,}=*$"""
)


def _looks_like_password(value: str) -> bool:
    return bool(_PASSWORD_LIKE.match(value)) or _is_noise(value)


def _read_nearby(scan: _Scan, start: int, parts: _Pattern | None = None) -> None:
    """What looks much like a password, in the expression behind a name or on a command's line."""
    text, name, depth = scan.text, _PASSWORD.doubted(_MADE_UP), 0
    parts = parts if parts and not scan.in_string else _STRINGS_ONLY
    if not scan.is_new(parts, start):
        return
    if not _DIGIT_OR_QUOTE.match(text, start):
        return
    scan.read_to[parts] = start + 1
    for part in parts.finditer(scan.blanked, start, start + (200 if parts is _ANY_WORD else 100)):
        scan.read_to[parts], first = part.start(), part.start() + 1
        kind = part.lastgroup
        depth += (kind == "open") - (kind == "close")
        if kind == "end" and (depth <= 0 or part[0] in "\r\n"):
            return
        if kind == "word":
            first, word = part.start("word"), _trimmed(part["word"])
            is_whole = not text[part.end() : part.end() + 1].strip()
            if is_whole and _PASSWORD_LIKE.match(word) and not _is_expression(word):
                scan.test(first, first + len(word), name, "nearby")
        elif kind == "string" and not text[part.start() - 1].isalnum():
            last = _closing(part[0][0]).first(scan.blanked, first, _MAX_TESTED)
            if _looks_like_password(text[first:last]):
                _read_quoted(scan, first, part[0][0], name, "nearby")


_WORD_WITH_DIGIT = _Pattern(
    r"""[\s"'`(\[{=] (?=[^\s"'`\d]{0,24}\d)
        ( [\w+/-]{20,999}=* | [^\s"'`/\\.,:;=<>()\[\]{}]{8,32} ) (?=[.,;]?(?:\s|$)|["'`)\]}])"""
)
_TOKEN_ALONE = _Pattern(r"(?![a-z]{2,12}[_-]|/|.*/[a-z]+/) (?=.*[a-z]) (?=.*[A-Z]) [\w+/-]{20}")
_IN_CODE = _Pattern(r"""[\["'`] | \(\  | .(?:,|\)\S|\ [\[{=*])""")
_CODE_NUMBER = _Pattern(r"[A-Z]+-?\d+ | \*?[a-z]+(?:[A-Z][a-z]+)+\d")  # `SHAKE256`, `privateKey2`
_LEAD_IN = _Pattern(r"""(?<![^\W_]) ([^\W_]+) ["']? (?: (\ ?[=:]\ ?) | \ + ) ["'`(\[]? \Z""")
_VALUE_WORDS = _words("value text content contents new old got expected actual input given from")
_NO_VALUE_WORDS = _words(
    """for by in on at as of user username login account host request trace span session commit sha
    hash digest job run build order"""
)
_LINE_BELOW = _Pattern(r"[^\n]{0,160} \n \s{0,40} (\S{8,999}) \ ?(?:[\r\n]|$)")
_PROMPT = _Pattern(r"(?:\S{0,60}[$>\#]|\+)\ (?!export|set\b)")


def _read_sentence(scan: _Scan, site: _Site) -> None:
    """What looks drawn by chance, on a line that speaks of a secret or alone below that line."""
    text, end = scan.text, site.start + len(site.spelled)
    key = "sentence", site.name.need
    if not scan.is_new(key, end) or not _DIGIT.search(text, max(site.start - 80, 0), end + 200):
        return
    first = text.rfind("\n", max(site.start - 80, 0), site.start) + 1 or max(site.start - 80, 0)
    last = _LINE_END.first(text, end, 120)
    scan.read_to[key] = min(last, end + _MAX_NAME)
    is_password = site.name.need == _LITERAL or site.name.word in ("auth", "credential")
    for word in _WORD_WITH_DIGIT.finditer(scan.blanked, first, _LINE_END.first(text, end, 1200)):
        if word.start() >= last:
            break
        if _is_spoken_of(text, word, is_password, is_behind=word.start() >= end):
            scan.test(*word.span(1), _PASSWORD.doubted(_MADE_UP), "nearby")
    announces = text.endswith(":", 0, last) or _PROMPT.match(text, first)
    if announces and not scan.in_string and (below := _LINE_BELOW.match(text, end)):
        is_likely = _looks_like_password(below[1]) if is_password else len(below[1]) >= 20
        if is_likely and not _is_expression(below[1]) and _LONE_VALUE.fullmatch(below[1]):
            scan.test(*below.span(1), _PASSWORD.doubted(_MADE_UP), "label")


def _is_spoken_of(text: str, word: re.Match[str], is_password: bool, is_behind: bool) -> bool:
    """Whether a word may be the secret that its line speaks of, and no id or other field."""
    value, around = word[1], word[0][0] + text[word.end() : word.end() + 2]
    is_quoted = around[:2] in ('""', "''", "``", "[]") and around not in ("[](", "[]+")
    if not (_TOKEN_ALONE.match(value) and _is_evident(value, _RANDOM)):
        is_bare = is_behind and not _IN_CODE.match(around)
        if not is_password or not (is_quoted or is_bare) or _CODE_NUMBER.fullmatch(value):
            return False
        if not _PASSWORD_LIKE.match(value) or _HASH.fullmatch(value) or _is_expression(value):
            return False
    if not (lead := _LEAD_IN.before(text, word.start(1), 40)):
        return is_behind or not is_quoted or not text.startswith(",", word.end() + 1)
    said = _name_words(lead[1])[-1:] or [""]
    if lead[2] and not (lead[2] == ": " and is_behind and lead[0][len(lead[1])] == ":"):
        return said[0] in _VALUE_WORDS  # it is the value of another field
    return said[0] in _VALUE_WORDS or not (said[0] in _ABOUT or said[0] in _NO_VALUE_WORDS)


_ELEMENT = _Pattern(
    rf"""(?:[ \t\r]*\n{_PREFIX})? \s{{0,200}}
    (?: <!\[CDATA\[ (?P<data> [^\n]{{0,4096}}? ) (?:\]\]>|$|\n)
      | (?P<text> [^<\r\n]* (?:<\w+(?=</))? ) )
    (?P<closed> (?:[ \t\r]*\n{_PREFIX})? \s{{0,200}} </ )?"""
)


def _read_element(scan: _Scan, start: int, name: _Name) -> None:
    if element := _ELEMENT.match(scan.text, start):
        group = "text" if element["data"] is None else "data"
        first = element.start(group)
        if group == "text" and not element["closed"]:  # cut off, or a placeholder in a usage line
            if scan.text.startswith((" ", "@", ":", "/"), start):
                return
            name = name.doubted(_MADE_UP)
        scan.test(first, first + len(element[group].rstrip()), name, "element")


_ROW_LEAD = _Pattern(
    r"""(?i) (?:name|key|id|type|field|header|variable|output|param|path) ["']? \ {0,20}
        (?:[:=>]|=>)? \ ? ["']? (?:/[\w/]*)? \Z"""
)
_ROW_GAP = rf"""(?:\ ->\ null)? [ \t,;{{]{{0,40}}
    (?: \r*\n {_PREFIX} [ \t]{{0,80}} (?: [+~]\  | -\ (?=\w+\ +=) )? )?"""
_ROW = _Pattern(
    rf"""["']? (?:</[\w:]+>)?
    (?: (?: {_ROW_GAP} (["']?)\b[\w-]{{1,20}}\1 \ {{0,20}}[:=]\ ?
            (?: "[^"\n]{{0,200}}" | '[^'\n]{{0,200}}' | \w{{1,40}}\b ) ){{0,3}}?
        {_ROW_GAP} (?: (["']?) \b(?i:\w{{0,9}}value|default|content) \2 \ {{0,20}} (?:=>|[:=]) \ *
                     | (?P<element> <(?i:value|string)> ) )
      | (?<=") (?P<text> (?:\ \w{{1,30}}="[^"<>\n]{{0,200}}"){{0,4}} > )
      | (?<=") (?P<form> \r*\n {_PREFIX} \ ?\r*\n {_PREFIX} \ ? ) )"""
)
_VALUE_FIRST = _Pattern(
    r"""(?i) \bvalue ["']? \ ?[:=]\ ? (?P<value> (?P<quote>["']) [^"'\n]* (?P=quote) ) ,?\s{0,40}
        (?P<named>(?P=quote)?) (?:name|key|type) (?P=named) \ ?[:=]\ ? (?P=quote)\Z"""
)


def _read_row(scan: _Scan, end: int, site: _Site) -> bool:
    """A name that is itself a value, as in `{"name": "DB_PASSWORD", "value": "…"}`."""
    row = _ROW.match(scan.blanked, end)
    if not (row or scan.in_string) or not _ROW_LEAD.before(scan.text, site.start, _MAX_NAME):
        return False
    if first := _VALUE_FIRST.before(scan.blanked, site.start, 2 * _MAX_TESTED):
        _read_quoted(scan, first.start("value") + 1, first["quote"], site.name, "row")
    elif not row:
        return False
    elif row["element"] or row["text"]:
        _read_element(scan, row.end(), site.name)
    elif row["form"]:
        if not scan.text.endswith('; name="', 0, site.start):
            return False
        scan.test(row.end(), _LINE_END.first(scan.text, row.end()), site.name, "row")
    else:
        rule = "field" if row[2] else "row"
        _read_assignment(scan, row.end(), _Site(site.name, row.end(2), "value", ": ", rule))
    return True


# Many values under one name.

_CONTAINER_PART = _Pattern(
    r"""(?: (?P<string> "[^"\n]*"? | '[^'\n]*'? ) | (?P<word> [\w.+-]+ ) )
        (?P<is_key> \s{0,40}[:=] )?
      | (?P<open> [\[{(] ) | (?P<close> [\]})] ) | (?P<comma> , )
      | (?P<cut> \n (?<![,:\[{(\s]\n) (?<![,:\[{(]\r\n) (?!\s{0,200}(?:[,\]})]|"[^"\n]*"\s|$)) )"""
)


def _read_container(scan: _Scan, start: int, name: _Name) -> None:
    """Every string and number in a list or an object."""
    if not scan.is_new(("container", name), start):
        return
    parents: list[_Name | None] = []
    current: _Name | None = name
    commas: dict[int, int] = {}  # the last one at each depth
    for part in _CONTAINER_PART.finditer(scan.blanked, start):
        scan.read_to["container", name] = part.end()
        if part["open"]:
            current = current and current.doubted(_MADE_UP if part[0] == "(" else _LITERAL)
            parents.append(current)
        elif part["cut"] or (part["close"] and len(parents) == 1):
            return
        elif part["close"]:
            commas.pop(len(parents), None)
            current = parents.pop()
        elif part["comma"]:
            current, start = parents[-1], commas.get(len(parents), part.end())
            commas[len(parents)] = scan.pass_row(("container", name), start, part.end())
        elif part["is_key"]:
            current = _inherited(parents[-1], part["string"] or part["word"], scan.redactor)
        elif current and part["string"]:
            _read_quoted(scan, part.start() + 1, part[0][0], current, "field")
        elif current and (scalar := _SCALAR.match(scan.text, part.start())):
            _read_scalar(scan, scalar, current)


_ENTRY = _Pattern(r"""(?:-\ +)? (?: ["']?(?P<key>[\w./-]+)["']? (?::(?:\ +|$)|\ ?=\ ?(?!=|$)) )?""")
_LONE_VALUE = _Pattern(r"[^\s:=]+=*")


def _read_block(scan: _Scan, start: int, site: _Site, scalar: str) -> None:
    """The lines below a name: a YAML scalar, list or mapping, a here-document or a lone value."""
    text, name = scan.text, site.name
    head = _line_head(text, site.start)
    indent, is_first = len(head["indent"]) if head else _MAX_TESTED, True
    last = scalar.lstrip("<-~") if scalar.startswith("<") else None
    if not head and (line := _NEXT_LINE.match(text, start)) and line["content"].startswith("- "):
        indent, name = len(line["indent"]), name.doubted(_MADE_UP)
    if not scan.is_new(("block", name), start) or ("=" in site.sign and not last):
        return
    while line := _NEXT_LINE.match(text, start):
        first, content, start = line.start("content"), line["content"].rstrip(), line.end()
        if not content:
            continue
        if content == last or (
            not last and len(line["indent"]) + content.startswith("- ") <= indent
        ):
            if is_first and _LONE_VALUE.fullmatch(content) and not _is_expression(content):
                scan.test(first, first + len(content), name.doubted(_MADE_UP), "label")
            return
        scan.pass_row(("block", name), start if is_first else line.start(), start)
        is_first = False
        if scalar:
            scan.test(first, first + len(content), name.doubted(_SUSPECT if last else 0), "block")
        else:
            _read_entry(scan, first, start, name)


def _read_entry(scan: _Scan, start: int, end: int, name: _Name) -> None:
    """One line of a YAML list or mapping."""
    if (entry := _ENTRY.match(scan.text, start, end)) and entry.end() < end:
        below = _inherited(name, entry["key"], scan.redactor) if entry["key"] else name
        if below:
            need = _SUSPECT if entry["key"] and name.word != "manifest" else _LITERAL
            _read_value(scan, entry.end(), _Site(below.doubted(need), start, "", ": ", "block"))


_MANIFEST = _Name(_LITERAL, "manifest")
_KIND = _Pattern(r"""kind["']?:\ ?["']?\Z""")
_MANIFEST_BORDER = _Pattern(r"\n--- | apiVersion | \bkind\b")
_MANIFEST_DATA = _Pattern(
    r"""(?<![^\s{,]) (?P<quote>"?)(?:data|stringData)(?P=quote):\ ?(?=[{\r\n])"""
)


def _read_manifest(scan: _Scan, kind: int) -> None:
    """All the data of a Kubernetes Secret."""
    text = scan.text
    if not scan.is_new("manifest", kind):
        return
    first = max(kind - _MAX_REACH, scan.read_to.get("manifest", 0))
    first = max(first, text.rfind("apiVersion", first, kind), text.rfind("\n---", first, kind))
    last = scan.read_to["manifest"] = _MANIFEST_BORDER.first(text, kind, _MAX_REACH)
    for data in _MANIFEST_DATA.finditer(scan.blanked, first, last):
        if data["quote"] or not scan.in_string:
            _read_assignment(scan, data.end(), _Site(_MANIFEST, data.start(), "", ": ", "field"))


_JWK_FIELDS = ("d", "p", "q", "dp", "dq", "qi", "k")
_END_OF_OBJECT = _Pattern(r"\}")
_JWK_FIELD = _Pattern(rf"""(["'])(?:{_any_of(_JWK_FIELDS)})\1 : \ ? \1""")


def _read_jwk(scan: _Scan, start: int, end: int) -> None:
    """The private parts of the JSON Web Key that holds this `kty`."""
    if scan.is_new("jwk", start):
        first = max(start - _MAX_REACH, scan.read_to.get("jwk", 0))
        first = max(first, scan.text.rfind("{", first, start))
        last = scan.read_to["jwk"] = _END_OF_OBJECT.first(scan.text, end)
        for field in _JWK_FIELD.finditer(scan.blanked, first, last):
            _read_quoted(scan, field.end(), field[1], _Name(_RANDOM), "private-key")


_CELL_END = _Pattern(r"""(?:\ \(\w+\))? [*`"']{0,2} (?: \ *[|│┃\t,;)\r\n] | \ \  | </t[hd]> )""")
_INSERT = _Pattern(r"""(?i) ([\w\s,`"]{1,300}) \)\s*values\s*(?=\()""")
_COPY = _Pattern(r"""[\w ,"]{1,300} \)\ FROM\ stdin;""")
_SQL_ROW = _Pattern(r"[,\s]* \( ((?: '[^'\n]*' | \([^()\n]{0,80}\) | [^()'] ){1,999}) \)")
_SQL_VALUE = _Pattern(r"(?:'[^']*')+ | [^,\s(]+ (?:\([^()]*\))?")


def _read_column(scan: _Scan, site: _Site) -> None:
    """The cells below a secret's name: in an SQL INSERT, an HTML table or lines of text."""
    text, end = scan.text, site.start + len(site.spelled)
    if insert := _INSERT.match(text, site.start):
        _read_sql_column(scan, insert, site.name)
    elif copy := _COPY.match(text, site.start):
        heads = _cells(text, text.rfind("(", max(site.start - _MAX_HEADER, 0), end) + 1, ",")
        column = len(heads) - 1 - copy[0].count(",")
        if column >= 0:
            _Table("\t", heads, column, copy.end()).read(scan, site.name)
    elif text.startswith("</t", end):
        _read_html_column(scan, site)
    elif table := _Table.headed_at(text, site.start):
        table.read(scan, site.name)


def _read_sql_column(scan: _Scan, insert: re.Match[str], name: _Name) -> None:
    position, from_last = insert.end(), insert[1].count(",")
    while scan.is_new(("sql", from_last), position) and (
        row := _SQL_ROW.match(scan.text, position)
    ):
        position = scan.read_to["sql", from_last] = row.end()
        for value in list(_SQL_VALUE.finditer(scan.text, *row.span(1)))[::-1][from_last:][:1]:
            if value[0].startswith("'"):
                scan.test(value.start() + 1, value.end() - 1, name, "sql")


_HTML_CELL = _Pattern(
    r"""<(?P<tag>t[hd])\b[^<>]{0,200}> (?:\s{0,80}<(?!/?t[hdr])[^<>]{1,200}>){0,3} \s{0,80}
        (?P<text>[^<\s]* (?:\ [^<\s]+)*) | (?P<row></tr>) | </table>"""
)


def _read_html_column(scan: _Scan, site: _Site) -> None:
    text = scan.text
    start = text.rfind("<tr", max(site.start - _MAX_HEADER, 0), site.start)
    if scan.in_string or start < 0:
        return
    column = place = len(list(_HTML_CELL.finditer(text, start, site.start)))
    if not scan.is_new(("html", column), site.start):
        return
    is_head = True
    for cell in _HTML_CELL.finditer(text, site.start):
        scan.read_to["html", column] = cell.start()
        place, is_head = (0, False) if cell["row"] else (place + 1, is_head)
        is_beside = is_head and cell["tag"] == "td" and column == 1  # it heads a row instead
        if is_beside or cell[0] == "</table>":
            return
        if place == column and cell["tag"]:
            scan.test(*cell.span("text"), site.name.doubted(_SUSPECT), "column")


_MAX_HEADER = 2000
# A line of code has a space behind its commas, and is indented or ends in one.
_HEADER = _Pattern(
    r"""(?! \s\s[^|│┃\n]*, | [^|│┃\n]*[,;]\ [^\n]*[,;]\r*\n | [^,;\n]*[,;]\r*\n )
        (?: [\w |│┃\t,;."'*`/\#%?-] | \ \([\w ]+\) ){3,} (?=\r*\n)"""
)
_BORDER = _Pattern(r"[|│┃\t] | \A[^|│┃\t]*? ([,;]) | \A[^|│┃\t]*?\S (\ \ )")
_NO_LABEL = _Pattern(r"\d\d | \d[a-z] | \ \  | ^(?:true|false)$")
_RULE_BELOW = _Pattern(r"\r*\n (?:[-+=|:\u2500-\u257f ]{3,}\r*\n)?")


@cache
def _cell(border: str) -> re.Pattern[str]:
    """One cell, and the border behind it. A quoted cell may span lines, or be cut off."""
    if border == "  ":
        return re.compile(r" *(\S+(?: \S+)*)?( {2,}(?=\S))?")
    border = "│┃" if border in "│┃" else border
    quoted = rf' ?"(?:[^"]|""){{0,{_MAX_REACH}}}(?:"(?![^{border}\r\n])|\Z)'
    return re.compile(rf"({quoted}|[^{border}\r\n]*)([{border}])?")


class _Table(namedtuple("_Table", "border heads column end")):
    """The header of a CSV file or a printed table, and the column that a name heads."""

    border: str
    heads: list[re.Match[str]]
    column: int
    end: int

    @staticmethod
    def headed_at(text: str, name: int) -> _Table | None:
        start = text.rfind("\n", max(name - _MAX_HEADER, 0), name) + 1
        header = _HEADER.match(text, start, start + _MAX_HEADER)
        if not header or header.end() < name or not (found := _BORDER.search(header[0].lstrip())):
            return None
        border = found[1] or found[2] or found[0]
        heads = _cells(text, start, border)
        column = bisect_right([head.end(1) for head in heads], name)
        is_label = column < len(heads) and len((heads[column][1] or "").split()) < 4
        is_header = is_label and sum(bool(head[1] and head[1].strip()) for head in heads) > 1
        return _Table(border, heads, column, header.end()) if is_header else None

    def read(self, scan: _Scan, name: _Name) -> None:
        """A printed table ends at a stray line. A CSV file may have blank and short rows."""
        text, reader, position = scan.text, ("column", self.column), self.end
        is_csv = self.border == "\t" or (self.border in ",;" and self.heads[-1][0][:1] != " ")
        name, strays = name if is_csv and self._is_sure() else name.doubted(_MADE_UP), 0
        while scan.is_new(reader, position) and (gap := _RULE_BELOW.match(text, position)):
            cells = _cells(text, gap.end(), self.border)
            is_blank = len(cells) == 1 and not cells[0][0].strip()
            strays = strays + (not is_blank) if len(cells) == 1 else 0
            # Behind a string, only JSON goes on with a bracket or a colon.
            is_json = scan.in_string and cells[0][0].lstrip().startswith((":", "]", "}"))
            if is_json or strays > 2 or cells[0][0] == "\\." or (len(cells) == 1 and not is_csv):
                return
            self._read_cell(scan, cells, name)
            if cells[-1].end() == len(text):  # its rest may be yet to come
                scan.read_to[reader] = len(text)
                return
            position = scan.pass_row(reader, position, cells[-1].end())

    def _is_sure(self) -> bool:
        """Whether the first line is a header beyond doubt, and no row of a name and its value."""
        labels = [(head[1] or "").strip(' "').lower() for head in self.heads]
        if any(_NO_LABEL.search(label) for label in labels):
            return False
        return self.column > 0 or len(labels) > 2 or labels[-1] in _ABOUT

    def _read_cell(self, scan: _Scan, cells: list[re.Match[str]], name: _Name) -> None:
        head, found = self.heads[self.column], cells[self.column : self.column + 1]
        if len(cells) != len(self.heads):
            name = name.doubted(_SUSPECT if len(cells) > 1 else _MADE_UP)
            if self.border == "  ":  # an empty cell leaves no trace, so its place must tell
                place = head.start(1) - self.heads[0].start() + cells[0].start()
                found = [cell for cell in cells if cell.start(1) == place]
        for cell in found:
            if cell[1] and cell[1] != head[1]:
                value = cell[1].strip()
                value = value.strip(value[:1]) if value.startswith(('"', "`")) else value
                start = scan.text.find(value, cell.start())
                scan.test(start, start + len(value), name, "column")


def _cells(text: str, start: int, border: str) -> list[re.Match[str]]:
    cells, match = [], _cell(border).match
    while cell := match(text, start):
        cells.append(cell)
        if not cell[2]:
            break
        start = cell.end()
    return cells


# 8. Readers for secrets without a name.

# Behind a letter or a digit that is no escape's, or in the middle of base64.
_INSIDE_WORD = _Pattern(
    r"(?<=[A-Za-z0-9]) (?<!\\[nrt]) (?<!%[0-9A-F]{2}) | (?<=[+/]) (?<=[A-Za-z0-9+]{39}.)"
)
_PLACEHOLDER = _Pattern(r"(?:\w{1,8}[_-]){0,3} [xX_.-]+")
_TOKEN_RUN = _Pattern(r"[\w$+/=.~%,-]*")
_LONG_RUN = _Pattern(
    r"(?=[A-Za-z]{0,19}\d)[A-Za-z0-9]{20} | [A-Z]{20} | [a-z]{24} | ^[A-Z0-9]{16}$"
)


class _Token:
    def __init__(self, vendor: str, body: _Pattern, lead: _Pattern | None) -> None:
        self.vendor, self.body, self.lead = vendor, body, lead

    def __call__(self, scan: _Scan, start: int, end: int) -> None:
        text = scan.text
        if scan.in_string:
            return
        before = self.lead and self.lead.before(text, start, _MAX_NAME)
        is_start = before if self.lead else not _INSIDE_WORD.match(text, start)
        if not is_start or not scan.is_new(self.body, start):
            return
        stop = self.body.end(text, end)
        body = text[end : min(stop, end + _MAX_TESTED)]
        if before and len(body) < 3 and self.body.match(text, end):  # the fixed part is its end
            body = before[0]
        if (_LONG_RUN.search(body) or _is_random(body)) and not _PLACEHOLDER.fullmatch(body):
            start = before.start() if before else start
            scan.findings.append(Finding(start, stop, f"token:{self.vendor}"))
        elif (run := _TOKEN_RUN.end(text, end)) > end + _MAX_TESTED:
            scan.read_to[self.body] = run


_NUMBER_AROUND = _Pattern(r"""(?: ["']\s*: | [\[,] ) \s* (-?[0-9.]*) \Z""")


class _KnownValue:
    def __init__(self, value: str) -> None:
        self.value = value

    def __call__(self, scan: _Scan, start: int, end: int) -> None:
        text, end = scan.text, start + len(self.value)
        # In a string, only a value that decoding would cut or change is still to be found.
        is_decoded = scan.in_string and not any(mark in self.value for mark in "\"'\\")
        if is_decoded or not text.startswith(self.value, start):
            return
        if text.find(MASK, max(end - len(MASK), 0), start + len(MASK)) >= 0:  # a part of a mask
            return
        _note_number(scan, start, end, "known-value")


def _note_number(scan: _Scan, start: int, end: int, rule: str) -> None:
    """Notes a secret that may be a number in JSON, which must then become a string."""
    before = not scan.in_string and _NUMBER_AROUND.before(scan.text, start, _MAX_NAME)
    number = before and _SCALAR.match(scan.text, before.start(1))
    if number and number.end() >= end and scan.may_be_json:
        scan.findings.append(Finding(*number.span(), rule, f'"{MASK}"'))
    else:
        scan.findings.append(Finding(start, end, rule))


# Private keys.

_KEY_PART = _Pattern(
    r"(?P<end> -{4}\ ?(?:END|BEGIN) | Private-MAC ) | \\(?:u\w{4}|.) | (?P<run>[A-Za-z0-9+/=]+)"
)
_KEY_LINE_START = _Pattern(
    rf"""(?: (?:\n|\\n|\A) {_PREFIX} [ \t"'\#]* | -----\ ? | [\w+/\]]{{9}}\ ) \Z"""
)
_KEY_LINE_END = _Pattern(r"""(?:\\[rn]|[ \t"',;+\\]){0,20} (?:[\r\n]|$|-----|\.\.\.)""")
_KEY_TAIL = _Pattern(rf"(?m) ^{_PREFIX} [ \t]* (?P<run>[A-Za-z0-9+/=]{{4,}}) \r*\n \Z")


def _read_key_marker(scan: _Scan, start: int, end: int) -> None:
    text = scan.text
    if "BEGIN" in text[max(start - 24, 0) : end] or text[end - 1] == ":":
        _read_key_lines(scan, end)
    elif "END" in text[max(start - 24, 0) : start] and not scan.in_string:  # the top is cut off
        position = text.rfind("\n", max(start - 160, 0), start) + 1
        while (line := _KEY_TAIL.before(text, position, 200)) and _is_key_line(text, *line.span(1)):
            scan.findings.append(Finding(*line.span(1), "private-key"))
            position = line.start()


def _read_key_head(scan: _Scan, start: int, end: int) -> None:
    """A private key without its markers, known by how its encoding starts."""
    if not scan.in_string and (head := _KEY_HEAD.before(scan.text, end, 40)):
        _read_key_lines(scan, head.start())


_KEY_HEAD = _Pattern(r"(?<![\w+/]) (?: MII...IBA(?:DANBg|AK[BC]) | b3BlbnNzaC1rZXktdjE ) \w*\Z")


def _read_key_lines(scan: _Scan, start: int) -> None:
    """Masks each line of a key by itself, so that prefixes and line numbers stay."""
    if not scan.is_new("key", head := start):
        return
    for part in _KEY_PART.finditer(scan.text, start):
        if part["end"] or part.start() - start > 300:  # room for a key's headers
            return
        if part["run"] and _is_key_line(scan.text, *part.span()):
            scan.findings.append(Finding(*part.span(), "private-key"))
            start = scan.pass_row("key", part.end() if start == head else start, part.end())


def _is_key_line(text: str, start: int, end: int) -> bool:
    run = text[start : min(end, start + _MAX_TESTED)]
    if len(run) >= 24 and _is_random(run):
        is_alone = len(run) == 32 and _KEY_LINE_END.match(text, end) and text[start - 1] == "\n"
        return not _HASH.fullmatch(run) or len(set(run)) < 3 or bool(is_alone)  # OpenVPN's is hex
    if not _KEY_LINE_END.match(text, end) or not _KEY_LINE_START.before(text, start, 100):
        return False
    is_word = _PLAIN_WORD.fullmatch(run) and "-END" not in text[end : end + 40]
    return not is_word and not _SCALAR.match(text, start)


# URLs and addresses.

_END_OF_URL = _Pattern(r"[\s\x00-\x1f] | ://")  # stopping at the next URL keeps the time linear
_STREAM_KEY = _Pattern(
    r"""[^/?"'<]* (?:/[^/?"'<|]{1,256}){1,8}? / ([^/?"'<|,]+) /? (?![^?"'<|,])"""
)


# A user, or a colon with no port behind it.
_USERINFO_AHEAD = r"""[^\s:/?\#"<@]* (?: @ | :(?!\d{2,5}(?:[/?"\s]|$)) | :[^\s@]{0,256}@ )"""


def _read_url(scan: _Scan, start: int, end: int) -> None:
    """The credentials behind `://`."""
    if not scan.in_string:
        scheme = scan.text[max(start - 8, 0) : start].lower()
        is_web = "http" in scheme or "ws" in scheme
        _read_userinfo(scan, end, _END_OF_URL.first(scan.text, end), is_web)


def _read_secret_path(scan: _Scan, start: int, end: int) -> None:
    """The secrets in the path of a stream's or a webhook's URL, at or behind a telling word."""
    text = scan.text
    if scan.in_string or not scan.is_new("path", end + 3):
        return
    before = text[max(start - _MAX_TESTED, 0) : start].rpartition("://")
    is_stream = text[start:end].lower() == "rtmp"
    if before[1] and not is_stream and not _END_OF_URL.search(before[2]):
        host = start - len(before[2])
    elif (scheme := text.find("://", end, end + 36)) >= 0 and "\n" not in text[end:scheme]:
        host = scheme + 3
    else:
        return
    stop = scan.read_to["path"] = _END_OF_URL.first(text, host)
    host = _USER.end(text, host, stop - host)
    if is_stream and (path := _STREAM_KEY.match(text, host, stop)):
        key = _trimmed(path[1].rstrip(":."))
        scan.test(path.start(1), path.start(1) + len(key), _Name(_LITERAL), "stream-key")
    if "/commit/" not in text[host:stop]:
        for segment in _PATH_SEGMENT.finditer(text, host, stop):
            if not segment[0].isdigit():
                scan.test(*segment.span(), _Name(_RANDOM), "url-path")


_USER = _Pattern(r"[^/:]{0,256} : \S{0,256} @")
_END_OF_USER = _Pattern(r"""[:/?\#"<]""")
_PORT = _Pattern(r"""(?:\d{2,5}|\$?\{\w*\}|\$\w+|%[sd]|<?port>?) (?:[/?,;"'<]|[.:)\]](?!\w)|$)""")
_HOST = _Pattern(
    r"""@ (?: (?P<sure> (?:[\w-]+(?:\.[\w-]+){1,9}|localhost|\[[\da-fA-F:.]+\]|[\w-]+(?=:\d|/\w*\?))
                        (?::\d+)? (?:[/?,"'<)]|$) )
            | (?=[\w\[$%{/(<]) | $ )"""
)
_SPACED_PASSWORD = _Pattern(r"[^\s@/]{1,64} (?:\ [^\s@/]{1,64}){1,3} (?=@[\w.-]+[:/])")


def _read_userinfo(scan: _Scan, start: int, end: int, is_web: bool) -> None:
    """A password may hold any character, so the host is looked for."""
    text = scan.text
    colon = _END_OF_USER.first(text, start, end - start)
    user, is_port = text[start:colon], _PORT.match(text, colon + 1, end)
    rest = text[colon:end]
    is_host = is_web or "." in user or user == "localhost" or "=" in rest or "?" in rest
    is_ipv6 = user.startswith("[") and "]" not in user
    if not rest.startswith(":") or is_ipv6 or (is_port and is_host):
        if (at := text.rfind("@", start, colon)) > 0:
            _read_user(scan, start, at)
    elif (at := _host_start(text, colon, end, bool(is_port))) >= 0:
        _read_user(scan, start, colon)
        scan.test(colon + 1, at, _PASSWORD, "url-password")
        scan.read_to["name"] = scan.read_to["address"] = at  # a user such as `token` names nothing
    elif "." not in user and "/" not in (rest := _trimmed(rest[1:])):  # cut off before its host
        scan.test(colon + 1, colon + 1 + len(rest), _Name(_MADE_UP), "url-password")


def _host_start(text: str, colon: int, end: int, may_be_port: bool) -> int:
    """The `@` that ends a password: the first before a sure host, or else the last."""
    at = -1
    for host in _HOST.finditer(text, colon, end):
        at = host.start()
        if host["sure"]:
            break
    spaced = at < 0 and not may_be_port and _SPACED_PASSWORD.match(text, colon + 1)
    return spaced.end() if spaced else at


def _read_user(scan: _Scan, start: int, end: int) -> None:
    if end - start >= 14 and "%40" not in scan.text[start:end]:  # that is a mail address
        scan.test(start, end, _Name(_RANDOM), "url-token")


_ADDRESS = _Pattern(
    r"""(?<![^\s"'=(,:]) (?!mailto:|npm:) [A-Za-z][\w.-]* :
        (?!//) ([^\s:]+|\S*[^\w\s:.-]\S*) \Z"""
)
_ADDRESS_HOST = _Pattern(
    r"(?P<sure>(?:tcp|unix)\(|/\w) | (?://)? (?!sha\d) [\w.-]+ (?P<port>:\d|/)?"
)
_ORACLE = _Pattern(r"(?i) (?:thin:|oci:|(?:sqlplus|expdp|impdp)\ (?:-\w\ )?) [\w$\#]+/(\S+) \Z")


_AT_HOST = _Pattern(r"@ (?= [A-Za-z\[/] | \d+\. )")


def _read_addresses(scan: _Scan, start: int, end: int) -> None:
    """`user:password@host` with no scheme in front."""
    if not scan.in_string and scan.is_new("address", start):
        stop = scan.read_to["address"] = _END_OF_URL.first(scan.text, end + 3, 120)
        for at in _AT_HOST.finditer(scan.text, end, stop):
            _read_address(scan, *at.span())


def _read_address(scan: _Scan, start: int, end: int) -> None:
    text = scan.text
    word = text[max(start - 100, 0) : start].rpartition(" ")[2].rpartition("\n")[2]
    if "://" in word:
        return
    if "/" in word and (oracle := _ORACLE.before(text, start, len(word) + 12)):
        scan.test(*oracle.span(1), _PASSWORD, "address")
    elif (address := _ADDRESS.before(text, start, len(word))) and (
        host := _ADDRESS_HOST.match(text, end, end + _MAX_NAME)
    ):
        if host["sure"]:
            scan.test(*address.span(1), _PASSWORD, "address")
        elif host["port"] or not address[1].islower():  # else it may be `to:ana42@mail.example`
            scan.test(*address.span(1), _PASSWORD.doubted(_MADE_UP), "address")


# Commands.

_SHELL_WORD = _Pattern(r"""(?:[ \t]|\\\r?\n){1,80} (?![|;&]) ((?:"[^"\n]*"|'[^'\n]*'|\S){1,999})""")
_LISTED_WORD = _Pattern(
    r"""["']? \s{0,40},\s{0,80} (?: "([^"\n]*)(?=") | '([^'\n]*)(?=') | \d+() )"""
)


def _read_command(flags: _Pattern, name: _Name, scan: _Scan, start: int, end: int) -> None:
    """The secrets behind a program's short flags, on a shell line or in a list of arguments."""
    text = scan.text
    if not scan.is_new(flags, end) or _INSIDE_WORD.match(text, start):
        return
    words = _LISTED_WORD if scan.in_string else _SHELL_WORD
    position, flag = _NAME_PART.end(text, end, 8), None
    if scan.in_string and position != scan.string_end - 1:
        return
    while position < end + _MAX_REACH and (word := words.match(scan.blanked, position)):
        first, last = word.span(word.lastindex or 0)
        position = scan.read_to[flags] = word.end()
        if text.startswith("-", first) and (flag := flags.match(text, first, last)):
            first = flag.end() + text.startswith("=", flag.end())
        if flag and first < last:
            _read_argument(scan, first, last, name, is_pair=flag.lastgroup == "pair")
            flag = None
        elif word.lastindex == 3:  # a number
            flag = None


_PORTS = _Pattern(r"[\d.]+ (?::\d+)+ (?:/\w+)?")


def _read_argument(scan: _Scan, start: int, end: int, name: _Name, is_pair: bool) -> None:
    text = scan.text
    if not scan.in_string:
        if text[start] in "\"'" and (closing := text.rfind(text[start], start + 1, end)) > 0:
            start, end = start + 1, closing
        else:
            end = start + len(_trimmed(text[start:end]))
    if is_pair:
        colon = max(text.find(":", start, end), 0) or text.find("%", start, end)
        if (colon := colon if colon >= 0 else text.find(",", start, end)) < 0:
            return
        _read_user(scan, start, colon)
        start = colon + 1
    if not _PORTS.fullmatch(text, start, end):
        scan.test(start, end, name, "command")


_PIPED = _Pattern(
    r"""(?:-n\ |["']%s(?:\\n)?["']\ )? (?P<value> "[^"\n]{1,256}" | '[^'\n]{1,256}' | \S{1,256} )
    \ ?\|\ ? [^|\n]{0,200}? (?:-stdin|--with-token|sudo\ -\w?S|(?P<pair>chpasswd)|kinit)"""
)


def _read_piped(scan: _Scan, start: int, end: int) -> None:
    if not scan.in_string and (piped := _PIPED.match(scan.text, end)):
        _read_argument(scan, *piped.span("value"), _PASSWORD, is_pair=bool(piped["pair"]))


def _read_carrier(
    lead: _Pattern, name: _Name, rule: str, scan: _Scan, start: int, end: int
) -> None:
    is_inside = scan.in_string and end <= scan.string_end and scan.text[end - 1] != '"'
    if not is_inside and (match := lead.match(scan.text, end)):
        _read_value(scan, match.end(), _Site(name, match.end(), "", " ", rule))


def _read_cue(scan: _Scan, start: int, end: int) -> None:
    is_inside = scan.in_string and end <= scan.string_end
    if not is_inside and not _INSIDE_WORD.match(scan.text, start):
        _read_nearby(scan, end - 1, _ANY_WORD if scan.text[end - 1] != "(" else None)


# Encoded text outside strings.

_ENTITY = _Pattern(r"&(?:quot|apos|\#\d{2,3}|\#x[0-9a-fA-F]{2});")
_PERCENT = _Pattern(r"(?i) %[c-f][0-9a-f](?:%[89ab][0-9a-f]){1,3} | %[0-9a-f]{2} | \+")
_PERCENT_RUN = _Pattern(r"[\w%+.~*!()/:@$,-]*")


def _read_escaped(scan: _Scan, start: int, end: int) -> None:
    """The rest of a line that is escaped although no string is open, as after a cut."""
    text = scan.text
    if scan.in_string or not scan.is_new("escaped", end):
        return
    start = max(start - 12, text.rfind("\n", max(start - 12, 0), start) + 1)
    stop = scan.read_to["escaped"] = _LINE_END.first(text, end)
    if text.startswith("&", end):
        scan.read_view(_decoded(text[start:stop], _ENTITY, _character_of), start)
    else:
        scan.read_view(_decoded(text[start:stop], _ESCAPE, _unescaped), start, '"')


def _character_of(entity: str) -> str:
    code = entity[2:-1]
    if entity[1] != "#":
        return '"' if entity == "&quot;" else "'"
    return chr(int(code[1:], 16) if code[0] == "x" else int(code))


def _read_percent(scan: _Scan, start: int, end: int) -> None:
    text = scan.text
    if not scan.in_string and scan.is_new("percent", start) and _PERCENT.match(text, start):
        start -= _PERCENT_RUN.end(text[max(start - _MAX_NAME, 0) : start][::-1], 0)
        stop = scan.read_to["percent"] = _PERCENT_RUN.end(text, end)
        scan.read_view(_decoded(text[start:stop], _PERCENT, _unquoted), start)


def _unquoted(code: str) -> str:
    return " " if code == "+" else bytes.fromhex(code.replace("%", "")).decode(errors="replace")


_CODE_BEHIND = "|".join(
    f"(?<={w[-3:].replace('a', '.')}{gap}code)" for w in _SECRET_CODES for gap in ("", ".")
)
_PIN_AHEAD = r"""(?:.?(?:code|v.lue))? [ "':=>]{1,6} (?:is\ )? \d{4}"""
# The triggers that no table gives: the words, the reader, what must follow, and if any case counts.
_OTHER_TRIGGERS: list[tuple[Any, ...]] = [
    ("code", _read_name, _CODE_BEHIND, True),
    ("--", _read_name, r"[\w\x01-]{0,30} (?:key|token|pass|pw|auth|cookie|credentials?) [ ]"),
    ("pin|otp", _read_name, _PIN_AHEAD, True),
    (
        '" ==|\' ==|" !=|\' !=|".equals(|cmp("|cmp(\'|equals("|equals(\'',
        _read_value_before,
        "",
        True,
    ),
    (
        " is the | as the | is my | is your ",
        _read_value_before,
        r"[\w\x01 ]{0,20}(?:pass|key|token|secret)",
    ),
    ("login ", _read_cue, r"""(?!fail|succe|attempt|from) [^\n\d"'=]{0,100} [\d"']""", True),
    ("://", _read_url, _USERINFO_AHEAD),
    (
        "rtmp|hook|infura|alchemy|quiknode|hc-ping|/push/|org/t/|com/t/|cloudsmith.io|/invit|/magic|/verify-|/reset/",
        _read_secret_path,
        "",
        True,
    ),
    (":", _read_addresses, r"""(?<=[\w\x01]:) (?<!\d\d:(?=\d\d\W)) (?!//) [^\s"'@]{1,100}@"""),
    ("sqlplus |expdp |impdp ", _read_addresses),
    ("PRIVATE KEY", _read_key_marker, r"(?:\ block)?\ ?--"),
    ("Private-Lines:|BEGIN OpenVPN Static key V1", _read_key_marker),
    ("IBADANBg|IBAAKC|IBAAKB|b3BlbnNzaC1rZXktdjE", _read_key_head),
    ("\"kty\"|'kty'", _read_jwk),
    ("echo |printf ", _read_piped),
    ("%", _read_percent, r"[\da-f\x01]{2}"),
    (":\\/", _read_escaped),
]


# 9. Personal data. None of this runs unless `pii` or `ips` is on.

# For each kind: how the names of its fields end, and what their values look like.
_PROPER_NOUN = r"[^\W\d_a-z] [^\W\d_]* (?:[.'’-][^\W\d_]*){0,3}"
_PERSONAL_FIELDS = {
    "pii:phone": (
        """phone telephone tel mobile cell cellphone fax msisdn whatsapp telefon telefono telefone
        celular téléphone teléfono""",
        r"[+(]{0,2} \d (?:[ ()./-]{0,3}\d){5,16} (?:\ ?(?:x|ext\.?)\ ?\d{1,6})?",
    ),
    "pii:card": ("card creditcard debitcard cc ccnum pan", r"\d (?:[ -]?\d){11,18}"),
    "pii:card-code": ("cvv cvc cardcode securitycode cardsecuritycode", r"\d{3,4}"),
    "pii:bank-account": (
        "iban bban bankaccount accountnumber accountno acctno acctnum sortcode routingnumber",
        r"(?i) [a-z]{0,4} \d (?:[a-z\d]|[ -](?=[a-z]{0,3}\d)){5,40}",
    ),
    "pii:national-id": (
        """ssn socialsecurity sin nino nationalinsurance nationalid taxid tin itin aadhaar aadhar
        pan cpf dni nie nif bsn pesel personnummer codicefiscale nir curp passport steuerid nhs
        driverslicense driverlicense driverslicence drivinglicence idcard""",
        r"(?=(?:\D{0,8}\d){4}) [A-Z\d] (?:[./-]?[A-Z\d]|\ \d|\ [A-Z]\b){5,21}",
    ),
    "pii:birth-date": (
        "dob birthdate birthday dateofbirth born geburtsdatum",
        r"""\d{1,4}[./-]\w{1,3}[./-]\d{1,4} (?:T[\d:.+Z-]+)? | (?:19|20)\d{6}
          | (?:\d\d?\w{0,2}\.?\ [^\W\d]{3,9}|[^\W\d]{3,9}\.?\ \d\d?\w{0,2}) ,?\ \d{4}""",
    ),
    "pii:name": (
        """firstname lastname fullname givenname familyname middlename maidenname surname forename
        realname legalname customername patientname contactname employeename holdername cardholder
        accountholder recipientname billingname shippingname nameoncard vorname nachname""",
        r"(?!.*\w\.[a-z]) [^\W\d_]+ (?:[ ,.'’-]{1,2}[^\W\d_]+){0,7} \.?",
    ),
    "pii:name?": ("", rf"{_PROPER_NOUN} (?:\ (?:[a-z]{{2,3}}\ ){{0,2}}{_PROPER_NOUN}){{1,4}}"),
    "pii:address": (
        "address addr street addressline strasse",
        r"""(?=.*[^\W\d]{3}) (?=.*\d|[A-Z]\w+\ [A-Z]) (?=.*\w[.,]?\ \w) (?!0x|\S*[:@/]|\d+\.\d)
            [\w\s,.'’/\#°ºª()-]{5,200}""",
    ),
}
_PERSONAL_VALUES = {kind: _Pattern(value) for kind, (_, value) in _PERSONAL_FIELDS.items()}
_PERSONAL_FIELDS_BY_NAME = [(kind, _words(names)) for kind, (names, _) in _PERSONAL_FIELDS.items()]
_NO_FREE_VALUE = frozenset({"pin", *_PERSONAL_VALUES})
_NO_PERSON = _Pattern(rf"(?i:{_any_of(_HARMLESS_VALUES | _MASK_WORDS)}) | [0\W]+ | .*\b[Nn]ame")
# A field that is just `name` may be a product's, so it needs a personal field beside it.
_MAYBE_A_PERSON = _Name(_LITERAL, "pii:name?")
_ABOUT_A_PERSON = _Pattern(r"(?i) e-?mail | phone | birth | \b(?:dob|ssn|customer|patient)\b")


@lru_cache(maxsize=4096)
def _personal(spelled: str) -> _Name | None:
    words = _name_words(spelled)
    if words == ["name"] or words[-2:] in (["display", "name"], ["user", "name"]):
        return _MAYBE_A_PERSON
    forms = [words, words[:-1]] if words[-1:] in (["number"], ["no"], ["num"], ["nr"]) else [words]
    endings = {"".join(form[-count:]) for form in forms for count in (1, 2, 3)}
    endings |= {ending.removesuffix("number").removesuffix("s") for ending in endings}
    kinds = [kind for kind, names in _PERSONAL_FIELDS_BY_NAME if not names.isdisjoint(endings)]
    return _Name(_LITERAL, kinds[-1]) if kinds else None


_SPACED_LABEL = _Pattern(r"(?<![\w-]) [A-Za-z']+ (?:\ of|\ on)? \ \Z")


def _personal_label_start(text: str, start: int, end: int) -> int:
    """A label may be several words, as `Date of birth` is."""
    before = _SPACED_LABEL.before(text, start)
    is_longer = before and _personal(text[before.start() : end]) not in (
        None,
        _personal(text[start:end]),
    )
    return before.start() if before and is_longer else start


_PERSONAL_RUN = _Pattern(
    r"""(?: (?!\ [\w.-]+[=:]) (?: [\w+(.'’/\#°º-] | \)(?=[\ \d-]*\d) | ,?\ (?=[\w(\#]) | :(?=\d) )
        ){1,120}"""
)
_WORD_END = _Pattern(r"\w(?![\w'’-]|\.[^\W\d])")


def _read_personal_value(scan: _Scan, start: int, site: _Site) -> None:
    """A bare value with spaces in it ends with the last word that still fits its kind."""
    name, text = site.name, scan.text
    if name.word.startswith(("pii:name", "pii:address")) and site.rule in ("prose", "table"):
        return
    stop = _PERSONAL_RUN.end(text, start)
    if number := _shaped_number(text, start):  # its checksum tells where it ends
        stop = number[0]
    elif text[start : start + 1].islower() and _is_in_program(text, start, text[start:stop], site):
        return
    if name.word == "pii:name":  # a second word belongs to it only with a capital
        stop = min(stop, _NAME_RUN.end(text, start))
    for word in reversed(list(_WORD_END.finditer(text, start, stop))):
        if not text.startswith("(", word.end()) and scan.test(start, word.end(), name, site.rule):
            return


_NAME_RUN = _Pattern(rf"\S+ (?:\ (?:[a-z]{{2,3}}\ ){{0,2}}{_PROPER_NOUN}){{0,5}}")
_MAILBOX = _Pattern(r"(?<![\w%+-]) \w (?:[\w.%+-]|'(?=\w)){0,63} \Z")
_MAIL_HOST = _Pattern(
    r"""(?!\dx\.|[\d.]+[-+]) (?:[\w-]{1,63}\.){1,8}
        (?!(?:png|jpe?g|gif|svg|webp|js|css|json|service|socket|timer|slice|tgz|gz|py|txt)\b)
        [^\W\d_]{2,24} (?![\w-]|\.\w|:[\w~]+/)"""
)
_NO_MAILBOX = _Pattern(r"(?: ://(?:[^\s/@]*:)? | \b(?:ssh|scp|sftp)\ (?:-\S+\ )* ) \Z")


def _read_email(scan: _Scan, start: int, end: int) -> None:
    text = scan.text
    if scan.in_string or not (host := _MAIL_HOST.match(text, end)):
        return
    if (box := _MAILBOX.before(text, start, 64)) and box[0] != "git":
        first = box.start() + (text[box.start() - 1 : box.start() + 1] in ("\\n", "\\t"))
        if not _NO_MAILBOX.before(text, first, 64) and not text.endswith(
            ("@openssh.com", "@libssh.org"), 0, host.end()
        ):
            scan.findings.append(Finding(first, host.end(), "pii:email"))


_HOME_USER = _Pattern(
    r"""[/\\]*
        (?! (?i:public|default|shared|all\ users|runner|ubuntu|node|app|user|linuxbrew)\b[^.-] )
        ( [^\W\d][\w.'-]* (?:\ [\w.'-]+){1,2} (?=\\|/[A-Z.]) | [^\W\d][\w.-]*(?<!\.) )"""
)
_PATH_START = _Pattern(r"(?<![\w.}-]) | (?<=/mnt/.) | (?<=/var) | (?<=/usr) | (?<=/export)")


def _read_home(scan: _Scan, start: int, end: int) -> None:
    text = scan.text
    is_root = _PATH_START.match(text, start) and not text.endswith(("GET ", "POST "), 0, start)
    if is_root and not scan.in_string and (user := _HOME_USER.match(text, end)):
        scan.findings.append(Finding(*user.span(1), "pii:home-path"))


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number)]
    return (sum(digits[::2]) + sum(sum(divmod(2 * d, 10)) for d in digits[1::2])) % 10 == 0


def _passes_mod_97(iban: str) -> bool:
    return int("".join(str(int(sign, 36)) for sign in iban[4:] + iban[:4])) % 97 == 1


def _passes_verhoeff(number: str) -> bool:
    """The check is a product in the group of a pentagon's symmetries."""
    check = 0
    for place, digit in enumerate(map(int, reversed(number))):
        for _ in range(place % 8):
            digit = int("1576283094"[digit])
        turn = (check + digit if check < 5 else check - digit) % 5
        check = turn + 5 * ((check < 5) != (digit < 5))
    return check == 0


def _is_cpf(number: str) -> bool:
    sums = (sum(int(d) * (n + 1 - i) for i, d in enumerate(number[:n])) for n in (9, 10))
    return number[9:] == "".join(str(total * 10 % 11 % 10) for total in sums)


def _is_dni(number: str) -> bool:
    digits = number[:-1].translate(str.maketrans("XYZ", "012"))
    return number[-1] == "TRWAGMYFPDXBNJZSQVHLCKE"[int(digits) % 23]


def _is_nir(number: str) -> bool:
    return 97 - int(number[:13].replace("2A", "19").replace("2B", "18")) % 97 == int(number[13:])


def _is_chinese_id(number: str) -> bool:
    return sum(int(sign.replace("X", "10")) << i for i, sign in enumerate(number[::-1])) % 11 == 1


def _has_length(least: int, most: int) -> Callable[[str], bool]:
    return lambda number: least <= len(number.partition("x")[0].rstrip("e")) <= most


def _is_pesel(number: str) -> bool:
    return sum(int(d) * int(weight) for d, weight in zip(number, "13791379131")) % 10 == 0


def _is_bsn(number: str) -> bool:
    return sum(int(d) * (9 - i) for i, d in enumerate(number[:8])) % 11 == int(number[8])


class _Number(namedtuple("_Number", "kind shape check is_plain", defaults=[bool, False])):
    """A number that needs no field to be known for personal."""

    kind: str
    shape: str
    check: Callable[[str], bool]  # is given its letters and digits
    is_plain: bool  # any id may look like it, so it counts only where a sentence speaks of it


_EXTENSION = r"(?:\ ?(?:x|ext\.?\ ?)\d{1,6})?"
_BIRTH = r"(?:0[1-9]|1[0-2]) (?:[0-2]\d|3[01])"  # a month and a day
_PERSONAL_NUMBERS = {
    "iban": _Number(
        "bank-account",
        r"[A-Z]{2}\d\d (?: [A-Z\d]{11,30} | (?:\ [A-Z\d]{4}){2,7} (?:\ [A-Z\d]{1,3})? )",
        _passes_mod_97,
    ),
    "card": _Number(
        "card",
        r"""(?=[3-6]|2[2-7]|2131|1800) (?: \d{13,19}
              | \d{4} (?P<gap>[ -]) \d{4,6} (?:(?P=gap)\d{4,5}){1,2} (?:(?P=gap)\d{1,3})? )""",
        _passes_luhn,
    ),
    "short card": _Number("card", r"(?:50|5[6-9]|6\d|06)\d{10}", _passes_luhn),
    "ssn": _Number("national-id", r"(?!000|666)\d{3} (?:-\d\d-|\ \d\d\ ) \d{4}"),
    "cpf": _Number("national-id", r"\d{3}\.\d{3}\.\d{3}-\d\d | \d{11}", _is_cpf),
    "aadhaar": _Number("national-id", r"[2-9]\d{3} [ -] \d{4} [ -] \d{4}", _passes_verhoeff),
    "solid aadhaar": _Number("national-id", r"[2-9]\d{11}", _passes_verhoeff, True),
    "pan": _Number("national-id", r"[A-Z]{3}[ABCFGHJLPT][A-Z] \d{4} [A-Z]"),
    "nino": _Number("national-id", r"[A-CEGHJ-TW-Z]{2} (?:\ ?\d\d){3} \ ?[A-DT]"),
    "dni": _Number("national-id", r"[XYZ\d]\d{7} -?[A-Z]", _is_dni),
    "nir": _Number(
        "national-id",
        r"[12]\ ?\d\d\ ?\d\d\ ? (?:\d\d|2[AB]) \ ?\d{3}\ ?\d{3}\ ?\d\d",
        _is_nir,
    ),
    "codice fiscale": _Number("national-id", r"[A-Z]{6}\d\d[A-EHLMPR-T]\d\d[A-Z]\d{3}[A-Z]"),
    "curp": _Number("national-id", rf"[A-Z]{{4}}\d\d {_BIRTH} [HM][A-Z]{{5}}[A-Z\d]\d"),
    "chinese id": _Number(
        "national-id", rf"\d{{6}}(?:19|20)\d\d {_BIRTH} \d{{3}}[\dX]", _is_chinese_id
    ),
    "personnummer": _Number("national-id", rf"\d\d {_BIRTH} -\d{{4}}", _passes_luhn),
    "pesel": _Number("national-id", r"\d\d [0-3]\d (?:[0-2]\d|3[01]) \d{5}", _is_pesel),
    "bsn": _Number("national-id", r"\d{9}", _is_bsn, True),
    "sin": _Number("national-id", r"\d{3}\ \d{3}\ \d{3} | \d{3}-\d{3}-\d{3}", _passes_luhn),
    "international phone": _Number(
        "phone",
        rf"""(?: \(?\+\ ?[1-9] (?!\d*\.\d{{5}}) | \(?00[1-9](?=\d{{0,2}}[ )-]) )
             (?:[ ().-]{{0,3}}\d){{7,15}} {_EXTENSION}""",
        _has_length(8, 16),
    ),
    "american phone": _Number(
        "phone",
        rf"""(?:1[ .-])? (?: \(\d{{3}}\)\ ?\d{{3}}[ .-] | [1-9]\d\d (?P<dot>[ .-]) \d{{3}} (?P=dot)
                           | [2-9]\d{{5}}(?=\d{{4}}x\d) ) \d{{4}} {_EXTENSION}""",
    ),
    "phone with a trunk prefix": _Number(
        "phone",
        r"""(?! \d\d?[./-]\d\d?[./-]\d{2,4}(?![\d.-]) | \d{8,9}\b | \d\d-\d\d\ \d\d?\b(?!\ \d) )
            (?: \(0?[1-9]\d{1,4}\)[ -]? | 0[1-9]\d{0,4}[ ./-]? ) \d{2,9} (?:[ .-]\d{2,8}){0,3}""",
        _has_length(8, 12),
    ),
    "grouped phone": _Number(
        "phone",
        r"""(?<!\d\ ) (?: [1-9]\d\ \d{4,5}-\d{4} | [1-9]\d\ \d{3}\ \d\d\ \d\d | [6-9]\d{4}\ \d{5}
              | [4-9]\d\d (?:\ \d{3}\ \d{3}|\ \d\d\ \d\d\ \d\d) ) (?!\ (?:\d|bytes|rows))""",
    ),
    "solid phone": _Number(
        "phone", r"(?!214748|429496|858993) (?:[2-9]\d{9}|0\d{8}) (?<!000)", bool, True
    ),
}
_NUMBER_END = r"(?![\w%]|[-.:/,]\d|-[A-Za-z\d]{2}|\.[a-z]+\.)"
_NUMBER_SHAPES = [
    (number, _Pattern(f"(?a)(?:{number.shape}){_NUMBER_END}"))
    for number in _PERSONAL_NUMBERS.values()
]
_ANY_NUMBER = _Pattern(
    f"(?a)(?:{'|'.join(number.shape for number in _PERSONAL_NUMBERS.values())}){_NUMBER_END}"
)
# What stands before a number's first digit and belongs to it. It is no part of a longer word.
_NUMBER_HEAD = _Pattern(
    r"""(?: (?<![\w+./\#$-]) (?<!\d[:,]) | (?<=\\[nt]) | (?<=[a-z]{2}[./]) | (?<=[^\x00-\u2e7f]) )
        (?: \(?\+\ ? | \( | [A-Z]{1,6} | [A-Z]{2}[ ] )? \d\Z"""
)
_SPOKEN_OF = _Pattern(r"(?i) \b(?:at|on|to|from|via|is|under|with|use|number|or) :?\ \Z")
_NUMBER_RUN = _Pattern(r"(?a) \d (?:[ ()./-]{0,3}\d){5,18} (?![\w:]|[.-]\w)")
# A word shortly before a number that says what it is, or that it is no one's.
_NUMBER_CUE = _Pattern(
    r"""(?i) (?: (?P<phone> phone | mobil | whatsapp | contact | 电话 | 手机
                   | \b (?: tel | cell | fax | sms | (?:my|his|her|their|your)\ number
                          | (?:call|dial|text|ring)(?:l?ed|ing|\ ?back)?\b
                          | reach(?:ed|able)?\ .*\b(?:at|on)\b ) )
               | (?P<id> \b (?: ssn | cpf | aadhaa?r | bsn | pesel | passport | social\ security
                              | (?:tax|national)\ id | id\ number | national\ insurance ) ) )
             [^\d=\n,;]{0,24} \Z"""
)
_SERIAL = _Pattern(
    r"""(?i) (?<!tax.)(?<!nal.)
        (?: (?:\b|_|(?-i:(?<=[a-z])(?=I)))id | order | invoice | size | bytes | seq | time(?:stamp)?
          | offset | count | total | ref | tracking | isbn | imei | sku )
        (?:[ _]?(?:no|number))? ["']? [ :=\#]{1,3} ["']? \Z"""
)


def _read_number(scan: _Scan, start: int, end: int) -> None:
    """A number that is personal by its shape and checksum, or by a word before it."""
    text = scan.text
    if scan.in_string or not (head := _NUMBER_HEAD.before(text, end, 8)):
        return
    lead = head[0][:-1]
    firsts = [head.start(), *([head.start() + 1] if lead[:1] == "(" else [start] * (" " in lead))]
    for first in firsts:
        if found := _ANY_NUMBER.match(text, first, first + 48) and _shaped_number(text, first):
            if not _SERIAL.before(text, first):
                _note_number(scan, first, *found)
            return
    run = _NUMBER_RUN.match(text, start)
    cue = run and not _FIGURE_OR_DATE.match(run[0]) and _NUMBER_CUE.before(text, firsts[-1], 40)
    if run and cue and (cue["id"] or not _SERIAL.before(text, firsts[-1])):
        kind = "pii:national-id" if cue["id"] else "pii:phone"
        _note_number(
            scan, start if lead[:2].isalpha() and " " in lead else head.start(), run.end(), kind
        )


def _shaped_number(text: str, start: int) -> tuple[int, str] | None:
    """The end and the rule of the personal number that starts here."""
    for number, shape in _NUMBER_SHAPES:
        stop = start + 48
        while stop > start + 8 and (found := shape.match(text, start, stop)):
            is_valid = number.check("".join(filter(str.isalnum, found[0])))
            if is_valid and (not number.is_plain or _SPOKEN_OF.before(text, start, 9)):
                return found.end(), f"pii:{number.kind}"
            # Another number may follow it. A short one is not looked for in a row of numbers.
            stop = text.rfind(" ", start + 12, found.end())
    return None


_FIGURE_OR_DATE = _Pattern(
    r"""\d{4}[/-]\d\d[/-]\d\d\b | \d\d?[./-]\d\d?[./-]\d{4}\b | \d+\.\d+$ | \d{1,3}(?:\.\d{1,3}){3}$
      | \d{1,6}$ | 1[5-9]\d{8}(?:\d{3})?$"""
)
_IPV4 = _Pattern(
    r"""(?a) (?<![A-Za-z\d]-(?=\d\.\d\.)) (?!127\.|0\.|255\.)
        (?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3} (?:25[0-5]|2[0-4]\d|1?\d?\d) (?!\w|\.\d|-[A-Za-z])"""
)
_VERSION_WORDS = ("version", " ver", " v", "build", "release", "firmware", " oid")
_SMALL_PARTS = _Pattern(r"(?!10\.) (?:1?\d\.){3}")  # as a version has them
_VERSION_BEFORE = _Pattern(r"(?: [A-Z][a-z]{2,}[ ] | \w[/@] ) \Z")
_PRODUCT_BEFORE = _Pattern(r"[A-Z][A-Za-z]{2,}/\Z")
_IPV6 = _Pattern(
    r"""(?ai) (?<![\w:.]) (?: (?:[\da-f]{1,4}:){7} [\da-f]{1,4} (?<!:\w\w:\w\w:\w\w)
        | (?=[\da-f]{0,3}\d|fe|fd) [\da-f]{3,4} (?::[\da-f]{1,4}){0,6} ::
          (?:[\da-f]{1,4} (?::[\da-f]{1,4}){0,6})? ) (?![\w:]\w|\w)"""
)


def _read_ipv4(scan: _Scan, start: int, end: int) -> None:
    """Four numbers are an address, unless what stands before them makes them a version."""
    text = scan.text
    before = text[max(start - 16, 0) : start]
    start -= len(before) - len(before := before.rstrip("0123456789"))
    if scan.in_string or not (found := _IPV4.match(text, start)):
        return
    if before.lower().rstrip(" :=\"'").endswith(_VERSION_WORDS) or before.endswith(("==", ">=")):
        return
    version = _VERSION_BEFORE if _SMALL_PARTS.match(found[0]) else _PRODUCT_BEFORE
    if not version.search(before):
        scan.findings.append(Finding(start, found.end(), "pii:ip"))


_HEX_DIGITS = _Pattern(r"[0-9a-fA-F]*")


def _read_ipv6(scan: _Scan, start: int, end: int) -> None:
    start -= _HEX_DIGITS.end(scan.text[max(start - 4, 0) : start][::-1], 0)
    if not scan.in_string and (found := _IPV6.match(scan.text, start)):
        scan.findings.append(Finding(*found.span(), "pii:ip"))


# The first dot of four numbers that are no part of a word.
_IPV4_AHEAD = r"""(?= \d{1,3}\.\d{1,3}\.\d{1,3} (?!\d|\.\d) ) (?<!~\d\.)
    (?: (?<=\d\.)(?<![\w.]..) | (?<=\d\d\.)(?<![\w.]...) | (?<=\d{3}\.)(?<![\w.]....) )"""
_IPV6_AHEAD = r"""(?!\d\d(?::\d\d)?[ .,\]])
    (?: (?:[\da-f\x01]{1,4}:){6} | (?:[\da-f\x01]{1,4}:){0,6}: )"""
_IP_TRIGGERS = [
    _Trigger(".", _read_ipv4, _IPV4_AHEAD),
    _Trigger(":", _read_ipv6, _IPV6_AHEAD),
]
# The first digit of six or more, or of a code in capitals; but of no date or time.
_NUMBER_AHEAD = r"""(?<![\d_].) (?<![:,].(?<=\d..))
    (?: (?=[\d ()./-]{6})
        (?! \d{3}[/-]\d\d[/-]\d\d\b | \d{0,2}\.\d{1,3}\.\d{1,3}\.\d{1,3}\b(?!\.)
          | \.(?!\d{3}\.\d{3}\.) | \d{6,7}(?![\w\x01]|[ ./-]\d|-[a-z\x01]\b)
          | 0\d{6}[-_t]\d\d?: | (?<=1)[5-9]\d{8}(?:\d{3})?(?!\d) )
        (?: (?<![a-w\x01-].) (?<![a-z\d\x01]{2}.) (?<!\d[./].) | (?<=\\[nt].) )
        (?: (?:[ ()./-]{0,3}\d){6} (?<!\.\d{5}) (?<!\ \d\ \d) (?!\d?\d?:\d)
          | \d\ ?\d\d\ ?\d\d\ ?[b-dt\x01](?![\w\x01]) )
      | (?<=[a-z\x01].) (?<=[a-z\x01]..)
        (?: (?<![\w\x01-]...) \d (?:(?![a-f\d]*[a-f])[\w\x01]{11}|[\w\x01]{4}\d{7}|\ [\w\x01]{4}[ ]
                                  |\d{4}[a-dt\x01]\b|\ \d\d\ \d\d\ )
          | (?<=[a-z\x01]{5}.) (?: \d{3}[a-z\x01](?![\w\x01]) | \d[a-z\x01]\d\d[a-z\x01]\d{3} )
          | \d{5}[hm] )
      | \d{4}2[b\x01]\d{8} )"""


def _personal_triggers() -> Iterator[_Trigger]:
    names = {name for _, names in _PERSONAL_FIELDS_BY_NAME for name in names}
    parts = _words("name birth card holder account acct security code number licen insurance")
    for word in parts | {name for name in names if not any(part in name for part in parts)}:
        is_short = len(word) < 4  # it counts only as a word by itself
        yield _Trigger(
            word, _read_name, r"(?![a-z]|\d\w)" * is_short + rf"(?!=\s){_SIGN_AHEAD}", True
        )
    for word in ("tax_id", "national_id", "steuer_id"):
        yield _Trigger(word, _read_name, any_case=True)
    yield _Trigger("@", _read_email, r"[\w\x01-]+\.")
    yield from (_Trigger(home, _read_home) for home in ("/home/", "/Users/"))
    yield _Trigger(
        ":\\users\\", lambda scan, start, end: _read_home(scan, start + 1, end), "", True
    )
    yield _Trigger(
        ":\\\\users\\", lambda scan, start, end: _read_home(scan, start + 1, end), "", True
    )
    yield from (_Trigger(digit, _read_number, _NUMBER_AHEAD) for digit in "0123456789")


# 10. Structured values.


class _Key(namedtuple("_Key", "shown name role")):
    """A mapping's key: scrubbed, what it asks of its value, and how its siblings may explain it."""

    shown: str
    name: _Name | None
    role: str


def _read_key(redactor: Redactor, key: str) -> _Key:
    shown = redactor.scrub_text(key)
    name = redactor._classify(shown[-_MAX_NAME:]) or redactor._classify(key[-_MAX_NAME:])
    if key.lower().endswith(("value", "values", "default")):
        return _Key(shown, name, "row")
    role = "manifest" if key in ("data", "stringData") else "jwk" if key in _JWK_FIELDS else ""
    return _Key(shown, name, "person" if name is _MAYBE_A_PERSON else role)


_EXCEPTION_FIELDS = ("args", "__cause__", "__context__")


class _Walk:
    """Copies one value. `name` is what the keys above ask of it.

    Mappings, lists, tuples and sets always become new ones of the built-in types. Any other object
    stays the very same one unless it holds a secret, which `changes` tells.
    """

    def __init__(self, redactor: Redactor) -> None:
        self.redactor, self.changes = redactor, 0
        self.seen: dict[object, tuple[Any, Any, bool]] = {}  # each container, its copy, if changed

    def copy(self, value: Any, name: _Name | None, depth: int) -> Any:
        if isinstance(value, (str, bytes, bytearray)):
            return self._text(value, name)
        if value is None or isinstance(value, (int, float)):
            return self._mask() if self._prints_secret(value, name) else value
        if depth >= _MAX_DEPTH:
            return self._mask()
        key, before = (id(value), name), self.changes
        if key in self.seen:
            self.changes += self.seen[key][2]
            return self.seen[key][1]
        self.seen[key] = value, self.redactor._mask, True  # what a cycle finds
        if isinstance(value, (dict, Mapping)):
            copy = self._mapping(value, name, depth + 1)
        elif isinstance(value, (list, tuple, set, frozenset)):
            copy = self._sequence(value, name, depth + 1)
        else:
            copy = self._object(value, name, depth + 1)
        self.seen[key] = value, copy, self.changes > before
        return copy

    def _mask(self) -> str:
        self.changes += 1
        return self.redactor._mask

    def _text(self, value: Any, name: _Name | None) -> Any:
        text = value if isinstance(value, str) else value.decode(errors="surrogateescape")
        new = (
            _masked(text, self.redactor._find(text, name=name))
            if name
            else self.redactor.scrub_text(text)
        )
        if new == text:
            return value.copy() if isinstance(value, bytearray) else value
        self.changes += 1
        return _like(value, new)

    def _prints_secret(self, value: Any, name: _Name | None) -> bool:
        redactor = self.redactor
        if name:
            text = _printed(str, value)
            return not text or text in redactor._values or bool(_secrets_in(text, name, "field"))
        if (redactor._values or redactor._pii) and isinstance(value, int):
            text = _printed(str, value)
            return text in redactor._values or (redactor._pii and redactor.scrub_text(text) != text)
        return False

    def _mapping(self, value: Any, name: _Name | None, depth: int) -> dict[Any, Any]:
        redactor = self.redactor
        copy: dict[Any, Any] = {}
        read_key, scrub = redactor._key, redactor.scrub_text
        row: _Name | bool | None = False  # not looked for yet
        plain = () if redactor._values or redactor._pii else (int, float, bool, type(None))
        for key, item in value.items():
            text = key if type(key) is str else _as_text(key)
            if text is None:
                shown, below = self._key(key, depth), name
            else:
                is_short = len(text) < _MAX_TESTED  # the cache keeps its keys
                shown, below, role = read_key(text) if is_short else _read_key(redactor, text)
                self.changes += shown != text
                shown = key if shown == text else _like(key, shown)
                below = _inherited(name, text, redactor) if name else below
                if role == "row":
                    row = self._row_name(value) if row is False else row
                    below = min(below or row, row) if isinstance(row, _Name) else below
                elif role:
                    below = _by_siblings(value, role, below)
            while shown in copy:  # keys that differed only in their secrets
                shown = f"{shown} #{len(copy)}"
            if type(item) is str and not below:  # most values, so it is worth sparing two calls
                new = copy[shown] = scrub(item)
                self.changes += new != item
            elif type(item) in plain and not below:
                copy[shown] = item
            else:
                copy[shown] = self.copy(item, below, depth)
        return copy

    def _key(self, key: Any, depth: int) -> Any:
        """A key or an item of a set, which must stay hashable."""
        copy = self.copy(key, None, depth)
        try:
            return next(iter({copy}))
        except TypeError:
            return repr(copy)

    def _row_name(self, row: Any) -> _Name | None:
        """The name in `{"name": "DB_PASSWORD", "value": …}`."""
        texts = (map(_as_text, pair) for pair in row.items())
        names = (v for k, v in texts if k and v and _ROW_LEAD.before(k, len(k)))
        return min(
            filter(None, (self.redactor._classify(v[-_MAX_NAME:]) for v in names)), default=None
        )

    def _sequence(self, value: Any, name: _Name | None, depth: int) -> Any:
        if isinstance(value, (set, frozenset)):
            items = (
                self.copy(item, name, depth) if name else self._key(item, depth) for item in value
            )
            return set(items) if isinstance(value, set) else frozenset(items)
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return tuple(self._mapping(dict(zip(value._fields, value)), name, depth).values())
        copy = [self.copy(item, name, depth) for item in self._read_together(value)]
        return tuple(copy) if isinstance(value, tuple) else copy

    def _has_trigger(self, texts: Iterable[str]) -> bool:
        return bool(self.redactor._triggers.first('["' + '", "'.join(texts) + '", 0]'))

    def _read_together(self, items: Any) -> Any:
        """Neighbours explain each other, as a command's arguments or a name and its value do."""
        texts = [item if type(item) is str else _as_text(item) for item in items]
        if len(texts) < 2 or not any(texts) or not self._has_trigger(filter(None, texts)):
            return items
        import json  # here, to keep the import quick

        numbers: list[Any] = [
            item if type(item) is int and abs(item) < 1 << 64 else [] for item in items
        ]
        listed = json.dumps(
            [n if t is None else t for n, t in zip(numbers, texts)], ensure_ascii=False
        )
        if (scrubbed := self.redactor.scrub_text(listed)) == listed:
            return items
        try:
            triples = zip(items, texts, json.loads(scrubbed))
        except ValueError:  # a known value that is a part of JSON's syntax
            return items
        self.changes += 1
        return [
            _like(item, new) if isinstance(new, str) and new != text else item
            for item, text, new in triples
        ]

    def _object(self, value: Any, name: _Name | None, depth: int) -> Any:
        """The object, a copy of it without its secrets, or at worst its scrubbed text."""
        if isinstance(value, (type, ModuleType, FunctionType)):
            return value
        before = self.changes
        if isinstance(value, (Enum, memoryview, deque, MappingView)):
            copy = self._contents(value, name, depth)
            return copy if self.changes > before else value
        if name and self._prints_secret(value, name):
            return self._mask()
        fields = _fields(value)
        redacted = self._mapping(fields, name, depth + 1)
        copy = _rebuilt(value, redacted) if self.changes > before else value
        # What it prints may come from elsewhere, as with a type that is written in C.
        for text in (_printed(str, copy), _printed(repr, copy)):
            if (scrubbed := self.redactor.scrub_text(text)) != text:
                self.changes += 1
                return scrubbed
        return copy

    def _contents(self, value: Any, name: _Name | None, depth: int) -> Any:
        if isinstance(value, ItemsView):
            return list(self._mapping(dict(value), name, depth).items())
        if isinstance(value, (Enum, memoryview)):
            return self.copy(value.value if isinstance(value, Enum) else bytes(value), name, depth)
        items = self._sequence(list(value), name, depth)
        return deque(items, value.maxlen) if isinstance(value, deque) else items


def _by_siblings(mapping: Any, role: str, name: _Name | None) -> _Name | None:
    if role == "manifest":
        kind = mapping.get("kind")
        return _MANIFEST if isinstance(kind, str) and kind == "Secret" else name
    if role == "jwk":
        return _Name(_RANDOM) if "kty" in mapping else name
    return name if any(_ABOUT_A_PERSON.search(_as_text(key) or "") for key in mapping) else None


def _slots(kind: type) -> dict[str, MemberDescriptorType]:
    return {
        name: slot
        for base in kind.__mro__
        for name, slot in base.__dict__.items()
        if isinstance(slot, MemberDescriptorType) and name not in ("__dict__", "__weakref__")
    }


def _fields(value: Any) -> dict[str, Any]:
    """What an object stores. No property or other code of its class is run."""
    stored = [
        "__dict__",
        *_slots(type(value)),
        *_EXCEPTION_FIELDS * isinstance(value, BaseException),
    ]
    fields: dict[str, Any] = {}
    for name in stored:
        try:
            item = object.__getattribute__(value, name)
        except AttributeError:  # an empty slot
            continue
        fields.update(item if name == "__dict__" else {name: item})
    return fields


def _rebuilt(original: Any, fields: dict[str, Any]) -> Any:
    """One of its class with these fields, made without `__init__`; failing that, the fields."""
    kind: Any = type(original)
    is_error, slots, stored = isinstance(original, BaseException), _slots(kind), _fields(original)
    if hasattr(kind, "__del__"):  # a copy would close what the original still uses
        return fields
    try:
        copy = kind.__new__(kind, *fields["args"] if is_error else ())
        if copy is original:
            return fields
        born = _fields(copy)
        for name, item in fields.items():
            if type(stored.get(name)) is not type(item) and isinstance(stored.get(name), tuple):
                item = tuple.__new__(type(stored[name]), item)
            if name not in slots and name not in _EXCEPTION_FIELDS * is_error:
                copy.__dict__[name] = item
            elif name not in born or not (born[name] is item or born[name] == item):
                object.__setattr__(copy, name, item)
    except Exception:  # such as a field that cannot be set
        return fields
    return copy


def _printed(show: Callable[[Any], str], value: Any) -> str:
    try:
        return show(value)
    except Exception:  # such as an integer too long to print; no one else can print it either
        return ""


def _as_text(value: Any) -> str | None:
    if isinstance(value, (bytes, bytearray)):
        return value.decode(errors="surrogateescape")
    return value if isinstance(value, str) else None


def _like(original: Any, text: str) -> Any:
    if not isinstance(original, (bytes, bytearray)):
        return text
    raw = text.encode(errors="surrogateescape")
    return bytearray(raw) if isinstance(original, bytearray) else raw


_DEFAULT_REDACTOR = Redactor()
scrub_text = _DEFAULT_REDACTOR.scrub_text
find_secrets = _DEFAULT_REDACTOR.find_secrets
redact = _DEFAULT_REDACTOR.redact
