"""Plays a story against API servers: it takes in what users change there, steps, and publishes."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from time import monotonic

from simulator.objects import meta, render
from simulator.publisher import Publisher, Target
from simulator.world.observation import observe
from simulator.world.parts import Line, Object
from simulator.world.rollout import Until
from simulator.world.scheduler import schedule
from simulator.world.story import Scenario, Story

# How often the control plane's controller tries again, and says so.
RETRY = timedelta(seconds=15)


class Play:
    def __init__(
        self,
        scenario: Scenario,
        wall: Callable[[], datetime],
        addresses: list[str],
        *,
        at_stall: bool,
        api: str | None = None,
    ) -> None:
        scenario = replace(scenario, plan=replace(scenario.plan, api=api or scenario.plan.api))
        self.story = Story(scenario, wall, addresses)
        opening = self.story.rehearse()
        self._skipped_at_stall = self.story.cluster.skipped
        if not at_stall:
            self.story = Story(scenario, wall, addresses)
            for _ in range(opening):
                self.story.step()
        self.cluster = self.story.cluster
        # Objects that come with the cluster but are not part of its story, such as its Secrets.
        self.props: list[Object] = []
        # Each hears of every publication.
        self.listeners: list[Callable[[], None]] = []
        self._stepped = monotonic()
        self._published = self.cluster.now
        self._stirred = False

    @property
    def stalled(self) -> bool:
        return isinstance(self.story.awaited, Until)

    @property
    def over(self) -> bool:
        return self.story.awaited is None

    def open(self, management: Target, workload: Target, *, with_releases: bool = True) -> None:
        """Releases are cluster-scoped, so one play at most may keep them up."""
        self._with_releases = with_releases
        self._management, self._workload = Publisher(management), Publisher(workload)
        self.cluster.read_management, self.cluster.read_workload = management.items, workload.items
        self.publish()

    def stir(self) -> None:
        """Somebody has changed the cluster's facts."""
        self._stirred = True

    def tick(self, pace: float | None, *, skip: bool = True) -> None:
        """Takes a step every `pace` seconds or, without one, when it would really be due."""
        stirred = self._take_in_management() | self._take_in_workload() | self._stirred
        self._stirred = False
        awaited = self.story.awaited
        if isinstance(awaited, Until):
            due = bool(awaited.holds())
            stirred |= self.cluster.now - self._published >= RETRY
        elif pace is None:
            due = awaited is not None and not self.story.time_left
        else:
            due = awaited is not None and monotonic() - self._stepped >= pace
        if due:
            self.story.step(skip=skip)
            self._stepped = monotonic()
        elif stirred:
            schedule(self.cluster)
            observe(self.cluster)
        if due or stirred:
            self.publish()

    def publish(self) -> None:
        self._workload.publish(render.workload_objects(self.cluster))
        releases = render.shared_objects(self.cluster) if self._with_releases else ()
        self._management.publish([*self.props, *releases, *render.management_objects(self.cluster)])
        self._published = self.cluster.now
        for listener in self.listeners:
            listener()

    def dated(self, lines: Iterable[Line]) -> list[Line]:
        """A written line cannot age, so those before the stall bear the time that they will have then."""
        skipped = max(self.cluster.skipped, self._skipped_at_stall)
        return [_filled(line._replace(at=line.at - skipped)) for line in lines]

    def _take_in_management(self) -> bool:
        cluster = self.cluster
        before = (cluster.paused, cluster.annotations)
        for live in cluster.read_management(meta.api_of(cluster, "Cluster"), "Cluster", cluster.namespace):
            if live["metadata"]["name"] == cluster.name:
                cluster.paused = bool(live["spec"].get("paused"))
                cluster.annotations = dict(live["metadata"].get("annotations", {}))
        return before != (cluster.paused, cluster.annotations)

    def _take_in_workload(self) -> bool:
        cluster = self.cluster
        before = [(app.replicas, app.image, app.init_image) for app in cluster.apps]
        for kind in ("Deployment", "DaemonSet"):
            specs = {
                live["metadata"]["name"]: live["spec"] for live in cluster.read_workload("apps/v1", kind, "")
            }
            for app in cluster.apps:
                if app.kind == kind and app.name in specs:
                    app.replicas = specs[app.name].get("replicas", app.replicas)
                    if app.init_image:
                        pod = specs[app.name]["template"]["spec"]
                        app.init_image = pod["initContainers"][0]["image"]
                        app.image = pod["containers"][0]["image"]
        present = {live["metadata"]["name"] for live in cluster.read_workload("v1", "Pod", "kube-system")}
        # The kubelet puts a deleted mirror pod back, and restarts nothing.
        deleted = [pod for pod in cluster.pods if pod.app.kind == "Node" and pod.name not in present]
        for pod in deleted:
            pod.created = cluster.now
            self._workload.forget("Pod", "kube-system", pod.name)
        return bool(deleted) or before != [(app.replicas, app.image, app.init_image) for app in cluster.apps]


def _filled(line: Line) -> Line:
    text = line.text.replace("<ts>", f"{line.at:%Y-%m-%dT%H:%M:%SZ}")
    text = text.replace("<date>", f"{line.at:%a, %d %b %Y %H:%M:%S} +0000")
    return line._replace(text=text.replace("<klog>", f"{line.at:%m%d %H:%M:%S}.000000       1"))
