"""Masks the secrets that an earlier line announced. Each class reads one log, line by line.

A line may have a log's prefix. A line that announces a secret holds one of the class's `OPENERS`.
"""

import re

from diagnosis.text.secret_names import MASK, is_secret_name
from diagnosis.text.secret_shapes import BASE64, COMMAND_LISTS

# A name is looked for in this many characters at the end of a line.
_LINE_END = 100


class KeyLines:
    """The lines of a private key, and kubeadm's certificate key."""

    OPENERS = ("PRIVATE KEY", "certificate key:")
    # Long enough to be no word, unless it stands alone or after a log's prefix, as a key's last line does.
    _BODY = re.compile(
        rf"(?<!{BASE64}){BASE64}{{24,}}+|(?:^|(?<=[\]:|>] ))\s{{0,40}}+{BASE64}++(?=[\s\"',]*+$)"
    )
    # How many more lines can belong to the key.
    left = 0

    def mask(self, line: str) -> str:
        if "PRIVATE KEY" in line and "-----" in line:
            self.left = 200 if line.rfind("-----BEGIN") > line.rfind("-----END") else 0
        elif line.rstrip().endswith("certificate key:"):
            self.left = 1
        elif self.left:
            self.left -= 1
            # A line of another writer may come in between, so it passes and the key goes on.
            return self._BODY.sub(MASK, line)
        return line


class YamlBlocks:
    """A block under a secret-like name, a bootstrap file's content, and a list of bootstrap commands."""

    OPENERS = (": |", ": >", "cmd:", "Commands:")
    _TEXT = re.compile(r"(?<![\w.-])(?P<name>[\w.-]{1,80}+): [|>][+-]?\d?$")
    _COMMANDS = re.compile(rf"\b(?:{COMMAND_LISTS}):$")
    _PAYLOAD = re.compile(r"content|user[-_]?data", re.I)
    # The column of the open block's name, to the right of which its lines are secret.
    column: int | None = None

    def mask(self, line: str, *, announced: bool = False) -> str:
        """`announced` says that a block which starts on this line is secret, whatever its name."""
        if self.column is not None:
            edge = line[max(0, self.column - 1) : self.column + 2]
            if not edge.strip():
                inside = line[self.column :].lstrip()
                return line.removesuffix(inside) + MASK if inside else line
            if edge.lstrip() == "- ":
                return line[: self.column + 2] + MASK
        self.column = self._start_of_block(line.rstrip(), announced)
        return line

    def _start_of_block(self, line: str, announced: bool) -> int | None:
        start = max(0, len(line) - _LINE_END)
        if line.endswith(":"):
            commands = self._COMMANDS.search(line, start)
            return commands.start() if commands else None
        if (": |" in line or ": >" in line) and (block := self._TEXT.search(line, start)):
            is_secret = announced or is_secret_name(block["name"]) or self._PAYLOAD.fullmatch(block["name"])
            return block.start() if is_secret else None
        return None


class NextValue:
    """A variable's `value` after its `name`, and the item after a flag in a list of arguments."""

    OPENERS = (" name: ", '"name": ', "- --", '- "--', "- '--", '  "--')
    _VARIABLE = re.compile(r"""\bname"?: ["']?([\w.-]{1,80}+)["']?,?$""")
    _VALUE = re.compile(r"""(\bvalue"?: )(?![|>][+-]?$|["']?\[masked\]["']?[,}\s]*$).+""")
    _FLAG = re.compile(r"""(?:- ["']?|  ")(--[\w.-]{1,80}+)["']?,?$""")
    _ITEM = re.compile(r"""((?:^|\s)- |  (?="))(?!["']?(?:--|\[masked\])).+""")
    # What the next line's secret looks like, if one was announced.
    expected: re.Pattern[str] | None = None

    def mask(self, line: str) -> str:
        expected, end = self.expected, line.rstrip()[-_LINE_END:]
        self.expected = None
        for hint, name, value in (("name", self._VARIABLE, self._VALUE), ("--", self._FLAG, self._ITEM)):
            if hint in end and (found := name.search(end)) and is_secret_name(found[1]):
                self.expected = value
        return expected.sub(rf"\1{MASK}", line, 1) if expected else line


class LoginLists:
    """Every user:password that goes to `chpasswd`, on its own line and on those that follow."""

    OPENERS = ("chpasswd", "'random' passwords")
    _LOGIN = re.compile(
        r"(?<![\w.:/@(-])(?!(?:chpasswd|list|expire):)([A-Za-z_][\w.@-]{0,63}+:)(?![\s\"']|//|%s|\d++[\]:]|\\+[\"'])"
        r"""(?:(?!\\{1,4}+n|\\{0,4}+["'](?:[\s,\]}]|$)| \|).)++"""
    )
    # On a line of its own, any character can be part of the password.
    _WHOLE_LINE = re.compile(
        r"""((?:^|  |[-\]:] )["']?\d{0,3}+[A-Za-z_][\w.@-]{0,63}+:)(?!\s|\[masked\]["']?$).+"""
    )
    _SETTING = re.compile(r"\b(?:list|expire):|(?:^|[\]:])\s*+$")
    open = False

    def mask(self, line: str) -> str:
        announces = any(opener in line for opener in self.OPENERS)
        if not (announces or self.open):
            return line
        if not announces:
            line = self._WHOLE_LINE.sub(rf"\1{MASK}", line, 1)
        masked, logins = self._LOGIN.subn(rf"\1{MASK}", line)
        self.open = bool(announces or logins or self._SETTING.search(line))
        return masked
