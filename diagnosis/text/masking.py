"""Masks tokens, keys and passwords, and spares what a diagnosis needs: names, digests and token IDs.

Masking twice changes nothing more. Every expression runs in linear time: it starts only at the start
of a word, or its repeats are bounded or possessive.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

MASK = "[masked]"

_PASSWORD = r"pass(?:word|wd|phrase)(?:key)?|_pass"
_SECRET_NAME = (
    rf"(?:{_PASSWORD}|token|secret|credentials?|key[-_]?data|dockerconfigjson|signature|cookie|\bauth|\bsig"
    r"|(?:certificate|api|access|account|private|secret|encryption|client|license)[-_]?key|\btls\.key)"
)
_QUOTE = r"""\\{0,7}+["']"""
# In quotes, perhaps escaped ones; or a YAML block; or one word.
_VALUE = (
    rf"(?:(?P<quote>{_QUOTE})(?P<quoted>(?:(?!(?P=quote))(?:\\(?P=quote)|[^\n]))*+)"
    r"|[|>][+-]?\n(?P<indent> ++)(?P<block>[^\n]*+(?:\n(?P=indent)[^\n]*+)*+)"
    r"""|(?P<word>(?:[^\s"'\\&,;]|[&,;](?![\w-]{1,40}=|[\s"]|$)|\\(?![\\"'n]))++))"""
)
_HARMLESS = re.compile(
    r"(?:[a-z0-9]{6}\.)?\[masked\][\]}).]*|true|false|null|none|nil"
    r"|<\w+>|\*+|\$\{?[A-Z_]+\}?|[{\[|>]|\{\}|\[\]|",
    re.I,
)
# A Secret's name is evidence, and is not its content.
_OBJECT_NAME = re.compile(
    r"[a-z0-9-]+/[a-z0-9.-]+|[a-z0-9-]+-(?:kubeconfig|ssh|ssh-password|ca|etcd|sa|proxy|tls|certs?|values)"
)
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]{0,15}(?:-[a-z]{1,12})?[:.]?|[A-Z]{2,5}|x509:|[45]\d\d")
# How the cause starts in a message such as "cannot read the password: permission denied".
_ERROR_WORD = re.compile(
    r"failed|error|cannot|can|could|unable|invalid|permission|context|connection|secrets?|post|get|no|not"
    r"|the|dial|rpc|timeout|timed|unauthorized|forbidden|expired|authentication|exit|open|password|eof",
    re.I,
)


def _masked(match: re.Match[str], group: str = "secret") -> str:
    start, end = (place - match.start() for place in match.span(group))
    return match[0][:start] + MASK + match[0][end:]


def _random(match: re.Match[str]) -> str:
    """Spares words, paths and hexadecimal ids."""
    value = match["secret"]
    return _masked(match) if value[1:] != value[1:].lower() and value != value.upper() else match[0]


def _named_value(match: re.Match[str]) -> str:
    group = next(name for name in ("quoted", "block", "word") if match[name] is not None)
    value, name = match[group], match["name"].lower()
    before = match.string[max(0, match.start() - 60) : match.start()].rpartition("\n")[2].lower()
    spared = (
        _HARMLESS.fullmatch(value)
        or (group == "word" and value[0] == "{" and name == "secret")
        or (before + name).endswith(("etc/passwd", "nopasswd", "update-password"))
        or (name == "secret" and _OBJECT_NAME.fullmatch(value) and not before.endswith(("_", "-", "client")))
        or (group == "word" and _is_prose(match, before))
    )
    return match[0] if spared else _masked(match, group)


def _is_prose(match: re.Match[str], before: str) -> bool:
    """As in "failed to get token: connection refused"."""
    if match["joint"] != ": " or not re.search(r"\w $", before):
        return False
    if _ERROR_WORD.fullmatch(match["word"].rstrip(":.")):
        return True
    goes_on = match.string[match.end() : match.end() + 1] == " "
    is_password = re.fullmatch(_PASSWORD, match["name"], re.I)
    return goes_on and not is_password and bool(_PLAIN_WORD.fullmatch(match["word"]))


class _Rule(NamedTuple):
    # Most text holds none of these, in lower case, and then the expression is not run.
    hints: tuple[str, ...]
    regex: re.Pattern[str]
    replace: Callable[[re.Match[str]], str]


def _rule(hints: str, regex: str, replace: Callable[[re.Match[str]], str] = _masked) -> _Rule:
    return _Rule(tuple(hints.split()), re.compile(regex), replace)


