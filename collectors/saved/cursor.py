"""A place in a text that arrives in chunks. Only the part that is being read is held."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from collectors.files import limits

# kubectl writes these to standard error at any moment, even in the middle of its output.
WARNING = re.compile(r"Warning: |[IWE]\d{4} \d\d:\d\d:\d\d|Unable to use a TTY|Error from server")

_LONGEST_LINE = limits.MIB
_SPACE = re.compile(r"[ \t\n]*")
_DECODER = json.JSONDecoder(strict=False, parse_int=lambda digits: int(digits[:30]))


class BadJson(limits.Unreadable):
    """The cursor stands at the fault."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(f"line {line} is not valid JSON ({reason}).")


class Cursor:
    def __init__(self, chunks: Iterable[bytes], number: int = 1) -> None:
        # Of the line that it stands in.
        self.number = number
        self._chunks = codecs.iterdecode(chunks, "utf-8", "replace")
        self._text = ""
        self._place = 0

    def line(self) -> str | None:
        """From here to the end of the line, without moving. Of an endless line, a piece. None at the end."""
        while (end := self._text.find("\n", self._place, self._place + _LONGEST_LINE)) < 0:
            if len(self._text) - self._place >= _LONGEST_LINE or not self._fill():
                return self._text[self._place : self._place + _LONGEST_LINE] or None
        return self._text[self._place : end]

    def next_line(self) -> str:
        """The start of the line after this one."""
        start = len(self.line() or "") + 1
        while len(self._text) - self._place < start + 200 and self._fill():
            pass
        return self._text[self._place + start : self._place + start + 200].partition("\n")[0]

    def skip_line(self) -> None:
        end = self._place + len(self.line() or "")
        self._move(end + self._text.startswith("\n", end))

    def sees(self, pattern: re.Pattern[str]) -> bool:
        return pattern.match(self._text, self._place) is not None

    def take(self, pattern: re.Pattern[str]) -> str:
        """What the pattern matches here, within the text that has arrived."""
        match = pattern.match(self._text, self._place)
        self._move(match.end() if match else self._place)
        return match[0] if match else ""

    def mark(self) -> str:
        """In JSON: goes to the next character that matters, and gives it. Empty at the end."""
        while True:
            self.take(_SPACE)
            if self._place == len(self._text):
                if not self._fill():
                    return ""
            elif WARNING.match(self._text, self._place):
                self.skip_line()
            else:
                return self._text[self._place]

    def expect(self, wanted: str) -> None:
        if (mark := self.mark()) != wanted:
            raise BadJson(self.number, f"Expecting {wanted!r}" if mark else "it is cut off")
        self._place += 1

    def finds_object(self) -> bool:
        """Goes to the next of a series of JSON objects, which may be in an array, or among other lines."""
        while (mark := self.mark()) not in ("{", ""):
            if mark in "[,]":
                self._place += 1
            else:
                self.skip_line()
        return bool(mark)

    def items(self, opening: str, closing: str) -> Iterator[None]:
        """Stops before each item of a JSON array or object, for the caller to read it."""
        self.expect(opening)
        while self.mark() != closing:
            yield
            if self.mark() != closing:
                self.expect(",")
        self.expect(closing)

    def value(self) -> Any:
        """One JSON value."""
        self.mark()
        removed = 0
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._place)
            except json.JSONDecodeError as error:
                if WARNING.match(self._text, error.pos):
                    self._text = self._text[: error.pos] + self._text[error.pos :].partition("\n")[2]
                    removed += 1
                    continue
                # A cut inside `false` or an escape is reported at its start.
                cut = "Unterminated" in error.msg or len(self._text[error.pos : error.pos + 100].strip()) < 6
                if len(self._text) - self._place > limits.OBJECT_BYTES:
                    raise limits.too_large(limits.OBJECT_BYTES, "one object") from None
                if cut and self._fill():
                    continue
                self._move(error.pos)
                raise BadJson(self.number, "it is cut off" if cut else error.msg) from None
            except (RecursionError, ValueError):
                raise limits.too_deep() from None
            self._move(end)
            self.number += removed
            return value

    def _move(self, place: int) -> None:
        self.number += self._text.count("\n", self._place, place)
        self._place = place

    def _fill(self) -> bool:
        chunk = next(self._chunks, None)
        if chunk is not None:
            self._text, self._place = self._text[self._place :] + chunk, 0
        return chunk is not None
