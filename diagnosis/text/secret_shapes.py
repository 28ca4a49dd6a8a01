"""Finds the secrets that no name announces: by their own shape, or by their place in a URL or a command.

Every expression runs in linear time: it starts only at the start of a word, or its repeats are bounded
or possessive.
"""

import base64
import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import pairwise

from diagnosis.text.secret_names import GENERATED, MASK, QUOTE, SMALL_WORD, Span, is_secret_name

BASE64 = r"[A-Za-z0-9+/=]"
# Words of an identifier are longer than the runs of one kind of character in random text.
_RUNS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_LOGIN_NAME = re.compile(r"[A-Za-z][a-z]*(?:[._-][A-Za-z][a-z]*)*\d{0,4}|[\d.:]+")
# Kubernetes writes users as sso:name@domain.
_USER_PREFIXES = ("sso", "oidc", "wcp", "system", "mailto", "ldap")


_compiled = cache(re.compile)


class Shape:
    def __init__(self, hints: str, regex: str, holds: Callable[[re.Match[str]], object] = bool) -> None:
        # Most text holds none of these words, in lower case, and then the expression is not run.
        self.hints = hints.split() or [""]
        # Compiled when it is first run, since most never are.
        self.regex, self.holds = regex, holds

    def __call__(self, text: str) -> Iterator[Span]:
        for match in _compiled(self.regex).finditer(text):
            if not match["secret"].startswith(MASK) and self.holds(match):
                yield match.span("secret")


def _mixed_case(match: re.Match[str]) -> bool:
    """Spares words, paths and hexadecimal ids."""
    value = match["secret"]
    return value[1:] != value[1:].lower() and value != value.upper()


