"""Kubeconfigs, the allow-list and the other parts that need no server."""

import json
import os
import shutil
from pathlib import Path

import pytest
import yaml

from collectors.errors import UserError
from collectors.kube.allowlist import allows, resource_path
from collectors.kube.client import Reader
from collectors.kube.connection import Connection
from collectors.kube.context import Profile, Server
from collectors.kube.credentials import Credentials
from collectors.kube.dial import environment_proxy
from collectors.kube.errors import NotAllowed
from collectors.kube.kubeconfig import Kubeconfig, context_names, profile_from_secret
from collectors.kube.routes import parse_node
from collectors.kube.shell_config import unnamed_kubeconfig
from collectors.live.address_cache import Remembered
from collectors.live.feed import LiveFeed
from collectors.live.probes import quantity
from collectors.options import Access
from collectors.store.clock import Clock
from collectors.store.store import Store
from diagnosis.text.fields import mask_fields
from tests.support.watcher import only_to


def config(name, user=None, **cluster):
    return {
        "clusters": [{"name": name, "cluster": {"server": f"https://{name}.invalid:6443", **cluster}}],
        "users": [{"name": "me", "user": user or {"token": f"token-of-{name}"}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": "me"}}],
        "current-context": name,
    }


def saved(folder, name, content):
    (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return str(folder / name)


def test_in_a_list_the_first_file_wins_and_missing_ones_are_skipped(tmp_path, monkeypatch):
    files = [
        saved(tmp_path, "empty", ""),
        "/nonexistent",
        *(saved(tmp_path, n, config(n)) for n in ("a", "b")),
    ]
    monkeypatch.setenv("KUBECONFIG", ":".join(files))
    merged = Kubeconfig.load(None)
    assert merged.profile().context == "a"
    assert (merged.profile("b").server.url, merged.profile("b").user.token) == (
        "https://b.invalid:6443",
        "token-of-a",
    )
    assert context_names(None) == ["a", "b"]
    assert "token-of" not in repr(merged.profile())


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "---"),
        ("---\n", "---\n# the end\n---\n"),
        ("\ufeff", "...\n"),
        ("", "---\nnot: [yaml"),
        ("updated: 2026-13-45\nsign: =\nnote: !vault x\n", ""),
    ],
)
def test_what_kubectl_reads_is_read_alike(tmp_path, before, after):
    clean = yaml.safe_dump(config("a"))
    expected = Kubeconfig.load(saved(tmp_path, "clean", clean)).profile()
    assert Kubeconfig.load(saved(tmp_path, "c", before + clean + after)).profile() == expected
    assert profile_from_secret((before + clean + after).encode(), "ns/a").server == expected.server


needs_memfd = pytest.mark.skipif(not hasattr(os, "memfd_create"), reason="this Python has no memfd_create")


@needs_memfd
def test_a_shell_gets_the_same_login_by_the_route_that_works(tmp_path):
    plugin = {"command": "./login", "args": ["-v", 2], "env": [{"name": "A", "value": 1}]}
    acting = {"as": "alias", "as-groups": ["ops"], "as-user-extra": {"a/b": ["c"]}}
    user = {"client-key-data": "a2V5", "tokenFile": "token", "exec": plugin, **acting}
    profile = Kubeconfig.load(saved(tmp_path, "c", config("a", user, **{"proxy-url": "http://p"}))).profile()
    with unnamed_kubeconfig({"a": Connection(Credentials(profile), node=("192.0.2.11", 6443))}, "a") as path:
        written = yaml.safe_load(Path(path).read_text())
    assert written["clusters"][0]["cluster"] == {
        "server": "https://192.0.2.11:6443",
        "tls-server-name": "a.invalid",
        "proxy-url": "http://p",
    }
    ran = written["users"][0]["user"].pop("exec")
    assert written["users"][0]["user"] == {
        "client-key-data": "a2V5",
        "tokenFile": f"{tmp_path}/token",
        **acting,
    }
    assert (ran["command"], ran["args"]) == (f"{tmp_path}/login", ["-v", "2"])
    assert (ran["env"], ran["interactiveMode"]) == ([{"name": "A", "value": "1"}], "IfAvailable")
    assert ("Impersonate-Extra-a%2Fb", "c") in profile.user.impersonation


