"""The screens, by the names that open them. Each is imported on first use, which keeps start-up fast."""

from collections.abc import Callable
from pkgutil import resolve_name

from textual.screen import Screen

from app.tui.screens.host import ScreenName

SCREENS: dict[ScreenName, str] = {
    "audit": "audit:AuditScreen",
    "cluster": "cluster:ClusterPage",
    "etcd-join": "etcd_join:EtcdJoinPage",
    "evidence": "evidence:EvidencePage",
    "fix": "fix:FixScreen",
    "help": "help:HelpPage",
    "node": "node:NodePage",
    "pod-log": "viewers:PodLogPage",
    "preflight": "preflight:PreflightPage",
    "sources": "viewers:SourcesPage",
    "timeline": "viewers:TimelinePage",
    "undo": "fix:GateScreen",
    "yaml": "viewers:YamlPage",
}


def screen_class(name: ScreenName) -> Callable[..., Screen[None]]:
    found: Callable[..., Screen[None]] = resolve_name(f"app.tui.screens.{SCREENS[name]}")
    return found
