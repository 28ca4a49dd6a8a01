"""One object, as it changes. It needs no request, so it works on saved input too."""

from app.tui.screens.cluster_base import ClusterBasePage, FindingPage
from app.tui.screens.links import linked
from diagnosis.model.meta import Resource
from diagnosis.model.sources import MANAGEMENT, WORKLOAD
from diagnosis.model.trace import ObjectLink
from diagnosis.model.workload import Pod
from diagnosis.reports.condition_meanings import condition_meanings
from widgets.base.document import Document
from widgets.panes.describe import describe_lines
from widgets.panes.details import is_quiet


class DescribePage(FindingPage):
    NAME = TOGGLE = "describe"
    HINTS = "back log yaml shell fix filter copy"

    def __init__(self, opener: ClusterBasePage, link: ObjectLink, item: Resource | Pod) -> None:
        self._link, self._item = link, item
        self.document = Document(link.ref)
        super().__init__(opener, self.document)

    @property
    def subject(self) -> ObjectLink:
        return self._link

    def load(self) -> None:
        snapshot, now = self.view.snapshot, self.now
        current = None if self.gone else linked(snapshot, self._link)
        self._item = item = current or self._item
        meanings = {}
        if isinstance(item, Resource) and (loud := [each for each in item.conditions if not is_quiet(each)]):
            knowledge = self.session.rules.site.knowledge()
            meanings = condition_meanings(knowledge, snapshot, self._link, self.machine_in_view, loud)
        self.document.fill(lambda width: describe_lines(item, meanings, snapshot, now, width))
        self.mark_stale(WORKLOAD if self._link.workload else MANAGEMENT, self.document)
        self.document.stale = self.document.stale or ("" if current else "NO LONGER SEEN")
