"""Pods. This is the hot path: tens of thousands are decoded at start."""

from functools import lru_cache
from sys import intern

from collectors.wire.meta import Wire, WireCondition, WireObject, message, real_time
from diagnosis.model.meta import Ref
from diagnosis.model.workload import Pod, Problem


@lru_cache(maxsize=4096)
def _shared(owner: Ref | None) -> Ref | None:
    """The pods of one owner keep one copy of it between them."""
    return owner


class Stopped(Wire, frozen=True):
    reason: str = ""
    message: str = ""
    exit_code: int = 0


class ContainerState(Wire, frozen=True):
    waiting: Stopped | None = None
    terminated: Stopped | None = None


class ContainerStatus(Wire, frozen=True):
    name: str = ""
    image: str = ""
    ready: bool = False
    restart_count: int = 0
    state: ContainerState = ContainerState()
    last_state: ContainerState = ContainerState()

    def problem(self) -> Problem | None:
        ended = self.state.terminated
        stopped = self.state.waiting or (ended if ended and ended.exit_code else None)
        if stopped is None:
            return None
        last = self.last_state.terminated
        last_exit = f"{last.reason or 'exited'} ({last.exit_code}) {last.message}".rstrip() if last else ""
        reason = stopped.reason or ("Error" if stopped is ended else "")
        return Problem(self.name, reason, message(stopped.message), self.image, message(last_exit))


class PodSpec(Wire, frozen=True):
    node_name: str = ""


class PodStatus(Wire, frozen=True):
    phase: str = ""
    reason: str = ""
    message: str = ""
    conditions: tuple[WireCondition, ...] = ()
    init_container_statuses: tuple[ContainerStatus, ...] = ()
    container_statuses: tuple[ContainerStatus, ...] = ()


class WirePod(WireObject, frozen=True):
    spec: PodSpec = PodSpec()
    status: PodStatus = PodStatus()

    def to_model(self, group: str, kind: str) -> Pod:
        metadata, status = self.metadata, self.status
        containers = status.container_statuses
        containers_ready, restarts, problems = 0, 0, []
        for container in containers:
            containers_ready += container.ready
        for container in status.init_container_statuses + containers:
            restarts += container.restart_count
            if problem := container.problem():
                problems.append(problem)
        ready = status.phase == "Running" and containers_ready == len(containers)
        ready_since, reason, text = None, status.reason, status.message
        for condition in status.conditions:
            if condition.type == "Ready":
                ready, ready_since = condition.status == "True", real_time(condition.last_transition_time)
            elif condition.type == "PodScheduled" and condition.status == "False":
                reason, text = condition.reason, condition.message
        return Pod(
            name=metadata.name,
            namespace=intern(metadata.namespace),
            uid=metadata.uid,
            node=intern(self.spec.node_name),
            phase=intern(status.phase),
            ready=ready,
            ready_since=ready_since,
            containers=len(containers),
            containers_ready=containers_ready,
            restarts=restarts,
            problems=tuple(problems),
            reason=reason,
            message=message(text),
            owner=_shared(metadata.owner()),
            labels=metadata.labels,
            created=real_time(metadata.creation_timestamp),
            delete_by=real_time(metadata.deletion_timestamp),
            finalizers=metadata.finalizers,
        )
