"""The requests that each program makes while nothing changes, from the servers' audit logs."""

from collections import Counter
from datetime import UTC, datetime
from urllib.parse import urlsplit

from benchmarks.figures import print_table
from benchmarks.large_cluster import LargeCluster
from benchmarks.programs import K9S_USER
from benchmarks.versus import SETTLE_SECONDS, ours, theirs
from tests.lab.apiserver import ApiServer
from tests.lab.client import Object

MINUTE = 60


def requests_since(server: ApiServer, since: datetime) -> list[Object]:
    return [e for e in server.audit() if datetime.fromisoformat(e["requestReceivedTimestamp"]) >= since]


def count_requests(cluster: LargeCluster) -> None:
    """Both run at once, since a count does not depend on the share of the CPU."""
    us, them = ours(cluster), theirs(cluster)
    with us.launch() as stallwatch, them.launch() as k9s:
        stallwatch.until(us.loaded, "the count of all pods")
        k9s.until(them.loaded, "the count of all pods")
        k9s.run_for(SETTLE_SECONDS)
        began = datetime.now(UTC)
        k9s.run_for(MINUTE)
        management, workload = (
            requests_since(server, began) for server in (cluster.lab.management, cluster.lab.workload)
        )
        stallwatch.run_for(1)
    rows = [
        _row("stallwatch", "management", management),
        _row("stallwatch", "workload", [e for e in workload if e["user"]["username"] != K9S_USER]),
        _row("k9s", "workload", [e for e in workload if e["user"]["username"] == K9S_USER]),
    ]
    print_table("Requests in a minute at rest", ("program", "server", "requests", "which"), rows)


def _row(program: str, server: str, events: list[Object]) -> list[str]:
    kinds = Counter(f"{event['verb']} {urlsplit(event['requestURI']).path}" for event in events)
    return [program, server, str(len(events)), ", ".join(f"{n} {kind}" for kind, n in kinds.most_common())]
