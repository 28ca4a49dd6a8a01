"""Every way of logging in that kubectl has, against a real API server."""

import asyncio
import base64
import gc
import json
import os
import socketserver
import ssl
import sys
import threading
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from collectors.kube import credentials, tls
from collectors.kube.client import Reader
from collectors.kube.connection import Connection
from collectors.kube.dial import dial_proxy
from collectors.kube.errors import NoLogin, Unreachable
from collectors.kube.kubeconfig import Kubeconfig, load_credentials
from simulator.pki import Authority, encoded
from tests.lab.proxy import FaultProxy
from tests.support import api_objects
from tests.support.watcher import SHOP, add_cluster, watching

READ_ALL = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["list", "get", "watch"]}]
PLUGIN = """
import json, os, pathlib, sys
folder = pathlib.Path(sys.argv[1])
seen = {"info": json.loads(os.environ["KUBERNETES_EXEC_INFO"]), "extra": os.environ["EXTRA"],
        "stdin": sys.stdin.read(), "own_session": os.getsid(0) == os.getpid(), "pid": os.getpid()}
with open(folder / "runs", "a") as runs:
    print(json.dumps(seen), file=runs)
if (folder / "hang").exists():
    print("Open the link to log in", file=sys.stderr, flush=True)
    import time; time.sleep(100)
if not (folder / "status").exists():
    sys.exit("Your session has ended")
status = json.loads((folder / "status").read_text())
if "seconds" in status:
    from datetime import UTC, datetime, timedelta
    status["expirationTimestamp"] = (datetime.now(UTC) + timedelta(seconds=status["seconds"])).isoformat()
print(json.dumps({"kind": "ExecCredential", "status": status}))
"""


@pytest.fixture(autouse=True)
def quick_renewal(monkeypatch):
    monkeypatch.setattr(credentials, "SHORTEST_PAUSE_SECONDS", 0.05)


@pytest.fixture
def write(lab, tmp_path):
    def write(user=None, **cluster):
        config = lab.management.config()
        config["users"][0]["user"] = config["users"][0]["user"] if user is None else user
        config["clusters"][0]["cluster"] |= {key.replace("_", "-"): value for key, value in cluster.items()}
        (tmp_path / "config").write_text(json.dumps(config))
        return tmp_path / "config"

    return write


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "plugin.py").write_text(PLUGIN)
    spec = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": sys.executable,
        "args": ["-S", str(tmp_path / "plugin.py"), str(tmp_path)],
        "env": [{"name": "EXTRA", "value": "given"}],
        "provideClusterInfo": True,
    }
    return {"exec": spec}


def runs(folder):
    return [json.loads(line) for line in (folder / "runs").read_text().splitlines()]


async def who(lab, path):
    """As whom a request arrives, by the server's own audit log."""
    login = load_credentials(Kubeconfig.load(str(path)), str(path), None)
    marker = os.urandom(4).hex()
    try:
        async with Reader(Connection(login)) as reader:
            await reader.ask("/api/v1/nodes", {"marker": marker})
            # The server logs a request after it has replied.
            for _ in range(200):
                if found := [event for event in lab.management.audit() if marker in event["requestURI"]]:
                    return (found[0].get("impersonatedUser") or found[0]["user"])["username"]
                await reader.ask("/version")
    finally:
        await login.close()


async def test_certificates_and_tokens_inline_or_in_files_beside_the_kubeconfig(lab, write, tmp_path):
    pair = lab.management.authority.issue("from-files")
    (tmp_path / "me.crt").write_text(pair.certificate)
    (tmp_path / "me.key").write_text(pair.key)
    (tmp_path / "token").write_text(lab.management.tokens["fixer"] + "\n")
    tokens = lab.management.tokens
    assert await who(lab, write()) == "operator"
    assert await who(lab, write({"client-certificate": "me.crt", "client-key": "me.key"})) == "from-files"
    assert await who(lab, write({"token": tokens["viewer"]})) == "viewer"
    assert await who(lab, write({"tokenFile": "token"})) == "fixer"
    assert await who(lab, write({"auth-provider": {"config": {"id-token": tokens["tenant"]}}})) == "tenant"
    assert await who(lab, write(lab.management.config()["users"][0]["user"] | {"as": "alias"})) == "alias"


async def test_keys_load_through_a_pipe_where_there_is_no_memfd(lab, write, monkeypatch):
    monkeypatch.delattr(tls.os, "memfd_create", raising=False)
    assert await who(lab, write()) == "operator"


