"""The installed command, as a process of its own and with its real time limits."""

import base64
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.lab.process import wait_for
from tests.lab.proxy import FaultProxy
from tests.support import api_objects
from tests.support.watcher import add_cluster

STALLWATCH = Path(sys.executable).with_name("stallwatch")


@pytest.mark.slow
def test_check_ends_by_itself_with_status_3_when_either_server_is_silent(lab):
    with FaultProxy((lab.workload.host, lab.workload.port)) as silent:
        silent.freeze()
        add_cluster(lab, server=silent.url)
        kubeconfigs = {
            "management": lab.management.kubeconfig(server=silent.url),
            "workload": lab.management.kubeconfig(),
        }
        checks = {
            name: subprocess.Popen(
                [
                    STALLWATCH,
                    "check",
                    "shop",
                    "--no-ssh",
                    "-o",
                    "json",
                    "--timeout",
                    "2m",
                    "--kubeconfig",
                    path,
                ],
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
            for name, path in kubeconfigs.items()
        }
        for name, check in checks.items():
            output, warnings = check.communicate(timeout=100)
            sources = {source["name"]: source for source in json.loads(output)["clusters"][0]["sources"]}
            assert (check.returncode, sources[name]["state"], warnings) == (3, "unreachable", b"")


def test_no_key_reaches_a_file_even_after_kill_9(lab, tmp_path, private_home):
    add_cluster(lab)
    lab.management.admin.put(api_objects.machine("m1"))
    lab.workload.admin.put(api_objects.pod("seen"))
    secret = lab.management.admin.get("v1", "Secret", "team-a", "shop-kubeconfig")["data"]["value"]
    kubeconfig = lab.management.kubeconfig()
    before = kubeconfig.read_bytes()
    users = [json.loads(text)["users"][0]["user"] for text in (base64.b64decode(secret), before)]
    keys = [user["client-key-data"] for user in users]
    planted = [secret[:80].encode(), *(key[60:120].encode() for key in keys)]
    planted += [base64.b64decode(key).splitlines()[1] for key in keys]

    flags = ["--no-ssh", "--kubeconfig", kubeconfig, "--debug-log", tmp_path / "debug.log"]
    with (tmp_path / "output").open("wb") as output:
        process = subprocess.Popen(
            [STALLWATCH, "wait", "shop", "--record", tmp_path / "run.jsonl", *flags],
            env=os.environ | {"TMPDIR": str(tmp_path)},
            cwd=tmp_path,
            stdout=output,
            stderr=output,
        )
    try:
        recording = tmp_path / "run.jsonl"
        wait_for(
            lambda: recording.exists() and b'"seen"' in recording.read_bytes(), "the workload to be read"
        )
    finally:
        process.kill()
        process.wait()
    files = [path for folder in (tmp_path, private_home) for path in folder.rglob("*") if path.is_file()]
    assert not [path for path in files if any(part in path.read_bytes() for part in planted)]
    assert kubeconfig.read_bytes() == before
