"""The report key: a new file in the current folder."""

import os
import re
from itertools import count
from pathlib import Path

from app.output.report import report_of, write_new
from app.session.session import Session
from collectors.errors import UserError
from diagnosis.view import View
from widgets.base.lines import Tone


def save_report(session: Session, view: View) -> tuple[str, Tone]:
    """Says how it went."""
    cluster = re.sub(r"[^\w.-]", "_", view.key.name, flags=re.ASCII)[:80] or "logs"
    stem = f"stallwatch-{cluster}-{session.now():%Y%m%dT%H%M%SZ}"
    names = (Path(f"{stem}.md" if number == 1 else f"{stem}-{number}.md") for number in count(1))
    path = next(name for name in names if not os.path.lexists(name))
    try:
        write_new(path, report_of(session, [view]))
    except UserError as error:
        return f"{error} `stallwatch report` writes to standard output.", Tone.BAD
    return f"Wrote ./{path}", Tone.GOOD