@needs_memfd
def test_a_shell_gets_a_plugins_extension_whatever_yaml_makes_of_its_keys(tmp_path):
    extension = {"name": "client.authentication.k8s.io/exec", "extension": {True: "on", "audience": "a"}}
    content = yaml.safe_dump(config("a", {"exec": {"command": "login"}}, extensions=[extension]))
    profile = Kubeconfig.load(saved(tmp_path, "c", content)).profile()
    with unnamed_kubeconfig({"a": Connection(Credentials(profile))}, "a") as path:
        (written,) = json.loads(Path(path).read_text())["clusters"][0]["cluster"]["extensions"]
    assert written["extension"] == {"true": "on", "audience": "a"}


def test_a_context_in_a_second_document_is_explained(tmp_path):
    both = Kubeconfig.load(saved(tmp_path, "c", yaml.safe_dump_all([config("a"), config("b")])))
    with pytest.raises(UserError, match="reads only the first YAML document"):
        both.profile("b")


def test_no_kubeconfig_and_a_wrong_context_say_what_to_do(tmp_path):
    with pytest.raises(UserError, match=r"no kubeconfig at .*\.kube/config.*--kubeconfig"):
        Kubeconfig.load(None)
    with pytest.raises(UserError, match=r"Did you mean production\?"):
        Kubeconfig.load(saved(tmp_path, "c", config("production"))).profile("prodution")
    assert context_names(None) == []


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("users:\n- user: {token: SECRET\n  name: x", "not valid YAML at line 3"),
        ("- SECRET", "no kubeconfig in"),
        ("contexts: 7\nusers: [3, null]", "has no context"),
        ({"contexts": [{"name": "a", "context": None}]}, "names no cluster"),
        (config("a", server="https://host:port"), "not a URL"),
        (config("a", {"client-key-data": "SECRET!"}), "not base64"),
        (config("a", {"client-key": "absent.key"}), r"absent\.key: No such file"),
    ],
)
def test_a_broken_kubeconfig_is_explained_and_never_quoted(tmp_path, content, expected):
    with pytest.raises(UserError, match=expected) as raised:
        Kubeconfig.load(saved(tmp_path, "c", content)).profile()
    assert "SECRET" not in str(raised.value)


@pytest.mark.parametrize(
    "document",
    [
        config("a", {"exec": {"command": "true"}}),
        config("a", {"tokenFile": "token"}),
        config("a", {"client-key": "key"}),
        config("a", {"client-certificate": "crt"}),
        config("a", {"auth-provider": {"name": "gcp"}}),
        config("a", **{"certificate-authority": "ca"}),
    ],
)
def test_a_secret_may_not_name_programs_or_files(document):
    with pytest.raises(UserError, match="is refused"):
        profile_from_secret(json.dumps(document).encode(), "ns/a-kubeconfig")


def test_a_secret_can_neither_turn_verification_off_nor_exhaust_the_stack():
    careless = json.dumps(config("a", **{"insecure-skip-tls-verify": True})).encode()
    assert not profile_from_secret(careless, "ns/a-kubeconfig").server.insecure_skip_tls_verify
    for content in (b"- " * 5000, b"a: &a {k: v}\nb: {<<: [*a, *a]}"):
        with pytest.raises(UserError, match="too large, or uses YAML aliases"):
            profile_from_secret(content, "ns/a-kubeconfig")


POD = "/api/v1/namespaces/kube-system/pods"


