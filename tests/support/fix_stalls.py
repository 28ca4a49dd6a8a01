"""An everyday stall for each of the general fixes, as objects that both the store and a real API server take."""

import contextlib

from collectors.store.updates import ListFinished, Listing
from collectors.wire.codecs import Api
from diagnosis.fixes.actions import Target
from diagnosis.fixes.catalogue import FIXES
from diagnosis.fixes.commands import Route
from diagnosis.fixes.eligibility import finding_for, plan_for
from diagnosis.fixes.plan import Author, FixContext, NeedsRead, Request
from diagnosis.fixes.undo import plan_undo
from diagnosis.model.probes import Answer, Etcd, EtcdMember, Probe, ProbeKind
from diagnosis.view import View
from tests.support.build import CAPI, NEW, NOW, OLD, Shop, ago, checked, say

AUTHOR = Author("0a1b2c3d", "ops@jump")
CONTROLLER = "capi-controller-manager"
APP = {"app": "api"}


def name_of(item):
    return item["metadata"]["name"]


def annotate(item, key, value=""):
    item["metadata"]["annotations"][key] = value


def target_of(item):
    metadata = item["metadata"]
    api = "management" if metadata["namespace"] in ("retail", "capi-system") else "workload"
    return Target(api, item["apiVersion"], item["kind"], metadata["namespace"], metadata["name"])


def logged(target, uid, changes, subresource=""):
    """A write, as the audit log has it."""
    return Route("", "").intent("patch", target, "", uid=uid, changes=changes, subresource=subresource)


