import os
import shlex
from datetime import timedelta
from pathlib import Path

import pytest

from app.session.pasting import Kubectl
from collectors.options import Access, SshOptions
from diagnosis.model.kubectl import on_management, on_workload
from diagnosis.text.sanitize import one_line
from tests.support.build import Shop
from tests.support.views import session_of


def kubectl(shop=None, workload="", **access):
    return Kubectl(Access(**access), "site a", (shop or Shop()).snapshot(), workload)


def test_every_kubectl_of_a_command_gets_the_flags_once_and_quoted_text_is_left_alone():
    command = on_management("get", "x", "it's | kubectl y").replace("get", '-n "$(kubectl get ns)" get')
    once = kubectl().command(command)
    assert (once.count("kubectl --context 'site a' "), "s | kubectl y'" in once) == (2, True)
    assert kubectl().command(once) == once


def test_a_list_of_kubeconfigs_goes_in_the_environment():
    command = kubectl(kubeconfig=f"/a{os.pathsep}/b").command(on_management("get", "md"))
    assert command.startswith("KUBECONFIG=/a:/b kubectl --context 'site a' get md")


def test_a_workload_command_never_runs_in_the_current_context():
    command, refused = on_workload("get", "pdb"), Shop()
    refused.source("workload", "denied")
    assert kubectl(workload="nodes").command(command).startswith("kubectl --context nodes get pdb")
    assert kubectl(refused).command(command).startswith("kubectl --context WORKLOAD_CONTEXT get pdb")
    by_secret = kubectl().command(command)
    assert "|| exit; kubectl --kubeconfig /proc/self/fd/9 get pdb)" in by_secret
    assert kubectl().command(by_secret) == by_secret


@pytest.mark.parametrize(("via", "expected"), [("", "kubectl --kubeconfig"), ("192.0.2.11", "(k=$(mktemp)")])
def test_a_context_of_the_user_with_the_same_server_is_preferred(tmp_path, via, expected):
    (tmp_path / "config").write_text(
        '{"contexts": [{"name": "odd"}, {"name": "mine", "context": {"cluster": "c"}}],'
        ' "clusters": [{"name": "c", "cluster": {"server": "https://192.0.2.10:6443"}}]}'
    )
    shop = Shop()
    shop.source("workload", "live", via=via)
    session = session_of(shop, access=Access(kubeconfig=str(tmp_path / "config")))
    command = session.kubectl(shop.snapshot()).command(on_workload("get", "pdb"))
    assert (command.startswith(expected), "--context mine" in command) == (True, not via)


def test_a_stallwatch_command_has_the_flags_that_matter_with_absolute_paths():
    paths = {"config": Path("my config"), "audit_log": Path("audit"), "pattern_folders": (Path("site"),)}
    session = session_of(
        Shop(), access=Access(kubeconfig="k", namespace="retail"), grace=timedelta(), **paths
    )
    session.context = "east"
    words = shlex.split(session.command("fix", "shop"))
    assert dict(zip(words[3::2], words[4::2], strict=True)) == {
        "--kubeconfig": os.path.abspath("k"),
        "--context": "east",
        "-n": "retail",
        "--config": os.path.abspath("my config"),
        "--audit-log": os.path.abspath("audit"),
        "--patterns": os.path.abspath("site"),
        "--grace": "0s",
    }


@pytest.mark.parametrize(
    "name", ["prod", "token-service", "admin@secrets", "arn:aws:eks:eu-west-1:123456789012:cluster/key"]
)
def test_masking_leaves_a_printed_command_whole(name):
    ssh = SshOptions(
        user="capv", key=Path("/home/ops/.ssh/id_ed25519"), jump="ops@bastion:22", use_password=True
    )
    access = Access(kubeconfig="/home/ops/secrets/kubeconfig", namespace="password", ssh=ssh)
    session = session_of(Shop(), access=access, config=Path("/etc/config.toml"))
    session.context = name
    workload = session.kubectl(Shop().snapshot()).command(on_workload("get", "pdb"))
    for command in (session.command("fix", "shop", "set-pause-image"), workload):
        assert one_line(command) == command
