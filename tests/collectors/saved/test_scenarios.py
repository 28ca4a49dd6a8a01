"""What a support engineer would be sent of each demo scenario names the same stall."""

from datetime import UTC, datetime

import pytest

from app.demo import running
from simulator.scenarios import SCENARIOS
from tests.support.command_line import check
from tests.support.saved_samples import as_json, listing, save

# Only a probe tells these from their look-alikes, so files may suspect the other but never confirm it.
LOOK_ALIKES = {"etcd-quorum-lost": "kube-vip-lost", "etcd-unreachable": "etcd-portforward-blocked"}
QUICK = ("healthy", "etcd-join-timeout", "kube-vip-lost", "controller-down", "drain-blocked")


@pytest.mark.parametrize(
    "scenario",
    [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in sorted(SCENARIOS)],
)
async def test_the_dumps_and_logs_of_a_scenario(tmp_path, scenario):
    async with running(scenario, at_stall=True, fleet=False) as demo:
        now = datetime.now(UTC)
        for name, server in (("management", demo.management), ("workload", demo.workload)):
            for kind, objects in server.store._objects.items():
                save(tmp_path / name / f"{kind.name}.json", as_json(listing(list(objects.values()))))
        for name, node in demo.nodes.items():
            for stream, log in {"cloud-init-output": node.cloud_init, **node.journals}.items():
                save(tmp_path / name / f"{stream}.log", bytes(log.data))
        kcp_lines = demo.play.dated(demo.play.cluster.controller_lines)
        save(tmp_path / "kcp.log", "".join(f"{line.text}\n" for line in kcp_lines))
    result = check(tmp_path, flags=["--at", now.isoformat()])
    assert result.cluster["name"] == demo.key.name
    first = [(finding["pattern"], finding["confidence"]) for finding in result.cluster["findings"][:1]]
    if first != [(LOOK_ALIKES.get(scenario), "suspected")]:
        assert result.patterns[:1] == ([] if scenario == "healthy" else [scenario])
    assert "a log that stallwatch knows" not in result.err