@pytest.mark.parametrize(
    "path",
    [
        *(f"{POD}/etcd-a/{subresource}" for subresource in ("exec", "attach", "proxy", "log/../exec")),
        f"{POD}/coredns/portforward",
        f"{POD}/../secrets",
        f"{POD}/a?x=/log",
        resource_path("v1", "pods", "kube-system", "a/exec"),
        "/api/v1/nodes/a/proxy",
        "/api/v1/secrets",
        "/api/v1/namespaces/team-a/secrets/shop-ca",
        "/apis/subresources.kubevirt.io/v1/namespaces/a/virtualmachineinstances/b/vnc",
        "/apis/vmoperator.vmware.com/v1/namespaces/a/virtualmachines/b/console",
    ],
)
async def test_the_transport_refuses_what_is_not_on_its_list_before_it_dials(path):
    profile = Profile("a", Server("https://a.invalid"))
    async with Reader(Connection(Credentials(profile), redirect=only_to())) as reader:
        with pytest.raises(NotAllowed):
            await reader.ask(path)


def test_only_get_is_allowed():
    methods = ("GET", "POST", "PUT", "PATCH", "DELETE", "CONNECT")
    assert [method for method in methods if allows(method, f"{POD}/etcd-a/portforward")] == ["GET"]


@pytest.mark.parametrize(
    ("host", "proxied"),
    [("api.example", True), ("a.corp", False), ("acorp", True), ("10.1.2.3", False), ("127.0.0.1", False)],
)
def test_the_environments_proxy_follows_gos_rules(monkeypatch, host, proxied):
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.invalid:3128")
    monkeypatch.setenv("NO_PROXY", ".corp, 10.0.0.0/8")
    assert bool(environment_proxy(Server(f"https://{host}"), (host, 443))) == proxied


def test_node_addresses():
    texts = ("10.0.0.5", "10.0.0.5:8443", "https://cp:6443", "fd00::5", "[fd00::5]:1")
    parsed = [("10.0.0.5", None), ("10.0.0.5", 8443), ("cp", 6443), ("fd00::5", None), ("fd00::5", 1)]
    assert list(map(parse_node, texts)) == parsed
    with pytest.raises(UserError, match="not an address"):
        parse_node("host:port")


@pytest.mark.parametrize(
    "wrong", [{"namespace": "Team A"}, {"nodes": ("a b",)}, {"workload_context": "absent"}]
)
def test_wrong_flags_are_refused_before_anything_is_dialled(tmp_path, wrong):
    with pytest.raises(UserError, match=r"Team A|a b|absent"):
        LiveFeed(Store(Clock(), ()), Access(kubeconfig=saved(tmp_path, "c", config("a")), **wrong))


def test_version_1_of_the_remembered_addresses_opens_and_a_newer_one_is_left_alone(tmp_path):
    path = Path(shutil.copy(Path(__file__).with_name("addresses-v1.json"), tmp_path))
    server = Server("https://192.0.2.10:6443", ca=b"authority")
    assert Remembered(path, server).addresses == ["192.0.2.11", "192.0.2.12"]
    assert Remembered(path, Server(server.url, ca=b"rebuilt")).addresses == []

    path.write_text('{"version": 2}')
    newer = Remembered(path, server)
    newer.keep(["192.0.2.13"])
    assert "needs a newer stallwatch" in newer.problem
    assert path.read_text() == '{"version": 2}'


def test_an_objects_secrets_are_masked_by_the_names_of_their_fields():
    document = {
        "env": [{"name": "DB_PASSWORD", "value": "hunter2"}, {"name": "MODE", "value": "fast"}],
        "users": [{"name": "capv", "passwd": "hunter2"}],
        "files": [{"encoding": "base64", "content": "hunter2"}],
        "volumes": [{"secret": {"secretName": "shown"}}],
        "note": "\x1b[31mred",
    }
    text = json.dumps(mask_fields(document))
    assert "hunter2" not in text and "001b" not in text
    assert all(word in text for word in ("fast", "shown", "capv", "DB_PASSWORD"))


def test_quantities():
    assert list(map(quantity, ("250m", "2", "1500000n", "3Mi", "1e3", "junk"))) == pytest.approx(
        [0.25, 2, 0.0015, 3 * 2**20, 1000, 0]
    )
