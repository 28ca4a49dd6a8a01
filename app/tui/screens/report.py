"""The report key: a new file in the current folder."""

import os
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from app.output.report import report_of, write_new
from app.session.one_shot import ContextPart
from collectors.errors import UserError
from widgets.base.lines import Tone


def save_report(subject: str, parts: Sequence[ContextPart]) -> tuple[str, Tone]:
    """Says how it went."""
    subject = re.sub(r"[^\w.-]", "_", subject, flags=re.ASCII)[:80] or "logs"
    stem = f"stallwatch-{subject}-{parts[0].session.now():%Y%m%dT%H%M%SZ}"
    names = (Path(f"{stem}.md" if number == 1 else f"{stem}-{number}.md") for number in count(1))
    path = next(name for name in names if not os.path.lexists(name))
    try:
        write_new(path, report_of(*parts))
    except UserError as error:
        return f"{error} `stallwatch report` writes to standard output.", Tone.BAD
    return f"Wrote ./{path}", Tone.GOOD