async def test_tls_is_verified_against_the_right_authority_and_name(lab, write):
    assert await who(lab, write(tls_server_name="kubernetes")) == "operator"
    with pytest.raises(Unreachable, match="tls-server-name"):
        await who(lab, write(tls_server_name="another.example"))
    with pytest.raises(Unreachable, match="not trusted"):
        await who(lab, write(certificate_authority_data=encoded(Authority().certificate)))


async def test_skipping_verification_is_the_users_choice_and_is_shown(write):
    async with watching(write(certificate_authority_data="", insecure_skip_tls_verify=True)) as watcher:
        assert watcher.source("management").live
        assert "TLS is not verified" in watcher.source("management").detail


def trusted_by_the_system(folder, monkeypatch):
    authority = Authority()
    pair = authority.issue("proxy", hosts=["127.0.0.1"])
    (folder / "proxy.pem").write_text(pair.certificate + pair.key)
    (folder / "system.pem").write_text(authority.certificate)
    monkeypatch.setenv("SSL_CERT_FILE", str(folder / "system.pem"))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "proxy.pem")
    return context


@pytest.fixture(params=["http", "https", "socks5"])
def proxied(request, lab, write, tmp_path, monkeypatch):
    """Writes kubeconfigs that go through a proxy, and notes what the proxy is asked."""
    scheme, asked = request.param, []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            if scheme != "socks5":
                asked.append(b"".join(iter(self.rfile.readline, b"\r\n")))
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                for reply in (b"\x05\x02", b"\x01\x00", b"\x05\x00\x00\x01" + bytes(6)):
                    asked.append(self.request.recv(600))
                    self.wfile.write(reply)
            inner._relay(self.request)

    inner = lab.management.serve_at(lab.subnet[9])
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        if scheme == "https":
            server.socket = trusted_by_the_system(tmp_path, monkeypatch).wrap_socket(server.socket, True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        proxy = f"{scheme}://me:p%40ss@127.0.0.1:{server.server_address[1]}"
        # Only the proxy knows this name.
        yield scheme, asked, partial(write, server="https://kubernetes:6443", proxy_url=proxy)
        server.shutdown()


async def test_proxy_url(lab, proxied):
    scheme, asked, write = proxied
    path = write()
    assert await who(lab, path) == "operator"
    async with Reader(Connection(load_credentials(Kubeconfig.load(str(path)), None, None))) as reader:
        await reader.get("/version")
        gc.collect()
        asked_before = len(asked)
        assert len(await reader.get("/metrics")) > 100_000 and len(asked) == asked_before
    assert b"kubernetes" in b"".join(asked)
    assert (base64.b64encode(b"me:p@ss") if scheme != "socks5" else b"\x02me\x04p@ss") in b"".join(asked)


async def test_tls_is_verified_through_a_proxy_too(lab, proxied):
    *_, write = proxied
    crashes = []
    asyncio.get_running_loop().set_exception_handler(lambda _, context: crashes.append(context))
    with pytest.raises(Unreachable, match="not trusted"):
        await who(lab, write(certificate_authority_data=encoded(Authority().certificate)))
    path = write(tls_server_name="another.example")
    with pytest.raises(Unreachable, match="tls-server-name"):
        await who(lab, path)
    # A node's certificate may have another of the names that kubeadm gives it.
    login = load_credentials(Kubeconfig.load(str(path)), None, None)
    async with Reader(Connection(login, node=("kubernetes", 6443))) as reader:
        assert await reader.get("/version")
    assert crashes == []


async def test_a_plugin_gets_its_request_but_no_terminal(lab, write, plugin, tmp_path):
    pair = lab.management.authority.issue("pinniped-user")
    (tmp_path / "status").write_text(
        json.dumps({"clientCertificateData": pair.certificate, "clientKeyData": pair.key})
    )
    assert await who(lab, write(plugin)) == "pinniped-user"
    (run,) = runs(tmp_path)
    assert run["info"]["spec"]["interactive"] is False
    assert run["info"]["spec"]["cluster"]["server"] == lab.management.url
    assert (run["extra"], run["stdin"], run["own_session"]) == ("given", "", True)


async def test_a_plugin_that_fails_is_quoted_and_run_again_when_its_token_expires(
    lab, write, plugin, tmp_path
):
    lab.management.grant("viewer", READ_ALL)
    async with watching(write(plugin)) as watcher:
        source = watcher.source("management")
        assert source.state == "denied"
        assert "Your session has ended" in source.detail and "kubectl --context" in source.detail

        status = {"token": lab.management.tokens["viewer"], "seconds": 2}
        (tmp_path / "next").write_text(json.dumps(status))
        (tmp_path / "next").rename(tmp_path / "status")
        await watcher.state("management", "live")
        before = len(runs(tmp_path))
        await watcher.until(lambda: len(runs(tmp_path)) > before)


async def test_a_plugin_that_waits_for_the_user_is_shown_and_ends_with_us(
    write, plugin, tmp_path, monkeypatch
):
    monkeypatch.setattr(credentials, "PLUGIN_WAIT_SECONDS", 0.2)
    (tmp_path / "hang").touch()
    async with watching(write(plugin)) as watcher:
        await watcher.until(lambda: "Open the link to log in" in watcher.source("management").detail)
    (run,) = runs(tmp_path)
    with pytest.raises(ProcessLookupError):
        os.kill(run["pid"], 0)


async def test_a_missing_plugin_gives_its_install_hint(lab, write):
    with pytest.raises(NoLogin, match="Get it from the portal"):
        await who(lab, write({"exec": {"command": "./absent", "installHint": "Get it from the portal."}}))


async def test_an_expired_token_says_how_to_log_in_and_the_new_one_is_picked_up(lab, write):
    lab.management.grant("viewer", READ_ALL)
    lab.management.admin.put(api_objects.cluster())
    with FaultProxy.opening(lab.management) as proxy:
        path = write({"token": lab.management.tokens["viewer"]}, server=proxy.url)
        async with watching(path) as watcher:
            before = path.read_bytes()
            proxy.inject("", status=401)
            assert "Log in again" in (await watcher.state("management", "denied")).detail
            assert path.read_bytes() == before

            lab.management.grant("fixer", READ_ALL)
            write({"token": lab.management.tokens["fixer"]}, server=proxy.url)
            profile = lambda: watcher.feed.management_connection().credentials.profile  # noqa: E731
            await watcher.until(lambda: profile().user.token == lab.management.tokens["fixer"])
            proxy.heal()
            await watcher.state("management", "live")
            lab.management.admin.put(api_objects.machine("m1"))
            await watcher.until(lambda: watcher.machines() == {"m1"})


async def test_a_rotated_secret_is_picked_up(lab):
    add_cluster(lab)
    lab.workload.admin.put(api_objects.node("m1"))
    expired = lab.workload.authority.issue("admin", expires=datetime.now(UTC) - timedelta(days=1))
    config = lab.workload.config()
    config["users"][0]["user"] = {
        "client-certificate-data": encoded(expired.certificate),
        "client-key-data": encoded(expired.key),
    }
    lab.management.admin.put(lab.kubeconfig_secret(*SHOP) | {"data": {"value": encoded(json.dumps(config))}})
    async with watching(lab.management.kubeconfig()) as watcher:
        assert watcher.source("workload").state == "denied"
        assert "team-a/shop-kubeconfig" in watcher.source("workload").detail
        lab.management.admin.put(lab.kubeconfig_secret(*SHOP))
        await watcher.state("workload", "live")
        assert set(watcher.snapshot().nodes) == {"m1"}


async def test_a_secret_cannot_run_a_program(lab, plugin, tmp_path):
    add_cluster(lab)
    config = lab.workload.config()
    config["users"][0]["user"] = plugin
    lab.management.admin.put(lab.kubeconfig_secret(*SHOP) | {"data": {"value": encoded(json.dumps(config))}})
    async with watching(lab.management.kubeconfig()) as watcher:
        assert "is refused: it uses exec" in watcher.source("workload").detail
        assert watcher.source("management").live
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("scheme", "reply", "said"),
    [
        ("http", b"HTTP/1.1 407 Login Required\r\n\r\n", "did not connect: 407 Login Required"),
        ("http", b"", "did not connect"),
        ("socks5", b"\x05\xff", "did not connect"),
        ("socks5", b"", "did not connect"),
        ("ftp", b"", "is not an http://"),
    ],
)
async def test_a_proxy_that_refuses_is_named(scheme, reply, said):
    async def refuse(reader, writer):
        await reader.read(600)
        writer.write(reply)
        writer.close()

    async with await asyncio.start_server(refuse, "127.0.0.1", 0) as server:
        proxy = f"{scheme}://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        with pytest.raises(OSError, match=f"the proxy .*{said}"):
            await dial_proxy(proxy, ("kubernetes", 6443), None)
