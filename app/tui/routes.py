"""The screens that can be opened. Each is imported on first use, which keeps start-up fast."""

from enum import Enum
from pkgutil import resolve_name

from textual.screen import Screen


class Route(Enum):
    AUDIT = "audit:AuditScreen"
    CLUSTER = "cluster:ClusterPage"
    ETCD_JOIN = "etcd_join:EtcdJoinPage"
    EVIDENCE = "evidence:EvidencePage"
    FIX = "fix:FixScreen"
    HELP = "help:HelpPage"
    NODE = "node:NodePage"
    POD_LOG = "viewers:PodLogPage"
    PREFLIGHT = "preflight:PreflightPage"
    SOURCES = "viewers:SourcesPage"
    TIMELINE = "viewers:TimelinePage"
    UNDO = "fix:GateScreen"
    YAML = "viewers:YamlPage"

    def screen(self, *arguments: object) -> Screen[None]:
        made: Screen[None] = resolve_name(f"app.tui.screens.{self.value}")(*arguments)
        return made