class Stall(Shop):
    """Its control plane is upgraded, and its pool is on the way from the set `old` to the set `new`."""

    def __init__(self, control_planes=1):
        super().__init__(control_planes, workers=0)
        # Kinds that cannot be read afresh.
        self.unreadable = set()
        # What a probe answers a fix, which the diagnosis has not seen yet.
        self.fresh = {}
        self.kcp["spec"] |= {"version": NEW, "kubeadmConfigSpec": {}}
        self.kcp["spec"]["machineTemplate"] = {"infrastructureRef": {"name": "shop-cp"}}
        self.kcp["status"] |= {"replicas": control_planes, "updatedReplicas": control_planes, "version": NEW}
        self.cluster["status"]["phase"] = "Provisioned"
        for machine in self.control_planes:
            self.set_version(machine, NEW)
        self.pool["spec"] = self._scalable(2, NEW)
        self.pool["status"] = {"replicas": 3, "readyReplicas": 2, "updatedReplicas": 1}
        self.old_set, self.new_set = self.machine_set("old", 1, OLD), self.machine_set("new", 2, NEW)
        self.workers = [self.running(f"shop-md-0-old-{n}") for n in range(2)]
        self.check = self.health_check("shop-md-0", {f"{CAPI}/deployment-name": "shop-md-0"})

    def _scalable(self, replicas, version):
        machine = {"clusterName": "shop", "version": version, "bootstrap": {}, "infrastructureRef": {}}
        return {"clusterName": "shop", "replicas": replicas, "selector": {}, "template": {"spec": machine}}

    def machine_set(self, name, revision, version, pool="shop-md-0"):
        spec = self._scalable(2 if version == OLD else 1, version)
        minutes = 90 if version == NEW else 9000
        machine_set = self.add(f"{CAPI}/v1beta1", "MachineSet", f"{pool}-{name}", minutes=minutes, spec=spec)
        machine_set["metadata"]["labels"][f"{CAPI}/deployment-name"] = pool
        annotate(machine_set, "machinedeployment.clusters.x-k8s.io/revision", str(revision))
        return machine_set

    def second_pool(self):
        """Also on its way, with one old Machine and one that never joined."""
        self.add(f"{CAPI}/v1beta1", "MachineDeployment", "shop-md-1", spec=self._scalable(2, NEW))
        self.machine_set("old", 1, OLD, "shop-md-1")
        self.machine_set("new", 2, NEW, "shop-md-1")
        self.running("shop-md-1-old-0")
        self.booted("shop-md-1-new-a", 25)

    def machine(self, name, minutes, version=NEW):
        machine = super().machine(name, minutes, version)
        machine["spec"] |= {"clusterName": "shop", "bootstrap": {"dataSecretName": name}}
        if "-md-" in name:
            owner = name.rpartition("-")[0]
            machine["metadata"]["labels"] |= {f"{CAPI}/set-name": owner, f"{CAPI}/deployment-name": name[:9]}
            reference = {"apiVersion": f"{CAPI}/v1beta1", "kind": "MachineSet", "name": owner}
            machine["metadata"]["ownerReferences"] = [reference | {"uid": f"uid-{owner}", "controller": True}]
        return machine

    def health_check(self, name, labels):
        spec = {"clusterName": "shop", "selector": {"matchLabels": labels}, "nodeStartupTimeout": "2h0m0s"}
        spec["unhealthyConditions"] = [{"type": "Ready", "status": "False", "timeout": "5m0s"}]
        check = self.add(f"{CAPI}/v1beta1", "MachineHealthCheck", name, spec=spec)
        check["metadata"]["uid"] += "-check"
        return check

    def deployment(self, name, namespace, replicas, image="app:1", container="main", **labels):
        template = {
            "metadata": {"labels": labels},
            "spec": {"containers": [{"name": container, "image": image}]},
        }
        spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
        counters = ("replicas", "updatedReplicas", "readyReplicas", "availableReplicas")
        status = dict.fromkeys(counters, replicas) | {"observedGeneration": 1}
        deployment = self.add("apps/v1", "Deployment", name, namespace, spec=spec, status=status)
        deployment["metadata"]["generation"] = 1
        return deployment

    def controller(self, version="v1.10.10", provider="cluster-api", name=CONTROLLER):
        deployment = self.deployment(
            name, "capi-system", 1, f"example.com:5000/capi:{version}", "manager", app=name
        )
        deployment["metadata"]["labels"][f"{CAPI}/provider"] = provider
        return deployment

    def remove(self, *items):
        self.objects[:] = [item for item in self.objects if not any(item is gone for gone in items)]

    def store(self):
        """The workload cluster's Deployments and the like are read only by a fix."""
        everything, unwatched = (
            self.objects,
            ("Deployment", "HorizontalPodAutoscaler", "PersistentVolumeClaim"),
        )
        self.objects = [
            o for o in everything if o["kind"] not in unwatched or target_of(o).api == "management"
        ]
        self.updates.insert(0, ListFinished(Listing(Api.MANAGEMENT, CAPI, "MachineHealthCheck")))
        try:
            return super().store()
        finally:
            self.objects = everything

    def read(self, target):
        if target.kind in self.unreadable:
            return "Forbidden."
        items = [
            item
            for item in self.objects
            if (item["kind"], target_of(item).api) == (target.kind, target.api)
            and target.namespace in ("", item["metadata"]["namespace"])
            and target.selector
            in ("", *(f"{key}={value}" for key, value in item["metadata"]["labels"].items()))
        ]
        return (
            next((item for item in items if name_of(item) == target.name), None)
            if target.name
            else {"items": items}
        )

    def plan(self, fix, **fields):
        """As the gate plans it, from the real diagnosis. Raises Refusal."""
        request = fix if isinstance(fix, Request) else Request(fix=fix, author=AUTHOR, **fields)
        snapshot, fix = self.snapshot(), FIXES[request.fix]
        view, context = (
            View(snapshot, checked(snapshot, None, NOW)),
            FixContext(request, snapshot, NOW, {}, {}),
        )
        while True:
            with self._reading(context):
                if request.undoes:
                    return plan_undo(fix, context)
                return plan_for(fix, context, finding_for(fix, request, view))

    @contextlib.contextmanager
    def _reading(self, context):
        try:
            yield
        except NeedsRead as unread:
            for item in unread.wanted:
                if isinstance(item, Probe):
                    context.answers[item] = Answer(item, NOW, self.fresh.get(item))
                else:
                    context.objects[item] = self.read(item)


