"""Times, versions, selectors and commands as people type them, on the command line and in the configuration."""

import os
import re
import shlex
from datetime import UTC, datetime

from collectors.errors import UserError
from diagnosis.model.meta import Requirement, Selector
from diagnosis.text import times

_LABEL = r"[\w./-]+"
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.S)
_SHELL_OPERATOR = re.compile(r"\s(\d?>+|[<|&;]+)")


def parse_command(text: str) -> tuple[str, ...]:
    """`echo stalled | mail ops` would succeed with no shell, and tell nobody."""
    words = shlex.split(text)
    if not words:
        raise ValueError("it is empty. Is a shell variable not set? For no command, give `true`.")
    if operator := _SHELL_OPERATOR.search(_QUOTED.sub("_", text)):
        raise ValueError(
            f"no shell runs it, so {operator[1]} would be only an argument. Write it as sh -c '...'."
        )
    return (os.path.expanduser(words[0]), *words[1:])


def parse_time(text: str) -> datetime:
    """RFC 3339, or `now`. Without a zone it is UTC, as every time in Kubernetes is."""
    if text.strip().lower() == "now":
        return datetime.now(UTC)
    if time := times.parse_time(text.strip().upper().removesuffix("UTC").strip()):
        return time
    raise ValueError(
        f"{text!r} is not a time, or its year is out of range. Write it like 2026-01-10T11:00:00Z."
    )


def parse_version(text: str) -> str:
    if not re.fullmatch(r"v?\d{1,9}\.\d{1,9}(\.\d{1,9})?([+-][\w.+-]+)?", text.strip(), re.ASCII):
        raise ValueError(
            f"{text!r} is not a version. Write it like v1.31.4, v1.31.4+vmware.1, or a TKr's name."
        )
    return text.strip()


def parse_address(text: str) -> tuple[str, int]:
    """HOST:PORT, with an IPv6 address in brackets. No host means all IPv4 addresses."""
    match = re.fullmatch(r"(?:\[([\w:.%]+)\]|([\w.-]*)):(\d{1,5})", text.strip(), re.ASCII)
    if not match or not 0 < int(match[3]) < 2**16:
        raise ValueError(f"{text!r} is not HOST:PORT. Write it like 127.0.0.1:9464.")
    return match[1] or match[2] or "0.0.0.0", int(match[3])


def parse_selector(text: str) -> Selector:
    """A label selector as kubectl takes it. Live, the API server reads it instead."""
    terms = [term.strip() for term in re.split(r",(?![^(]*\))", text) if term.strip()]
    return Selector(tuple(map(_requirement, terms)))


def _requirement(term: str) -> Requirement:
    if match := re.fullmatch(rf"(!?)\s*({_LABEL})", term):
        return Requirement(match[2], "DoesNotExist" if match[1] else "Exists")
    if match := re.fullmatch(rf"({_LABEL})\s*(==?|!=)\s*([\w.-]*)", term):
        return Requirement(match[1], "NotIn" if match[2] == "!=" else "In", (match[3],))
    if match := re.fullmatch(rf"({_LABEL})\s+(in|notin)\s*\(([\w.,\s-]*)\)", term):
        values = tuple(value.strip() for value in match[3].split(","))
        return Requirement(match[1], "In" if match[2] == "in" else "NotIn", values)
    raise UserError(f"{term!r} is not a label selector. Write it like env=prod or 'env in (prod,test)'.")
