"""The indented keys and the tables of `kubectl describe`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

# kubectl pads a value with two spaces or more, which tells a key from a later line of a message.
_KEYED = re.compile(r"( *)([^\s:*][^:]{0,200}):(?: {2,}(.*))?$")
# Their later lines are no keys, whatever they look like.
_FLAT = frozenset({"Labels", "Annotations", "Taints", "Events"})
# Of a custom resource. In a file that it quotes, other lines look like keys.
_SECTIONS = frozenset({"Metadata", "Spec", "Status", "Events"})
_HEADING = re.compile(r"\S+(?: \S+)*")


@dataclass
class Entry:
    key: str
    value: str = ""
    indent: int = -2
    children: list["Entry"] = field(default_factory=list)
    # The lines below it that have no key: the rest of its value, a list of words, or a table.
    more: list[str] = field(default_factory=list)

    def __getitem__(self, key: str) -> "Entry":
        return next((child for child in self.children if child.key == key), None) or Entry(key)

    def __contains__(self, key: str) -> bool:
        return any(child.key == key for child in self.children)

    def text(self, key: str) -> str:
        value = self[key].value
        return "" if value == "<none>" else value


def outline(lines: Iterable[str]) -> Entry:
    stack = [Entry("")]
    is_custom = False
    for line in lines:
        keyed, last = _KEYED.match(line), stack[-1]
        indent = len(keyed[1]) if keyed else 0
        if keyed is None or not _is_key(keyed, last, is_custom):
            last.more.append(line)
            continue
        while stack[-1].indent >= indent:
            stack.pop()
        entry = Entry(keyed[2], keyed[3] or "", indent)
        stack[-1].children.append(entry)
        stack.append(entry)
        is_custom = is_custom or (entry.key, indent) == ("Kind", 0)
    return stack[0]


def _is_key(keyed: re.Match[str], last: Entry, is_custom: bool) -> bool:
    indent, key = len(keyed[1]), keyed[2]
    if last.indent == 0 and last.key in _FLAT and indent:
        return False
    if not is_custom:
        return indent <= last.indent + 2
    # Any key of letters alone was given a capital.
    spelled = all(word[:1].isupper() for word in key.split(" ")) or not re.fullmatch(r"[A-Za-z-]+|.* .*", key)
    deepest = last.indent + (0 if last.value else 2)
    return spelled and indent % 2 == 0 and indent <= deepest and (indent > 0 or key in _SECTIONS)


def rows_of(entry: Entry) -> Iterator[dict[str, str]]:
    """A cell can be empty, so the rows are cut at the positions of the headings."""
    header, *lines = [line for line in entry.more if line.strip(" -")] or [""]
    starts = [heading.start() for heading in _HEADING.finditer(header)]
    cells = dict(zip(_HEADING.findall(header), pairwise([*starts, None]), strict=True))
    for line in lines:
        yield {heading: line[start:end].strip() for heading, (start, end) in cells.items()}
