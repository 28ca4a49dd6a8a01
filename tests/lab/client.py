"""A plain blocking client, for setting a scene and for looking at what became of it."""

import contextlib
import http.client
import json
import ssl
import threading
from collections.abc import Iterable
from typing import Any

from collectors.kube.tls import unnamed
from simulator.pki import Authority

Object = dict[str, Any]
MERGE_PATCH = "application/merge-patch+json"


class ApiError(Exception):
    def __init__(self, status: int, text: str) -> None:
        super().__init__(f"{status}: {text}")
        self.status = status


class Client:
    """Safe to share between threads. Kinds are named as in manifests: "Pod", "Machine"."""

    def __init__(self, host: str, port: int, context: ssl.SSLContext) -> None:
        self._connect = lambda: http.client.HTTPSConnection(host, port, context=context, timeout=60)
        self._local = threading.local()
        self._resources: dict[str, dict[str, Object]] = {}
        self._namespaces: set[str] = set()

    @classmethod
    def certified(
        cls, host: str, port: int, authority: Authority, user: str = "operator", groups: Iterable[str] = ()
    ) -> "Client":
        login = authority.issue(user, groups=groups)
        context = ssl.create_default_context(cadata=authority.certificate)
        with unnamed(login.certificate.encode()) as certificate, unnamed(login.key.encode()) as key:
            context.load_cert_chain(certificate, key)
        return cls(host, port, context)

    def request(
        self, method: str, path: str, body: object = None, content_type: str = "application/json"
    ) -> Any:
        payload = None if body is None else json.dumps(body)
        try:
            reply = self._send(method, path, payload, content_type)
        except OSError:
            # The kept connection may date from before a restart.
            reply = self._send(method, path, payload, content_type)
        text = reply.read().decode()
        if reply.status >= 400:
            raise ApiError(reply.status, f"{method} {path}: {text}")
        if "watch=true" in path:
            return [json.loads(line) for line in text.splitlines()]
        return json.loads(text) if "json" in reply.headers.get("Content-Type", "") else text

    def download(self, path: str) -> bytes:
        """The reply as the server packs it, on a new connection."""
        with contextlib.closing(self._connect()) as connection:
            connection.request("GET", path, headers={"Accept-Encoding": "gzip"})
            reply = connection.getresponse()
            if reply.status >= 400:
                raise ApiError(reply.status, f"GET {path}")
            return reply.read()

    def put(self, obj: Object) -> Object:
        """Creates or replaces an object, with its status, and its namespace if need be.

        The server sets uid and creationTimestamp itself, whatever the object says.
        """
        meta = {k: v for k, v in obj["metadata"].items() if k not in ("uid", "resourceVersion")}
        collection = self.path(obj["apiVersion"], obj["kind"], meta.get("namespace", ""))
        self._ensure_namespace(meta.get("namespace", ""))
        url = f"{collection}/{meta['name']}"
        try:
            stored = self.request("POST", collection, obj | {"metadata": meta})
        except ApiError as error:
            if error.status != 409:
                raise
            owned = ("uid", "resourceVersion", "creationTimestamp", "deletionTimestamp")
            meta |= {k: v for k, v in self.request("GET", url)["metadata"].items() if k in owned}
            stored = self.request("PUT", url, obj | {"metadata": meta})
        has_status = self.resource(obj["apiVersion"], obj["kind"])["hasStatus"]
        if "status" in obj and has_status and stored.get("status") != obj["status"]:
            stored = self.request("PUT", f"{url}/status", stored | {"status": obj["status"]})
        return dict(stored)

    def get(self, api_version: str, kind: str, namespace: str, name: str) -> Object:
        return dict(self.request("GET", self.path(api_version, kind, namespace, name)))

    def items(self, api_version: str, kind: str, namespace: str = "") -> list[Object]:
        listed = self.request("GET", self.path(api_version, kind, namespace))["items"]
        return [{"apiVersion": api_version, "kind": kind} | item for item in listed]

    def patch(self, obj: Object, change: Object) -> Object:
        """A merge patch. Its "status" goes to the status subresource."""
        url = self.path_of(obj)
        has_status = self.resource(obj["apiVersion"], obj["kind"])["hasStatus"]
        rest = {key: value for key, value in change.items() if key != "status" or not has_status}
        if rest:
            obj = self.request("PATCH", url, rest, MERGE_PATCH)
        if rest != change:
            obj = self.request("PATCH", f"{url}/status", {"status": change["status"]}, MERGE_PATCH)
        return obj

    def delete(self, obj: Object) -> None:
        """Pods go at once, since no kubelet would finish them. Finalizers still hold."""
        self.request(
            "DELETE", self.path_of(obj), {"gracePeriodSeconds": 0, "propagationPolicy": "Background"}
        )

    def path_of(self, obj: Object) -> str:
        meta = obj["metadata"]
        return self.path(obj["apiVersion"], obj["kind"], meta.get("namespace", ""), meta["name"])

    def path(self, api_version: str, kind: str, namespace: str = "", name: str = "") -> str:
        scope = f"/namespaces/{namespace}" if namespace else ""
        return f"{_root(api_version)}{scope}/{self.resource(api_version, kind)['name']}/{name}".rstrip("/")

    def resource(self, api_version: str, kind: str) -> Object:
        if kind not in self._resources.get(api_version, {}):
            listed = self.request("GET", _root(api_version))["resources"]
            names = {resource["name"] for resource in listed}
            self._resources[api_version] = {
                resource["kind"]: resource | {"hasStatus": f"{resource['name']}/status" in names}
                for resource in listed
                if "/" not in resource["name"]
            }
        if kind not in self._resources[api_version]:
            raise ApiError(404, f"{api_version} has no kind {kind}")
        return self._resources[api_version][kind]

    def forget(self) -> None:
        self._resources.clear()
        self._namespaces.clear()

    def _ensure_namespace(self, name: str) -> None:
        if name and name not in self._namespaces:
            try:
                self.request("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
            except ApiError as error:
                if error.status != 409:
                    raise
            self._namespaces.add(name)

    def _send(
        self, method: str, path: str, payload: str | None, content_type: str
    ) -> http.client.HTTPResponse:
        if not hasattr(self._local, "connection"):
            self._local.connection = self._connect()
        connection: http.client.HTTPSConnection = self._local.connection
        try:
            connection.request(method, path, payload, {"Content-Type": content_type})
            return connection.getresponse()
        except OSError:
            connection.close()
            raise


def _root(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
