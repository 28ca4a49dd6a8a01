"""The pages that can be opened. Each is imported on first use, which keeps start-up fast."""

from enum import Enum
from pkgutil import resolve_name
from typing import Any


class Route(Enum):
    AUDIT = "audit:AuditPage"
    CHANGES = "changes:ChangesPage"
    CLUSTER = "cluster:ClusterPage"
    CONTAINER_LOG = "log:ContainerLogPage"
    DESCRIBE = "describe:DescribePage"
    EVIDENCE = "evidence:EvidencePage"
    FIX = "fix:FixPage"
    HELP = "help:HelpPage"
    LOG = "log:PodLogPage"
    NODE = "node:NodePage"
    PALETTE = "help:PalettePage"
    PREFLIGHT = "preflight:PreflightPage"
    RESULT = "viewers:ResultPage"
    SOURCES = "viewers:SourcesPage"
    TIMELINE = "viewers:TimelinePage"
    TRACE = "trace:TracePage"
    WHY = "etcd_join:EtcdJoinPage"
    YAML = "viewers:YamlPage"

    @property
    def page(self) -> Any:
        """Its class."""
        return resolve_name(f"app.tui.screens.{self.value}")