class BlockedDrain(Stall):
    """One of an application's two pods is on a node that is being drained."""

    def __init__(self, **rule):
        super().__init__()
        self.running("shop-md-0-new-a", 40, NEW)
        leaving, staying = map(name_of, self.workers)
        say(self.leaving(self.workers[0]), "DrainingSucceeded", False, "Draining", severity="Info")
        self.find("Node", leaving)["spec"]["unschedulable"] = True
        self.app = self.deployment("api", "payments", 2, **APP)
        labels = APP | {"pod-template-hash": "5d8"}
        self.pods = [
            self.pod(f"api-5d8-{n}", node, "payments", "ReplicaSet", "api-5d8", **labels)
            for n, node in enumerate((leaving, staying))
        ]
        self.budget = self.disruption_budget("api", **rule or {"minAvailable": 2})

    def disruption_budget(self, name, **rule):
        status = {"currentHealthy": 2, "desiredHealthy": 2, "expectedPods": 2, "disruptionsAllowed": 0}
        spec = {"selector": {"matchLabels": APP}, **rule}
        budget = self.add("policy/v1", "PodDisruptionBudget", name, "payments", spec=spec, status=status)
        budget["metadata"] |= {"generation": 1, "uid": f"uid-budget-{name}"}
        status["observedGeneration"] = 1
        return budget

    def second_application(self):
        """`web`, whose own budget blocks the same drain."""
        self.deployment("web", "payments", 2, app="web")
        for n, machine in enumerate(self.workers):
            labels = {"app": "web", "pod-template-hash": "7f9"}
            self.pod(f"web-7f9-{n}", name_of(machine), "payments", "ReplicaSet", "web-7f9", **labels)
        self.disruption_budget("web", minAvailable=2)["spec"]["selector"] = {"matchLabels": {"app": "web"}}

    def unready(self, index):
        say(self.pods[index], "Ready", False)
        self.budget["status"]["currentHealthy"] -= 1


class LostWorker(Stall):
    """A new worker has had a VM for half an hour, and no Node."""

    def __init__(self):
        super().__init__()
        self.joiner = self.booted("shop-md-0-new-a", 30)


class LostControlPlane(Stall):
    """The same, of the control plane. `etcd` sets what a member list says."""

    def __init__(self, voters=3):
        super().__init__(voters)
        self.joiner = self.booted("shop-cp-new", 30)
        self.kcp["status"] |= {"replicas": voters + 1, "updatedReplicas": 1}
        self.check = self.health_check("shop-cp", {f"{CAPI}/control-plane": ""})

    def etcd(self, *others, kind=ProbeKind.ETCD, healthy=True, alarms=()):
        names = list(map(name_of, self.control_planes))
        members = [EtcdMember(f"{n:x}", name, healthy=healthy or n == 0) for n, name in enumerate(names)]
        self.fresh[Probe(kind, names[0])] = Etcd(True, True, (*members, *others), alarms)


class RemediationLoop(Stall):
    """Two new workers have been replaced as unhealthy, and the third is starting."""

    def __init__(self):
        super().__init__()
        for name, minutes in (("a", 25), ("b", 12)):
            self.event(
                "Machine", f"shop-md-0-new-{name}", "MachineMarkedUnhealthy", "unhealthy", minutes, minutes
            )
        self.joiner = self.booted("shop-md-0-new-c", 4)
        self.check["spec"]["nodeStartupTimeout"] = "10m0s"


class StuckController(Stall):
    """The core controller has a pod, but has not renewed its Lease since before a Machine was created."""

    def __init__(self):
        super().__init__()
        self.joiner = self.machine("shop-md-0-new-a", 30)
        del self.joiner["status"]
        self.manager = self.controller()
        renewed = ago(40).replace("Z", ".000000Z")
        spec = {
            "holderIdentity": f"{CONTROLLER}-7c9f5-abcde_1",
            "leaseDurationSeconds": 15,
            "renewTime": renewed,
        }
        self.lease = self.add("coordination.k8s.io/v1", "Lease", "leader-election", "capi-system", spec=spec)
        del self.lease["status"]
