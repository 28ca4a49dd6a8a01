"""Finds the YAML, JSON and `kubectl describe` documents in a text that may be a whole terminal session.

A List is handed over item by item, so that its size does not matter.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from collectors.files.limits import Unreadable
from collectors.saved import describe
from collectors.saved.cursor import WARNING, BadJson, Cursor
from collectors.saved.dumps import KubectlOutput

# Every Kubernetes object has metadata, and log lines seldom do.
_METADATA = re.compile(rb"""metadata(?:"\s*:\s*\{|["']?:[ \t]*(?:$|[{&*#]))""", re.M)
_DESCRIBED = re.compile(rb"Name: +\S+ *\n *(?:Namespace|Roles|Labels):")

_KEY = re.compile(r"""["']?([a-z][A-Za-z0-9]{0,60})["']?:(?: +(.*))?$""")
_OPENING = re.compile(r"""( *)(?:- +)?["']?(?:apiVersion|kind|metadata|items)["']?:(?: |$)""")
_INNER_KEY = re.compile(r" *(?:- | )[a-z][\w./-]*:(?: |$)")
_INNER_LINES = re.compile(r"(?:(?:[ \t]|- ).*\n)+")
_JSON_OPENING = re.compile(r'\s*(?:\[\s*$|\[?\s*\{\s*(?:"|$))')
_JSON_GOES_ON = re.compile(r'[\s\[{]*(?:$|"(?:apiVersion|kind|items|metadata)")')
_MORE_JSON = re.compile(r" *\{")
_COMMAND = re.compile(r"(?:^|[\s$#>%])(?:kubectl|k|oc)(?:\.exe)? (?:.{0,300} )?(?:get|describe) .*")
_MOST_PROBLEMS = 100


def holds_objects(chunk: bytes) -> bool:
    return bool(_METADATA.search(chunk) or _DESCRIBED.search(chunk))


class Documents:
    """Those of one file, from the cursor on."""

    def __init__(self, path: Path, cursor: Cursor) -> None:
        self.outputs: list[KubectlOutput] = []
        # Why some documents could not be read.
        self.problems: list[str] = []
        # The lines that the documents take up. The others may be a log's.
        self.taken: list[range] = []
        self.has_other_text = cursor.number > 1
        self._path, self._cursor = path, cursor
        # The kubectl command above the next document, if that was saved too.
        self._command = ""
        while (line := cursor.line()) is not None:
            first, known = cursor.number, len(self.outputs) + len(self.problems)
            self._read_from(line)
            if known < len(self.outputs) + len(self.problems):
                self.taken.append(range(first, max(cursor.number, first + 1)))
            elif line.strip() not in ("", "---"):
                self.has_other_text = True

    def _read_from(self, line: str) -> None:
        """Reads the document that starts here, or else this line."""
        if _opens_json(line):
            self._json()
        elif describe.starts(line, self._cursor):
            # `kubectl describe` writes many documents for one command.
            self.outputs.append(KubectlOutput(self._path, self._command))
            self.outputs[-1].describe(*describe.read(self._cursor, _command_in))
        elif (opening := _OPENING.match(line)) or _is_key(line):
            self._yaml(len(opening[1]) if opening else 0)
        else:
            self._cursor.skip_line()
            self._command = _command_in(line) or self._command

    def _json(self) -> None:
        cursor = self._cursor
        try:
            self._json_document()
            # Outputs that end with no line feed follow each other on one line.
            while cursor.sees(_MORE_JSON):
                self._json_document()
        except BadJson as error:
            self._fail(str(error))
            if not _command_in(cursor.line() or ""):
                cursor.skip_line()
            while (cursor.line() or "").startswith((" ", "\t", "}", "]")):
                cursor.skip_line()
        else:
            if not (cursor.line() or "").strip():
                cursor.skip_line()

    def _json_document(self) -> None:
        cursor, output = self._cursor, KubectlOutput(self._path, self._command)

        def value(holds_items: bool) -> object:
            if not (holds_items and cursor.mark() == "["):
                return cursor.value()
            for _ in cursor.items("[", "]"):
                output.add(cursor.value())
            return []

        if cursor.mark() == "[":
            self._keep(output, value(True))
            return
        whole = {}
        for _ in cursor.items("{", "}"):
            key = str(cursor.value())
            cursor.expect(":")
            whole[key] = value(key == "items")
        self._keep(output, whole)

    def _yaml(self, indent: int) -> None:
        from collectors.saved.yaml_values import YamlDocument

        cursor, output = self._cursor, KubectlOutput(self._path, self._command)
        first, is_ours = cursor.number, False

        def pieces() -> Iterator[str]:
            nonlocal is_ours
            for piece in self._yaml_lines(indent):
                is_ours = is_ours or "metadata" in piece
                yield piece

        text = pieces()
        try:
            value = YamlDocument(text, output.add).load(first)
        except Unreadable as error:
            for _ in text:
                pass
            # Other text that only begins like YAML may as well be a log.
            if is_ours:
                self._fail(str(error))
        else:
            if isinstance(value, dict) and list(value) == ["apiVersion", "items"] and is_ours:
                self._fail(f"the List from line {first} is cut off at line {cursor.number - 1}.")
            elif is_ours:
                self._keep(output, value)

    def _yaml_lines(self, indent: int) -> Iterator[str]:
        """Up to the first line that is not YAML, or the first repeated key, which starts another output."""
        cursor, margin, keys = self._cursor, " " * indent, set()
        first = cursor.line() or ""
        is_sequence = first.startswith("-", indent)
        keys.add(_is_key(first[indent:]))
        cursor.skip_line()
        yield f"{first[indent:]}\n"
        while (whole := cursor.line()) is not None:
            if not indent and (inner := cursor.take(_INNER_LINES)):
                yield inner
                continue
            line = whole[indent:] if whole.startswith(margin) else whole.strip()
            if line.startswith((" ", "\t", "- ")) or line == "-":
                pass
            elif not line or WARNING.match(line) or (line[0] == "#" and not _command_in(line)):
                line = ""
            elif (key := _is_key(line)) and key not in keys and not is_sequence and whole.startswith(margin):
                keys.add(key)
            # A stray line inside a document stays in it: an error is better than half an object.
            elif (
                key
                or line.startswith("---")
                or _command_in(line)
                or not _INNER_KEY.match(cursor.next_line(), indent)
            ):
                return
            cursor.skip_line()
            yield f"{line}\n"

    def _keep(self, output: KubectlOutput, rest: object) -> None:
        if output.finish(rest):
            self.outputs.append(output)
            self._command = ""

    def _fail(self, problem: str) -> None:
        self.problems.append(problem)
        if len(self.problems) > _MOST_PROBLEMS:
            many = f"more than {_MOST_PROBLEMS} of its documents are damaged"
            raise Unreadable(f"{many}. The first error: {self.problems[0]}")


def _opens_json(line: str) -> bool:
    """Any other line of JSON is a log's."""
    if not _JSON_OPENING.match(line):
        return False
    return '"metadata"' in line if line.rstrip().endswith(("}", "]")) else bool(_JSON_GOES_ON.match(line))


def _command_in(line: str) -> str:
    command = _COMMAND.search(line[:1000]) if " get " in line or " describe " in line else None
    return command[0] if command else ""


def _is_key(line: str) -> str | None:
    """Tells `message: text` from a log's `error: this: that`."""
    match = _KEY.match(line)
    if match is None or match[1] == "error":
        return None
    value = match[2] or ""
    return None if ": " in value and value[0] not in "\"'{[" else match[1]
