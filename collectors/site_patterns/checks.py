"""What a site's patterns and entries must meet, beyond the types of their keys."""

from collections.abc import Collection

from collectors.site_patterns.document import Document, Place, suggest
from diagnosis.framework.pattern import Pattern
from diagnosis.knowledge.matcher import Knowledge, Said
from diagnosis.knowledge.schema import PLACES, Component, Entry
from diagnosis.patterns import built_in
from diagnosis.site_patterns.compile import COMMAND_PLACEHOLDERS, PLACEHOLDER, TEXT_PLACEHOLDERS, Signature
from diagnosis.site_patterns.entries import SiteEntries
from diagnosis.site_patterns.matchers import PodMatch
from diagnosis.site_patterns.timed_regex import TimedRegex

SHORTEST_PHRASE = 4


def checked(documents: list[Document]) -> tuple[tuple[Pattern, ...], SiteEntries]:
    knowledge = {
        each: each.read(Component) for each in documents if {"entries", "component"} & set(each.keys)
    }
    signatures = {each: each.read(Signature) for each in documents if each not in knowledge}
    # Each id, with what has it.
    patterns = {pattern.id: "a built-in pattern" for pattern in built_in()}
    entries: dict[str, str] = {}
    for document, signature in signatures.items():
        _take_id(document, (), signature.id, patterns, f"a pattern in {document.path}")
    for document, signature in signatures.items():
        _check_signature(document, signature, patterns)
    for document, component in knowledge.items():
        for at, entry in enumerate(component.entries):
            _take_id(document, ("entries", at), entry.id, entries, "an entry")
            _check_entry(document, ("entries", at), entry, patterns)
    compiled = (signature.compiled(str(each.path)) for each, signature in signatures.items())
    return tuple(compiled), SiteEntries(tuple(knowledge.values()))


def _take_id(document: Document, place: Place, name: str, taken: dict[str, str], holder: str) -> None:
    if name in taken:
        raise document.refuse((*place, "id"), f"{name} is already the id of {taken[name]}. Choose another.")
    taken[name] = holder


def _check_signature(document: Document, signature: Signature, patterns: Collection[str]) -> None:
    for key in ("summary", "advice", "caution"):
        _check_placeholders(document, (key,), getattr(signature, key), TEXT_PLACEHOLDERS)
    for at, command in enumerate(signature.commands):
        _check_placeholders(document, ("commands", at), command, COMMAND_PLACEHOLDERS)
    for name in signature.explains:
        _check_pattern(document, ("explains",), name, patterns)
    if signature.id in signature.explains:
        raise document.refuse(("explains",), "names this pattern itself.")
    match = signature.match
    if len(match.given) != 1:
        raise document.refuse(("match",), "must contain exactly one of: condition, event, pod, log.")
    if match.event and not (match.event.reason or match.event.message):
        raise document.refuse(
            ("match", "event"), "needs a reason or a message, or it would match every event."
        )
    if match.pod == PodMatch():
        raise document.refuse(
            ("match", "pod"), "needs at least one key, or it would match every unhealthy pod."
        )


def _check_entry(document: Document, place: Place, entry: Entry, patterns: Collection[str]) -> None:
    """As the tests check ours."""
    if entry.pattern:
        _check_pattern(document, (*place, "pattern"), entry.pattern, patterns)
    for key, phrases in (("phrases", entry.phrases), ("endedBy", [entry.ended_by])):
        if any(0 < len(phrase) < SHORTEST_PHRASE or "\n" in phrase for phrase in phrases):
            short = f"must be at least {SHORTEST_PHRASE} characters, on one line."
            raise document.refuse((*place, key), short)
    try:
        searches = {entry.regex: TimedRegex(entry.regex).groups_in} if entry.regex else {}
        groups = Knowledge((), searches).groups(entry, Said.from_text(entry.sample))
    except (ValueError, TimeoutError) as error:
        raise document.refuse((*place, "regex"), f"{str(error).rstrip('.')}.") from None
    if groups is None:
        hint = "Give a real line, or `Kind/name: Type=False Reason: message`, and compare it with the entry's keys."
        raise document.refuse((*place, "sample"), f"does not match its entry. {hint}")
    for key in ("meaning", "advice"):
        _check_placeholders(document, (*place, key), getattr(entry, key), (*PLACES, *groups))


def _check_placeholders(document: Document, place: Place, text: str, known: Collection[str]) -> None:
    for name in PLACEHOLDER.findall(text):
        if name not in known:
            raise document.refuse(place, f"cannot use ${{{name}}}. {suggest(name, known)}")


def _check_pattern(document: Document, place: Place, name: str, known: Collection[str]) -> None:
    if name not in known:
        hint = suggest(name, known, "See `stallwatch patterns`.")
        raise document.refuse(place, f"names {name}, which is not a known pattern. {hint}")