_NAME_HINTS = "pass token secret credential key dockerconfig sig cookie auth"
_BASE64 = r"[A-Za-z0-9+/=]"
_RULES = (
    _rule(
        "private",
        r"BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?=\s*+\S)(?P<secret>(?:[^-]|-(?!----))++)",
    ),
    # A line of a key on its own.
    _rule("", rf"(?m)^[ \t]*+(?P<secret>{_BASE64}{{60,}}+)$", _random),
    # PEM, a kubeconfig, a JWT, an OpenSSH key or DER, in base64.
    _rule(
        "ls0tls1crudjt yxbpvmvyc2lvbj zxlk b3blbnnzac1rzxk mii",
        rf"(?P<secret>(?:LS0tLS1CRUdJT|YXBpVmVyc2lvbj|ZXlK[a-z]|b3BlbnNzaC1rZXk|MII[A-J]){_BASE64}{{16,}}+)",
    ),
    _rule("eyj", r"(?P<secret>eyJ[\w+/=-]{10,}+(?:\.[\w=-]++){0,4}+)"),
    # Its first half is the token's ID, which names a Secret and is public.
    _rule(".", r"(?:(?<![\w.-])|(?<=\\n))[a-z0-9]{6}\.(?P<secret>[a-z0-9]{16})(?![\w-]|\.\w)"),
    _rule("certificate", r"(?i)certificate key:?\s{1,80}+(?P<secret>[0-9a-f]{32,}+)"),
    _rule(
        "authorization",
        rf"(?i)authorization(?:{_QUOTE})?[:=] ?\[?(?:{_QUOTE})?(?:bearer|basic|token|negotiate|digest) ++"
        r"(?P<secret>[\w.~+/=-]++)(?!\[masked)",
    ),
    _rule("bearer", r"(?i)\bbearer ++(?![a-z]{1,15}\b(?![.~+/=-]\w))(?P<secret>[\w.~+/=-]{8,}+)"),
    _rule("basic", rf"\bBasic (?P<secret>{_BASE64}{{12,}}+)", _random),
    _rule("@", r"://[^\s/:@]{0,200}+:(?!\d++/)(?P<secret>[^\s\"']{1,200})@(?=[\w\[])(?!sha\d+:)"),
    _rule(
        "curl etcdctl",
        r"""(?<!\S)(?:-u|-U|--user|--proxy-user)[ =]["']?[^\s:]{1,100}+:(?P<secret>[^\s"']++)""",
    ),
    _rule("sshpass", r"""sshpass -p ?["']?(?P<secret>[^\s"']++)"""),
    _rule(
        "chpasswd", r"""echo ["']?[\w.-]{1,64}+:(?P<secret>[^\s"']{1,200}+)["']? ?\| ?(?:sudo )?chpasswd"""
    ),
    _rule("$", r"(?P<secret>\$(?:[156y]|2[aby])\$[\w./$=]{16,}+)"),
    _rule(
        "akia asia aiza ghp_ gho_ ghs_ ghu_ github_pat_ glpat- xox hvs. sk- sk_live_ ya29. sha256~",
        r"(?<![\w-])(?P<secret>A[KS]IA[A-Z0-9]{16}\b|(?:AIza|gh[posu]_|github_pat_|glpat-|xox[abprs]-|hvs\."
        r"|sk_live_|ya29\.|sha256~|sk-(?=[\w-]{0,30}[A-Z]))[\w-]{16,}+)",
    ),
    # In a sentence, where only its mix of letters and digits gives it away.
    _rule(
        "password token",
        r"""(?i)(?<![\w-])(?:password|token)(?: is)? ["']?(?!\d{4}-)(?=[^\s\d]{0,64}+\d)"""
        r"(?P<secret>[\w+~!#%^*-]{7,}+)(?![=/:\[]|\.[\w\[])",
    ),
    # An environment variable in a pod's spec.
    _rule(
        "value",
        rf"(?i)(?P<name>{_SECRET_NAME})"
        rf"(?P<joint>(?:{_QUOTE})?,?\s{{0,40}}+(?:{_QUOTE})?value(?:{_QUOTE})?: ?){_VALUE}",
        _named_value,
    ),
    _rule(
        _NAME_HINTS,
        rf"(?i)(?<![\w-])--[\w-]{{0,40}}?(?P<name>{_SECRET_NAME})(?P<joint> ++)(?!-){_VALUE}",
        _named_value,
    ),
    _rule(
        _NAME_HINTS,
        rf"(?i)(?P<name>{_SECRET_NAME})(?P<joint>(?:{_QUOTE})?(?: = |=|: {{0,8}}+))"
        rf"(?![{{\[]\\*\"){_VALUE}",
        _named_value,
    ),
)


def mask(text: str) -> str:
    if len(text) < 8:
        return text
    lowered = text.lower()
    for hints, regex, replace in _RULES:
        for hint in hints or ("",):
            if hint in lowered:
                text = regex.sub(replace, text)
                break
    return text


class KeyBlocks:
    """Masks the keys that span lines, in a log that is read line by line."""

    OPENERS = ("PRIVATE KEY", "certificate key:")

    # Long enough to be no word, unless it stands alone or after a log's prefix, as a key's last line does.
    _BODY = re.compile(
        rf"(?<!{_BASE64}){_BASE64}{{24,}}+|(?:^|(?<=[\]:|>] ))\s{{0,40}}+{_BASE64}++(?=[\s\"',]*+$)"
    )

    def __init__(self) -> None:
        self._lines_left = 0

    @property
    def open(self) -> bool:
        return self._lines_left > 0

    def mask(self, line: str) -> str:
        if "PRIVATE KEY" in line and "-----" in line:
            self._lines_left = 200 if line.rfind("-----BEGIN") > line.rfind("-----END") else 0
        elif line.rstrip().endswith("certificate key:"):
            self._lines_left = 1
        elif self.open:
            self._lines_left -= 1
            # A line of another writer may come in between, so it passes and the key goes on.
            return self._BODY.sub(MASK, line)
        return line
