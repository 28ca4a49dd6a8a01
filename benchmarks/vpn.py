"""`check` against kubectl, in turns over a link with long round trips."""

import asyncio
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median
from time import monotonic

from benchmarks.figures import number, print_table, samples, spread, verdict
from benchmarks.slow_link import SlowLink
from benchmarks.world import publish_management, publish_workload, simulate
from simulator.world.parts import Plan
from tests.lab.apiserver import ApiServer
from tests.lab.install import install
from tests.lab.lab import Lab

ROUND_TRIP = 0.1
EXTRA_ROUNDS = 3
# What a person asks for. `check` also reads health checks, the provider's objects and more.
USUAL_KINDS = (
    "clusters,kubeadmcontrolplanes,machinedeployments,machinesets,machines,events",
    "nodes,pods,daemonsets,poddisruptionbudgets,events",
)
CHECK, SAME, USUAL = "stallwatch check", "kubectl get, the same kinds", "kubectl get, 11 main kinds"

Commands = Sequence[Sequence[str | Path]]


def measure_vpn(lab: Lab, rounds: int) -> None:
    asyncio.run(_compare(lab, rounds + EXTRA_ROUNDS))


async def _compare(lab: Lab, rounds: int) -> None:
    servers = lab.management, lab.workload
    links = [SlowLink((server.host, server.port)) for server in servers]
    async with await links[0].open(), await links[1].open():
        plan = Plan()
        cluster = simulate(lab, replace(plan, target=plan.release), lambda _: iter(())).cluster
        publish_management(lab, cluster, (links[1].host, links[1].port))
        publish_workload(lab, cluster)
        configs = [server.kubeconfig(server=link.url) for server, link in zip(servers, links, strict=True)]
        check: Commands = [
            [Path(sys.executable).with_name("stallwatch"), "check", "--kubeconfig", configs[0]]
        ]
        await _seconds(lab, check)
        contenders: dict[str, Commands] = {
            CHECK: check,
            SAME: _kubectl(configs, [_listed_kinds(server) for server in servers]),
            USUAL: _kubectl(configs, USUAL_KINDS),
        }
        # This fills kubectl's discovery cache, as daily use does.
        await _seconds(lab, contenders[SAME])
        near, far = samples(), samples()
        for round_trip, taken in [(0, near), (ROUND_TRIP, far)] * rounds:
            for link in links:
                link.round_trip = round_trip
            for name, commands in contenders.items():
                taken[name].append(await _seconds(lab, commands))
    rows = [
        [
            name,
            spread(far[name], "s"),
            spread(near[name], "s"),
            number(round((median(far[name]) - median(near[name])) / ROUND_TRIP)),
            "" if name == CHECK else f"no slower: {verdict(median(far[CHECK]), median(far[name]))}",
        ]
        for name in contenders
    ]
    head = ("command", f"at {1000 * ROUND_TRIP:.0f} ms", "with no delay", "round trips added", "goal")
    print_table(f"Over a VPN: a steady cluster of {len(cluster.machines)} Machines", head, rows)


def _listed_kinds(server: ApiServer) -> str:
    """Those that `check` has listed, by the server's audit log."""
    events = (e for e in server.audit() if e["verb"] == "list" and "stallwatch" in e.get("userAgent", ""))
    listed = (e["objectRef"] for e in events if e["responseStatus"]["code"] == 200)
    return ",".join(sorted({f"{each['resource']}.{each.get('apiGroup', '')}".rstrip(".") for each in listed}))


def _kubectl(configs: Sequence[Path], kinds: Sequence[str]) -> Commands:
    kubectl = install("kubectl") / "bin" / "kubectl"
    pairs = zip(configs, kinds, strict=True)
    return [[kubectl, "--kubeconfig", config, "get", listed, "-A", "-o", "json"] for config, listed in pairs]


async def _seconds(lab: Lab, commands: Commands) -> float:
    environment = {"HOME": str(lab.folder), "PATH": os.environ["PATH"]}
    began = monotonic()
    for command in commands:
        done = await asyncio.to_thread(
            subprocess.run, command, env=environment, capture_output=True, text=True
        )
        if done.returncode:
            said = (done.stderr or done.stdout).strip()
            raise RuntimeError(f"{Path(command[0]).name} exited {done.returncode}: {said}")
    return monotonic() - began
