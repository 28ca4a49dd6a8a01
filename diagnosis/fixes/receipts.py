"""A receipt: the annotation by which a fix that must not be repeated tells other operators that it was made."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from diagnosis.fixes.actions import Fetched, Patch
from diagnosis.fixes.changes import Json, value_at
from diagnosis.fixes.plan import FixContext, Refusal
from diagnosis.model.field_change import annotation
from diagnosis.text.sanitize import one_line

VERSION = 1
REPLACED, RESTARTED = "stallwatch/replaced", "stallwatch/restarted"


class Receipt(Struct, frozen=True, kw_only=True, omit_defaults=True):
    version: int
    at: Annotated[datetime, Meta(tz=True)]
    by: str
    # For a replacement: of which Machine, for which pattern, and from which generation of the control plane.
    machine: str = ""
    cause: str = ""
    generation: int = 0

    @property
    def origin(self) -> str:
        return f"by {one_line(self.by, 120)} at {self.at:%Y-%m-%d %H:%M %Z}"


def receipt_in(document: Json | None, key: str) -> Receipt | None:
    try:
        return msgspec.json.decode(value_at(document, *annotation(key)) or "", type=Receipt)
    except (ValueError, RecursionError):
        return None


def last_replacement(owner: Fetched) -> Receipt | None:
    """It is a guard, so one that cannot be read does not count as none."""
    receipt = receipt_in(owner.document, REPLACED)
    if owner.annotation(REPLACED) and (receipt is None or receipt.version > VERSION):
        raise Refusal(
            f"The receipt of the last replacement on {owner} is damaged, or from a newer stallwatch. "
            f"If no Machine is being replaced, remove the annotation {REPLACED}."
        )
    return receipt


def with_receipt(
    context: FixContext, step: Patch, key: str, machine: str = "", cause: str = "", generation: int = 0
) -> Patch:
    """The write tests the old receipt, so of two operators only one gets through."""
    at, by = context.now.replace(microsecond=0), context.request.author.name
    receipt = Receipt(version=VERSION, at=at, by=by, machine=machine, cause=cause, generation=generation)
    return replace(step, marking=(step.change(annotation(key), msgspec.json.encode(receipt).decode()),))
