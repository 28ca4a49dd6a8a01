"""What feeds the store. Live watching, saved files and a replay differ in nothing else."""

from collections.abc import Callable, Collection
from contextlib import AbstractAsyncContextManager

from collectors.errors import Unavailable
from diagnosis.model.logs import Stream
from diagnosis.model.lookup import Lookup
from diagnosis.model.meta import ClusterKey
from diagnosis.model.probes import Answer, Container, Probe
from diagnosis.model.tail import Tail
from diagnosis.model.trace import ObjectLink
from diagnosis.view import View


class Feed:
    """The defaults suit a feed that cannot ask a cluster anything."""

    # The kubeconfig context or the file, as the screens name it.
    label = ""

    async def run(self) -> None:
        """Feeds the store until cancelled, then closes all that it opened.

        Raises UserError only when there is nothing to watch, such as a cluster without Cluster API.
        """

    def serve(self, view: View) -> None:
        """Hears each new diagnosis, and sees to its `wants`."""

    def forget(self, cluster: ClusterKey) -> None:
        """The cluster is gone."""

    def attend(self, clusters: Collection[ClusterKey], machine: str | None = None) -> None:
        """The clusters that the user has open, and the Machine on screen. They are never left resting."""

    def is_asked_for(self, cluster: ClusterKey) -> bool:
        """Whether the user has named it, or has it open."""
        return False

    def fallback_namespace(self) -> str:
        """The only namespace that is searched, if that is because listing all of them is forbidden."""
        return ""

    def workload_context(self, cluster: ClusterKey) -> str:
        """The kubeconfig context that the user gave for this workload cluster, if any."""
        return ""

    def busy(self, cluster: ClusterKey | None) -> bool:
        """Whether a first answer is still to come: a list, a wanted probe or read, or a followed log's backlog.

        None asks about the management lists alone. A source that has failed is not busy.
        """
        return False

    async def probe(self, cluster: ClusterKey, probe: Probe) -> Answer:
        """Makes a probe now, and puts its answer in the store too."""
        raise Unavailable("Saved input cannot be probed.")

    def tail(self, cluster: ClusterKey, machine: str, stream: Stream) -> Tail | None:
        """The recent lines of a node's log, if it is followed."""
        return None

    async def linked_yaml(self, cluster: ClusterKey, link: ObjectLink, *, reveal: bool = False) -> str:
        """An object as YAML, with its secrets masked. Its bootstrap payloads are hidden, unless `reveal`."""
        raise Unavailable("Saved input keeps only the fields that stallwatch reads.")

    async def look_up(self, cluster: ClusterKey, lookup: Lookup) -> str:
        """What `kubectl get` or `describe` would print, masked."""
        raise Unavailable("Saved input has no cluster to ask.")

    def shell(self, cluster: ClusterKey, machine: str) -> AbstractAsyncContextManager[list[str]]:
        """The `ssh` command for a shell on a node, good while it is open."""
        raise Unavailable("Saved input has no nodes to log in to.")

    async def follow_pods(self, cluster: ClusterKey, link: ObjectLink, tails: dict[str, Tail]) -> None:
        """Until cancelled, fills `tails` from a workload pod, a Deployment, or else the cluster's controllers."""
        raise Unavailable("Saved input has only the lines of a pod's log that are evidence.")

    async def follow_containers(
        self, cluster: ClusterKey, machine: str, chosen: Callable[[Container], bool], tails: dict[str, Tail]
    ) -> None:
        """Until cancelled, fills `tails` from the chosen containers of a node."""
        raise Unavailable("Saved input has only the lines of a container's log that are evidence.")
