"""Conditions. Cluster API states most facts twice: in v1beta2's style, and in the old style of v1beta1."""

from datetime import datetime
from typing import NamedTuple

from simulator.world.parts import Why


class Condition(NamedTuple):
    type: str
    status: str
    reason: str = ""
    message: str = ""
    # Old-style conditions have one when they are False.
    severity: str = ""
    is_old: bool = False
    # When it took this status. None stands for the creation of its object.
    since: datetime | None = None


def old(kind: str, status: str, reason: str = "", message: str = "", severity: str = "") -> Condition:
    return Condition(kind, status, reason, message, severity, is_old=True)


def fine(kind: str, reason: str = "") -> list[Condition]:
    return [Condition(kind, "True", reason or kind), old(kind, "True")]


def failing(kind: str, why: Why, old_why: Why | None = None, severity: str = "Warning") -> list[Condition]:
    return [Condition(kind, "False", *why), old(kind, "False", *(old_why or why), severity)]


def uninspected(kind: str, message: str) -> Condition:
    return Condition(kind, "Unknown", "InspectionFailed", message)


def flag(kind: str, message: str = "") -> Condition:
    """One that is True while there is something to say."""
    return Condition(kind, "True", kind, message) if message else Condition(kind, "False", f"Not{kind}")
