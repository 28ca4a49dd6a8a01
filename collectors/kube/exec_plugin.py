"""Runs an exec credential plugin, away from the terminal."""

import asyncio
import contextlib
import json
import os
import signal
from datetime import datetime

import msgspec

from collectors.kube.context import Plugin, Profile
from collectors.kube.errors import NoLogin
from diagnosis.text.sanitize import one_line

# Long enough to log in with a browser.
RUN_SECONDS = 180
KEPT_STDERR_BYTES = 2000


class Issued(msgspec.Struct, rename="camel"):
    token: str = ""
    client_certificate_data: str = ""
    client_key_data: str = ""
    expiration_timestamp: datetime | None = None

    def __repr__(self) -> str:
        return "Issued(...)"


class _ExecCredential(msgspec.Struct):
    status: Issued


class PluginRun:
    def __init__(self, plugin: Plugin, profile: Profile) -> None:
        self.name = os.path.basename(plugin.command)
        self._plugin = plugin
        self._profile = profile
        self._stderr = b""

    @property
    def said(self) -> str:
        """What it has printed for the user so far, such as a link to log in with."""
        text = one_line(self._stderr.decode(errors="replace").strip())
        return f" Its output: {text}" if text else ""

    async def issue(self) -> Issued:
        process = await self._start()
        assert process.stdout and process.stderr
        listening = asyncio.create_task(self._listen(process.stderr))
        try:
            async with asyncio.timeout(RUN_SECONDS):
                output = await process.stdout.read()
                # A browser that it started may hold its standard error open for good.
                await asyncio.wait([listening], timeout=0.5)
                while process.returncode is None:
                    await asyncio.sleep(0.01)
        except TimeoutError:
            raise self._failure("did not finish") from None
        finally:
            listening.cancel()
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(process.wait(), 1)
        if process.returncode:
            raise self._failure(f"failed with status {process.returncode}")
        try:
            issued = msgspec.json.decode(output, type=_ExecCredential).status
        except msgspec.DecodeError:
            raise self._failure("printed no ExecCredential") from None
        if not issued.token and not issued.client_key_data:
            raise self._failure("returned neither a token nor a key")
        return issued

    async def _start(self) -> asyncio.subprocess.Process:
        plugin = self._plugin
        variables = {each["name"]: each["value"] for each in plugin.env}
        try:
            return await asyncio.create_subprocess_exec(
                plugin.command,
                *plugin.args,
                env={**os.environ, **variables, "KUBERNETES_EXEC_INFO": self._request()},
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                # In a session of its own it cannot open /dev/tty either.
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            hint = one_line(plugin.install_hint.strip()) or "Install it, or fix the kubeconfig."
            reason = getattr(error, "strerror", None) or error
            raise NoLogin(f"Cannot run the credential plugin {plugin.command}: {reason}. {hint}") from None

    def _request(self) -> str:
        spec: dict[str, object] = {"interactive": False}
        if self._plugin.provide_cluster_info:
            spec["cluster"] = cluster = msgspec.to_builtins(self._profile.server)
            for each in cluster.pop("extensions", ()):
                cluster["config"] = each.get("extension")
        request = {"apiVersion": self._plugin.api_version, "kind": "ExecCredential", "spec": spec}
        return json.dumps(request)

    async def _listen(self, stderr: asyncio.StreamReader) -> None:
        while chunk := await stderr.read(4096):
            self._stderr = (self._stderr + chunk)[:KEPT_STDERR_BYTES]

    def _failure(self, what: str) -> NoLogin:
        return NoLogin(f"The credential plugin {self.name} {what}. {login_advice(self._profile)}{self.said}")


def login_advice(profile: Profile) -> str:
    if profile.secret:
        return f"stallwatch keeps reading the Secret {profile.secret}. To use another login, pass --workload-context."
    if profile.user.plugin:
        how = f"Log in by running `kubectl --context {profile.context} version` in another terminal"
    elif profile.user_name.startswith("wcp:"):
        user = profile.user_name.split(":", 2)[-1]
        how = f"Log in again in another terminal, with `kubectl vsphere login -u {user} --server ...`"
    elif profile.user.token_file:
        how = f"Log in again, so that {profile.user.token_file} holds a new token"
    else:
        how = f"Log in again in another terminal to renew the context {profile.context}"
    return f"{how}. stallwatch then uses the new login without a restart."