@lru_cache(maxsize=4096)
def _is_encoded(word: str) -> bool:
    """Whether it is text in base64, or random."""
    whole = word[: len(word) // 4 * 4]
    decoded = base64.b64decode(whole.replace("-", "+").replace("_", "/")) if "=" not in whole[:-2] else b"\0"
    if decoded.isascii() and "".join(decoded.decode().split()).isprintable():
        return True
    if len(word) < 24 or word.count("-") + word.count("_") + word.count("/") > len(word) // 10:
        return False
    changes = sum(one.islower() and other.isupper() for one, other in pairwise(word))
    return changes >= len(word) / 12 and len(_RUNS.findall(word)) > len(word) * 0.36


def _is_generated(match: re.Match[str]) -> bool:
    return GENERATED.fullmatch(match["secret"]) is not None


def _is_login(match: re.Match[str]) -> bool:
    """Tells user:password@host from a user's name such as sso:admin@vsphere.local."""
    user, before = match["user"], match.string[max(0, match.start() - 8) : match.start()].lower()
    if user.lower() in _USER_PREFIXES or before.endswith(":"):
        return False
    announced = before.rstrip("\"' ").endswith(("proxy=", "proxy:", "url=", "url:"))
    return bool(announced or match["port"] or "@" in user or not _LOGIN_NAME.fullmatch(match["secret"]))


_HOST_FOLLOWS = r"@(?=[\w\[])(?!sha\d+:|v\d+\.\d)"
_ARGUMENT = rf"(?P<quote>{QUOTE})?(?P<secret>(?(quote)(?:(?!(?P=quote)).){{1,200}}+|[^\s\"'-][^\s\"']*+))"
_NEXT = rf"(?:[ =]|{QUOTE}, ?)"
# The flag that takes a password, by the word that shows the command. Elsewhere -p is a port or a patch.
_PASSWORD_FLAGS = {
    "login sshpass mysql mysqldump mariadb mongo mongosh useradd usermod vmrun govc": "p",
    "ipmitool sqlcmd unzip ssh-keygen": "[PN]",
    "ldapsearch ldapadd ldapmodify ldapwhoami": "w",
    "redis-cli": "a",
    "snmpwalk snmpbulkwalk snmpget snmptrap": "[cAX]",
}
_TOKEN_PREFIXES = (
    "AIza ghp_ gho_ ghs_ ghu_ ghr_ github_pat_ glpat- glrt- gldt- glptt- glsa_ glc_ xoxa- xoxb- xoxp- xoxr-"
    " xoxs- xoxe- xapp- hvs. hvb. hvr. sk_live_ sk_test_ rk_live_ ya29. sha256~ dckr_pat_ npm_ pypi-Ag dop_v1_"
    " doo_v1_ AKCp AGE-SECRET-KEY- SG. dt0c01. tskey- hf_ sk-"
)

# The fields of cloud-init and of the bootstrap providers that list a node's commands.
COMMAND_LISTS = r"runcmd|bootcmd|(?:[Pp]re|[Pp]ost|[Bb]oot)\w{0,12}Commands"


def _payload(end: str) -> str:
    """Text from a quote up to the same quote before `end`, or else to the end of the line."""
    return rf"(?P<quote>{QUOTE})(?P<secret>(?:(?!(?<!\\)(?P=quote){end}).)++)"


# These go first, since they keep a part of the value in view.
EXACT_SHAPES = (
    Shape(
        "private",
        r"BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?=\s*+\S)(?P<secret>(?:[^-]|-(?!----))++)",
    ),
    # A bootstrap token. Its first half is its ID, which names a Secret and is public.
    Shape(".", r"\.(?<=[a-z0-9]{6}\.)(?:(?<![\w.-].{7})|(?<=\\n.{7}))(?P<secret>[a-z0-9]{16})(?![\w-]|\.\w)"),
)
SHAPES = (
    # Bootstrap files and commands, as a webhook or cloud-init quotes them when it refuses them.
    Shape("content", rf"\b(?:Content|content{QUOTE}): ?" + _payload(r"(?:[,}]|$)")),
    Shape(
        "cmd commands shellify",
        rf"\b(?:(?:{COMMAND_LISTS}){QUOTE}?:|shellify) ?(?:\[\]string)?[\[{{]{{1,2}}"
        + _payload(r"(?:, None)*+[\]}](?!, ?\[)"),
    ),
    # A BGP peer, as address:AS:password:multihop.
    Shape(":true :false", r"[\d\]]:\d{1,10}+:(?P<secret>[^\s:]{1,100}+):(?:true|false)\b"),
    Shape("<encoded:", r"<encoded:(?P<secret>[^\s<>]++)"),
    Shape("eyj", r"(?P<secret>eyJ[\w+/=-]{10,}+(?:\.[\w=-]++){0,4}+)"),
    Shape("bearer", r"(?i)\bbearer ++(?![a-z]{1,15}\b(?![.~+/=-]\w))(?P<secret>[\w.~+/=-]{8,}+)"),
    Shape("basic", rf"\bBasic (?P<secret>{BASE64}{{12,}}+)", _mixed_case),
    Shape(
        "@", rf"://[^\s/:\"']{{0,200}}+:(?!\d++[/?,])(?P<secret>(?:(?!://)[^\s\"]){{1,200}}){_HOST_FOLLOWS}"
    ),
    Shape("@", rf"://(?=[^\s\d@]{{0,80}}+\d)(?P<secret>[\w-]{{11,200}}+){_HOST_FOLLOWS}", _mixed_case),
    Shape(
        "@",
        r"(?<![\w.@\\$/-])(?P<user>[\w.@\\$-]{1,100}+):(?!//)(?P<secret>[^\s\"',]{1,100})"
        rf"{_HOST_FOLLOWS}(?=[\w.-]{{0,200}}+(?P<port>:\d)?)",
        _is_login,
    ),
    Shape("%40", r"(?i)%2F%2F(?:[\w.-]|%40|%5C){0,100}+%3A(?P<secret>[^\s&\"']{1,200})%40"),
    Shape(
        "hooks.slack webhook", r"(?:slack\.com/\w{1,12}|/webhookb2|/api/webhooks)/(?P<secret>[\w/@-]{16,}+)"
    ),
    # user:password, as the argument of a flag.
    Shape(
        "-u -l -a creds credentials",
        rf"(?<![\w-])(?:-[uUla]|--?(?:[a-z]{{1,12}}-)?(?:user|creds|credentials|auth|login)){_NEXT}?{QUOTE}?"
        r"(?!system:|sso:|\d++:\d)[\w.@\\$+-]{1,100}+:(?!//)(?P<secret>[^\s\"']++)",
    ),
    # user:password elsewhere, which only the look of the password tells from name:value.
    Shape(
        "root admin login credential smbclient chpasswd",
        r"(?i)(?:\b(?:root|admin|administrator)|(?:login|credentials?|smbclient.{1,80}-U|chpasswd.{1,9}list:)"
        r"[ =\"']{1,3}[\w.@\\-]{1,100}+)[:%](?P<secret>[^\s\"',;]{8,100}+)",
        _is_generated,
    ),
    Shape("vault", r"vault (?:login|operator unseal) (?P<secret>[^\s=-][^\s=]*+)(?![^\s])"),
    Shape("digest", rf"\bDigest .{{0,400}}?\bresponse={QUOTE}?(?P<secret>\w++)"),
    # A variable whose value comes before its name.
    Shape(
        "value",
        r'"value": ?"(?P<secret>[^"\n]{1,1000}+)", ?"name": ?"(?P<name>[\w.-]{1,100}+)"',
        lambda match: is_secret_name(match["name"]),
    ),
    # A list of arguments with no quotes.
    Shape(
        "--",
        r"(?<=[\[, ])(?P<name>--[\w.-]{1,100}+), ?(?P<secret>[^\s,\[\]\"'-][^\s,\]]{0,200}+)(?=[,\]])",
        lambda match: is_secret_name(match["name"]),
    ),
    # Go's flag parsers quote the value that they reject before they name its flag.
    Shape(
        "invalid",
        rf"invalid (?:value|argument) (?={QUOTE}){_ARGUMENT}{QUOTE} for (?:flag |{QUOTE})(?:-\w, )?"
        r"(?P<name>-[\w.-]{1,100}+)",
        lambda match: is_secret_name(match["name"]),
    ),
    # A call or a pair that takes the user and then the password.
    Shape(
        "password( auth( auth=( login( credential( credentials(",
        rf"(?i)(?:password|auth=?|login|credentials?)\({QUOTE}[^\s,]{{1,100}}+, ?(?={QUOTE}){_ARGUMENT}",
    ),
    *(
        Shape(
            commands,
            rf"\b(?:{commands.replace(' ', '|')})\b[^\n|;&]{{0,200}}?(?<![\w-])-{flag}"
            rf"(?:{_NEXT}|(?![a-z-]++\s))(?!\d{{1,5}}\s){_ARGUMENT}",
        )
        for commands, flag in _PASSWORD_FLAGS.items()
    ),
    # Directives of keepalived, Redis and SNMP agents, which have only a space before their value.
    Shape(
        "auth_pass requirepass masterauth community",
        rf"\b(?:auth_pass|requirepass|masterauth|r[ow]community6?|snmp(?:-server)? community) ++{_ARGUMENT}",
        lambda match: not SMALL_WORD.fullmatch(match["secret"]),
    ),
    Shape("htpasswd", rf"htpasswd -(?=\w{{0,5}}b)(?:\w{{0,5}}n\w{{0,5}}|\w{{1,6}} \S++) \S++ {_ARGUMENT}"),
    Shape("securestring", rf"(?i)ConvertTo-SecureString (?:-String )?{_ARGUMENT}"),
    Shape("identified", rf"(?i)identified by (?={QUOTE}){_ARGUMENT}"),
    # Sent to a command that reads a password.
    Shape(
        "pass sudo",
        rf"(?:echo|printf) (?:-[ne] |[^\s%]{{0,64}}+%s\S{{0,9}}+ )?(?P<quote>{QUOTE})?(?:[\w.-]{{1,64}}+:)?"
        rf"(?P<secret>(?(quote)[^\n\"']|[^\s|]){{1,200}}+){QUOTE}? ?\|"
        r"(?=[^\n|;&]{0,200}?(?:passwd\b|password-stdin|sudo -S))",
    ),
    Shape("<<<", rf"(?:passwd|password-stdin|sudo -S)[^\n|;&<]{{0,200}}+<<< ?{_ARGUMENT}"),
    Shape("$", r"(?P<secret>\$(?:[156y]|2[aby]|apr1|argon2\w{1,2})\$[\w./$=,+]{16,}+)"),
    Shape("akia asia", r"(?<![\w-])(?P<secret>A[KS]IA[A-Z0-9]{16})\b"),
    Shape(
        _TOKEN_PREFIXES.lower(),
        rf"(?<![\w-])(?P<secret>(?:{'|'.join(map(re.escape, _TOKEN_PREFIXES.split()))})"
        r"(?=[\w-]{0,60}[A-Z]|[\w-]{0,60}[a-z0-9]{12})[\w-]{16,}+(?:\.[\w-]{9,}+)*+)",
    ),
    Shape("q~", r"(?<![\w~.-])(?P<secret>[\w~.]{3}\dQ~[\w~.-]{20,}+)"),
    # A line of a key on its own.
    Shape("", rf"(?m)^[ \t]*+(?P<secret>{BASE64}{{60,}}+)$", _mixed_case),
    # DER and gzip, in base64.
    Shape("mii h4si", rf"(?P<secret>(?:MII[A-J]|H4sI){BASE64}{{16,}}+)"),
    # Fingerprints and public keys are random too, and are evidence.
    Shape(
        "",
        r"(?<![\w+/-])(?<!SHA256:)(?=[\w+/-]{16})(?!AAAA)(?=[a-z0-9_+/-]*+[A-Z])(?P<secret>[A-Za-z0-9_+/-]++={0,2})",
        lambda match: _mixed_case(match) and _is_encoded(match["secret"][:400]),
    ),
)
