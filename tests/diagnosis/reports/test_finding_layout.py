import re
from dataclasses import replace

import pytest

from app.output.text_format import finding_text
from diagnosis.model.findings import Evidence, Runbook
from diagnosis.model.kubectl import on_management
from diagnosis.reports.finding_layout import as_markdown
from tests.support.build import KEY, NOW, Shop
from tests.support.views import session_of
from widgets.base.lines import plain
from widgets.panes.finding_text import as_text, finding_contents

RENDERERS = {
    "screen": lambda session, finding: [
        plain(line) for item in finding_contents(finding, NOW, 200) for line in getattr(item, "lines", [item])
    ],
    "copy": lambda session, finding: [as_text(finding, NOW)],
    "text": lambda session, finding: finding_text(session, session.views[KEY], finding),
    "markdown": lambda session, finding: as_markdown(finding, NOW),
}


@pytest.mark.parametrize("renderer", RENDERERS)
def test_every_renderer_gives_every_section_once_and_in_one_order(renderer):
    shop = Shop()
    shop.joining(30)
    session = session_of(shop)
    finding = replace(
        session.views[KEY].diagnosis.findings[0],
        summary="m01",
        advice="m02",
        caution="m03",
        fixes=("m04",),
        runbook=Runbook(
            precondition="m05",
            risk="m06",
            commands=(on_management("delete", "m07"),),
            check=on_management("get", "m08"),
        ),
        evidence=(Evidence("m09", "m10"),),
        unchecked=("m11",),
        commands=(on_management("get", "m12"),),
        handover="m13\nm14",
    )
    text = "\n".join(RENDERERS[renderer](session, finding))
    assert re.findall(r"\bm\d\d\b", text) == [f"m{number:02}" for number in range(1, 15)]
