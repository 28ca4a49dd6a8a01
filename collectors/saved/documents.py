"""Finds the YAML and JSON documents in a text that may be a whole terminal session."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from collectors.files import limits
from collectors.files.limits import Unreadable

# Every Kubernetes object has metadata, and log lines seldom do.
HOLDS_OBJECTS = re.compile(rb"""metadata(?:"\s*:\s*\{|["']?:[ \t]*(?:$|[{&*#]))""", re.M)

_KEY = re.compile(r"""["']?([a-z][A-Za-z0-9]{0,60})["']?:(?: +(.*))?$""")
_OPENING = re.compile(r"""( *)(?:- +)?["']?(?:apiVersion|kind|metadata|items)["']?:(?: |$)""")
_INNER_KEY = re.compile(r" *(?:- | )[a-z][\w./-]*:(?: |$)")
_JSON_OPENING = re.compile(r'\s*(?:\[\s*$|\[?\s*\{\s*(?:"|$))')
_JSON_GOES_ON = re.compile(r'[\s\[{]*(?:$|"(?:apiVersion|kind|items|metadata)")')
# kubectl writes these to standard error at any moment, even in the middle of its output.
_WARNING = re.compile(r"Warning: |[IWE]\d{4} \d\d:\d\d:\d\d|Unable to use a TTY|Error from server")
_WARNING_IN_JSON = re.compile(rf'^(?:{_WARNING.pattern}).*(?=\n +["{{}}\]])', re.M)
_COMMAND = re.compile(r"(?:^|[\s$#>%])(?:kubectl|k|oc)(?:\.exe)? (?:.{0,300} )?get .*")


@dataclass(frozen=True)
class SavedDocument:
    value: Any
    # The kubectl command above it, if that was saved too.
    command: str = ""


@dataclass
class Contents:
    documents: list[SavedDocument] = field(default_factory=list)
    # Why some documents could not be read.
    problems: list[str] = field(default_factory=list)
    # The text with its documents blanked out, line for line. It may be a log.
    rest: str = ""


def split(text: str) -> Contents:
    return _Splitter(_WARNING_IN_JSON.sub("", text)).run()


class _Splitter:
    def __init__(self, text: str) -> None:
        self._text = text
        self._lines = text.split("\n")
        self._contents = Contents()
        self._command = ""

    def run(self) -> Contents:
        lines, rest = self._lines, []
        number = offset = 0
        while number < len(lines):
            end = self._document_at(number, offset)
            if end is None:
                end = number + 1
                rest.append(lines[number])
                if " get " in lines[number] and (command := _COMMAND.search(lines[number][:1000])):
                    self._command = command[0]
            else:
                rest += [""] * (end - number)
                self._command = ""
            offset += sum(map(len, lines[number:end])) + end - number
            number = end
        self._contents.rest = "\n".join(rest)
        return self._contents

    def _document_at(self, number: int, offset: int) -> int | None:
        """Reads the document that starts on this line, if one does, and gives the line after it."""
        line = self._lines[number]
        if _JSON_OPENING.match(line):
            return self._json(number, offset)
        opening = _OPENING.match(line)
        if opening or _is_key(line):
            return self._yaml(number, len(opening[1]) if opening else 0)
        return None

    def _json(self, number: int, offset: int) -> int | None:
        line = self._lines[number]
        alone = line.rstrip().endswith(("}", "]"))
        # Any other line of JSON is a log's.
        if not ('"metadata"' in line if alone else _JSON_GOES_ON.match(line)):
            return None
        # A failed decode counts the lines before it, so a line that is whole is decoded by itself.
        text, start = (line, 0) if alone else (self._text, offset)
        try:
            end = self._json_values(text, start)
        except json.JSONDecodeError as error:
            at_fault = number + text.count("\n", start, error.pos)
            cut = "Unterminated" in error.msg or not text[error.pos : error.pos + 100].strip()
            self._fail(f"line {at_fault + 1} is not valid JSON ({'it is cut off' if cut else error.msg}).")
            return self._end_of_indented(max(number, at_fault - 1) + 1)
        except (RecursionError, ValueError):
            raise limits.too_deep() from None
        return number + text.count("\n", start, end) + 1

    def _json_values(self, text: str, start: int) -> int:
        """Outputs that end with no line feed follow each other on one line."""
        decoder = json.JSONDecoder(strict=False, parse_int=lambda digits: int(digits[:30]))
        while True:
            while text[start].isspace():
                start += 1
            value, start = decoder.raw_decode(text, start)
            self._contents.documents.append(SavedDocument(value, self._command))
            if not text.startswith(("{", " {"), start):
                return start

    def _end_of_indented(self, number: int) -> int:
        while number < len(self._lines) and self._lines[number].startswith((" ", "\t", "}", "]")):
            number += 1
        return number

    def _yaml(self, first: int, indent: int) -> int | None:
        from collectors.saved.yaml_values import load

        lines = self._yaml_lines(first, indent)
        text = "\n".join(lines)
        if "metadata" not in text:
            # Not ours to read. Its first line may as well be a log's.
            return first + len(lines) if len(lines) > 3 else None
        try:
            value = load(text, first + 1)
        except Unreadable as error:
            self._fail(str(error))
        else:
            if isinstance(value, dict) and list(value) == ["apiVersion", "items"]:
                self._fail(f"the List from line {first + 1} is cut off at line {first + len(lines)}.")
            else:
                self._contents.documents.append(SavedDocument(value, self._command))
        return first + len(lines)

    def _yaml_lines(self, first: int, indent: int) -> list[str]:
        """Up to the first line that is not YAML, or the first repeated key, which starts another output."""
        margin, keys, taken = " " * indent, set(), list[str]()
        is_sequence = self._lines[first].startswith("-", indent)
        for number in range(first, len(self._lines)):
            whole = self._lines[number]
            line = whole[indent:] if whole.startswith(margin) else whole.strip()
            if line.startswith((" ", "\t", "- ")) or line == "-":
                pass
            elif not line or _WARNING.match(line) or (line[0] == "#" and not _COMMAND.search(line[:1000])):
                line = ""
            elif (key := _is_key(line)) and key not in keys and not is_sequence and whole.startswith(margin):
                keys.add(key)
            elif key or line.startswith("---") or not self._goes_on_after(number, indent):
                break
            taken.append(line)
        return taken

    def _goes_on_after(self, number: int, indent: int) -> bool:
        """A stray line inside a document stays in it: an error is better than half an object."""
        following = "".join(self._lines[number + 1 : number + 2])[indent:]
        return _INNER_KEY.match(following) is not None and not _COMMAND.search(self._lines[number][:1000])

    def _fail(self, problem: str) -> None:
        self._contents.problems.append(problem)
        if len(self._contents.problems) > 100:
            raise Unreadable(
                f"more than 100 of its documents are damaged. The first error: {self._contents.problems[0]}"
            )


def _is_key(line: str) -> str | None:
    """Tells `message: text` from a log's `error: this: that`."""
    match = _KEY.match(line)
    if match is None or match[1] == "error":
        return None
    value = match[2] or ""
    return None if ": " in value and value[0] not in "\"'{[" else match[1]
