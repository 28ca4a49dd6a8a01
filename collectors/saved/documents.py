"""Finds the YAML, JSON and `kubectl describe` documents in a text that may be a whole terminal session.

A List is handed over item by item, so that its size does not matter.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from collectors.files.limits import Unreadable
from collectors.saved import describe
from collectors.saved.cursor import WARNING, BadJson, Cursor
from collectors.saved.dumps import KubectlOutput, OutputBuilder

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


@dataclass
class Contents:
    outputs: list[KubectlOutput] = field(default_factory=list)
    # Why some documents could not be read.
    problems: list[str] = field(default_factory=list)
    # The lines that the documents take up. The others may be a log's.
    taken: list[range] = field(default_factory=list)
    has_other_text: bool = False


def holds_objects(chunk: bytes) -> bool:
    return bool(_METADATA.search(chunk) or _DESCRIBED.search(chunk))


def split(path: Path, cursor: Cursor) -> Contents:
    return _Splitter(path, cursor).run()


class _Splitter:
    def __init__(self, path: Path, cursor: Cursor) -> None:
        self._path = path
        self._cursor = cursor
        self._contents = Contents(has_other_text=cursor.number > 1)
        # The kubectl command above the next document, if that was saved too.
        self._command = ""

    def run(self) -> Contents:
        cursor, contents = self._cursor, self._contents
        while (line := cursor.line()) is not None:
            first, known = cursor.number, len(contents.outputs) + len(contents.problems)
            if not self._read_document(line):
                cursor.skip_line()
                if command := _command_in(line):
                    self._command = command
            if known < len(contents.outputs) + len(contents.problems):
                contents.taken.append(range(first, max(cursor.number, first + 1)))
            elif line.strip() not in ("", "---"):
                contents.has_other_text = True
        return contents

    def _read_document(self, line: str) -> bool:
        """Reads the document that starts here, if one does."""
        builder = OutputBuilder(self._path, self._command)
        if _JSON_OPENING.match(line):
            alone = line.rstrip().endswith(("}", "]"))
            # Any other line of JSON is a log's.
            if not ('"metadata"' in line if alone else _JSON_GOES_ON.match(line)):
                return False
            self._json(builder)
        elif describe.starts(line, self._cursor):
            self._keep(builder.described(describe.read(self._cursor, _command_in)))
            return True
        elif (opening := _OPENING.match(line)) or _is_key(line):
            return self._yaml(builder, len(opening[1]) if opening else 0)
        else:
            return False
        return True

    def _json(self, builder: OutputBuilder) -> None:
        cursor = self._cursor
        try:
            self._keep(builder.finish(self._json_document(builder)))
            # Outputs that end with no line feed follow each other on one line.
            while cursor.sees(_MORE_JSON):
                builder = OutputBuilder(self._path, "")
                self._keep(builder.finish(self._json_document(builder)))
        except BadJson as error:
            self._fail(f"line {cursor.number} is not valid JSON ({error}).")
            if not _command_in(cursor.line() or ""):
                cursor.skip_line()
            while (cursor.line() or "").startswith((" ", "\t", "}", "]")):
                cursor.skip_line()
        else:
            if not (cursor.line() or "").strip():
                cursor.skip_line()

    def _json_document(self, builder: OutputBuilder) -> Any:
        """What is left of it without its items."""
        cursor = self._cursor
        if cursor.expect("[{") == "[":
            return self._json_items(builder)
        whole = {}
        while cursor.mark() != "}":
            key = str(cursor.value())
            cursor.expect(":")
            if key == "items" and cursor.mark() == "[":
                cursor.expect("[")
                whole[key] = self._json_items(builder)
            else:
                whole[key] = cursor.value()
            if cursor.mark() != "}":
                cursor.expect(",")
        cursor.expect("}")
        return whole

    def _json_items(self, builder: OutputBuilder) -> list[Any]:
        cursor = self._cursor
        while cursor.mark() != "]":
            builder.add(cursor.value())
            if cursor.mark() != "]":
                cursor.expect(",")
        cursor.expect("]")
        return []

    def _yaml(self, builder: OutputBuilder, indent: int) -> bool:
        from collectors.saved.yaml_values import load

        cursor = self._cursor
        first, is_ours = cursor.number, False

        def pieces() -> Iterator[str]:
            nonlocal is_ours
            for piece in self._yaml_lines(indent):
                is_ours = is_ours or "metadata" in piece
                yield piece

        text = pieces()
        try:
            value = load(text, first, builder.add)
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
                self._keep(builder.finish(value))
        return True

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

    def _keep(self, output: KubectlOutput | None) -> None:
        if output:
            self._contents.outputs.append(output)
            # `kubectl describe` writes many documents for one command.
            self._command = self._command if output.described else ""

    def _fail(self, problem: str) -> None:
        problems = self._contents.problems
        problems.append(problem)
        if len(problems) > _MOST_PROBLEMS:
            raise Unreadable(
                f"more than {_MOST_PROBLEMS} of its documents are damaged. The first error: {problems[0]}"
            )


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
