"""The report key: a new file in the current folder."""

import os
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from app.output.report import report_of, write_new
from app.session.one_shot import ContextPart
from app.session.session import Session
from app.tui.screens.page import Page
from collectors.errors import UserError
from widgets.base.lines import Tone


def save_report(page: Page, subject: str, sessions: Sequence[Session], notes: Sequence[str] = ()) -> None:
    """Of the clusters that the page covers."""
    subject = re.sub(r"[^\w.-]", "_", subject, flags=re.ASCII)[:80] or "logs"
    stem = f"stallwatch-{subject}-{page.now:%Y%m%dT%H%M%SZ}"
    names = (Path(f"{stem}.md" if number == 1 else f"{stem}-{number}.md") for number in count(1))
    path, clusters = next(name for name in names if not os.path.lexists(name)), page.clusters()
    parts = (ContextPart(each, [view for of, view in clusters if of is each], [*notes]) for each in sessions)
    try:
        write_new(path, report_of(*parts))
        page.host.tell(f"Wrote ./{path}", Tone.GOOD)
    except UserError as error:
        page.host.tell(f"{error} `stallwatch report` writes to standard output.", Tone.BAD)
