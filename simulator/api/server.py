"""Routes a request, once it is known who sends it."""

import re
import secrets
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from email.utils import format_datetime

import msgspec
from aiohttp import web

from simulator.api import reading
from simulator.api.discovery import discovery
from simulator.api.errors import Refusal
from simulator.api.store import ObjectStore
from simulator.api.tables import table
from simulator.api.writing import Write, scale_of
from simulator.pki import Authority
from simulator.ssh.crictl import Reply
from simulator.world.admission import WEBHOOKS, connect_denial
from simulator.world.kinds import BUILT_IN, Kind
from simulator.world.parts import Object

TOKEN_USER = "demo-operator"
_RESOURCE = re.compile(
    r"/(?:api/(?P<core>v1)|apis/(?P<grouped>[^/]+/[^/]+))(?:/namespaces/(?P<namespace>[^/]+))?"
    r"/(?P<plural>[^/]+)(?:/(?P<name>[^/]+))?(?:/(?P<part>\w+))?"
)


class ApiServer:
    def __init__(self, kinds: Iterable[Kind], version: str, now: Callable[[], datetime]) -> None:
        self.store = ObjectStore()
        self.authority = Authority()
        self.token = secrets.token_urlsafe()
        self.has_quorum = True
        # A pod's log, as times and lines, by its namespace and name. It may raise a Refusal.
        self.pod_log: Callable[[str, str], Sequence[tuple[str, str]]] = lambda *_: ()
        # What a command prints in a pod of that name. It may raise a Refusal too.
        self.pod_exec: Callable[[str, list[str]], Reply] = lambda *_: Reply(status=126)
        # Why a budget refuses to evict the pod of that namespace and name.
        self.budget_refusal: Callable[[str, str], str] = lambda *_: ""
        # The method and path of each request that changed something.
        self.writes: list[tuple[str, str]] = []
        self._now = now
        self._kinds = {(kind.api_version, kind.plural): kind for kind in kinds}
        major, minor, _ = version.removeprefix("v").split(".", 2)
        self._pages = discovery(self._kinds.values())
        self._pages["/version"] = {"major": major, "minor": minor, "gitVersion": version}

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        try:
            return await self._route(request, self._user(request))
        except Refusal as refusal:
            return self._json(refusal.status, refusal.code)
        except ConnectionError:
            # The client left in the middle of a watch or a log.
            return web.Response()
        except (LookupError, TypeError, ValueError, AttributeError, msgspec.DecodeError) as error:
            return self._json(Refusal(400, f"the request is malformed: {error!r}").status, 400)

    def _user(self, request: web.BaseRequest) -> str:
        if certificate := request.get_extra_info("peercert"):
            return str(dict(part[0] for part in certificate["subject"])["commonName"])
        if secrets.compare_digest(request.headers.get("Authorization", ""), f"Bearer {self.token}"):
            return TOKEN_USER
        raise Refusal(401, "Unauthorized")

    async def _route(self, request: web.BaseRequest, user: str) -> web.StreamResponse:
        path = request.path.rstrip("/")
        if path == "/readyz":
            failing = "[+]ping ok\n[+]log ok\n[-]etcd failed: reason withheld\nreadyz check failed\n"
            text, status = ("ok", 200) if self.has_quorum else (failing, 500)
            return web.Response(text=text, status=status, headers=self._headers("text/plain"))
        if path == "/metrics":
            return web.Response(text='apiserver_request_total{code="200",verb="GET"} 1\n')
        if path in self._pages:
            return self._json(self._pages[path])
        match = _RESOURCE.fullmatch(path)
        if not match or not (kind := self._kinds.get((match["core"] or match["grouped"], match["plural"]))):
            raise Refusal(404, "the server could not find the requested resource")
        if kind.name.startswith("SelfSubject"):
            answer = (
                {"userInfo": {"username": user}} if kind.name == "SelfSubjectReview" else {"allowed": True}
            )
            return self._json({"apiVersion": kind.api_version, "kind": kind.name, "status": answer}, 201)
        if not self.has_quorum:
            raise Refusal(500, "etcdserver: request timed out")
        namespace, name, part = (match[group] or "" for group in ("namespace", "name", "part"))
        if part in ("portforward", "exec", "eviction", "log"):
            self._find(kind, namespace, name)
            return await self._reach_pod(request, namespace, name, part)
        if request.method == "GET":
            return await self._read(request, kind, namespace, name, part)
        return self._write(request, await request.read(), kind, namespace, name, part)

    async def _reach_pod(
        self, request: web.BaseRequest, namespace: str, name: str, part: str
    ) -> web.StreamResponse:
        if part == "log":
            response = web.StreamResponse(headers=self._headers("text/plain"))
            return await reading.log(lambda: self.pod_log(namespace, name), request, response)
        if part == "eviction":
            if "dryRun" not in request.query:
                raise Refusal(405, "the simulated API server evicts only as a dry run")
            if cause := self.budget_refusal(namespace, name):
                raise Refusal(
                    429, "Cannot evict pod as it would violate the pod's disruption budget.", cause=cause
                )
            return self._json({"apiVersion": "v1", "kind": "Status", "status": "Success", "code": 201}, 201)
        if (
            denial := connect_denial(self.store.items(*BUILT_IN[WEBHOOKS]), name, part)
        ) or part == "portforward":
            raise Refusal(400, denial or "Upgrade request required")
        return await reading.executed(self.pod_exec(name, request.query.getall("command")), request)

    async def _read(
        self, request: web.BaseRequest, kind: Kind, namespace: str, name: str, part: str
    ) -> web.StreamResponse:
        if not name and request.query.get("watch") in ("true", "1"):
            response = web.StreamResponse(headers=self._headers("application/json"))
            return await reading.watch(self.store, kind, namespace, request, response)
        found = (
            self._find(kind, namespace, name) if name else reading.page(self.store, kind, namespace, request)
        )
        if part:
            return self._json(scale_of(found))
        return self._json(table(found) if "as=Table" in request.headers.get("Accept", "") else found)

    def _write(
        self, request: web.BaseRequest, body: bytes, kind: Kind, namespace: str, name: str, part: str
    ) -> web.Response:
        decoded = msgspec.json.decode(body) if body else None
        write = Write(self.store, kind, decoded, request.content_type, "dryRun" in request.query)
        revision, now = self.store.revision, f"{self._now():%Y-%m-%dT%H:%M:%SZ}"
        match request.method, bool(name), part:
            case "POST", False, "":
                result = write.create(namespace, now)
            case "PATCH", True, "":
                result = write.update(self._find(kind, namespace, name))
            case "PATCH", True, "scale":
                result = write.scale(self._find(kind, namespace, name))
            case "DELETE", True, "":
                result = write.delete(self._find(kind, namespace, name), now)
            case _:
                raise Refusal(405, "the server does not allow this method on the requested resource")
        if self.store.revision != revision:
            self.writes.append((request.method, request.path))
        return self._json(result, 201 if request.method == "POST" else 200)

    def _find(self, kind: Kind, namespace: str, name: str) -> Object:
        if obj := self.store.find(kind, namespace, name):
            return obj
        raise Refusal(404, f'{kind.plural} "{name}" not found')

    def _json(self, body: Object, status: int = 200) -> web.Response:
        headers = self._headers("application/json")
        return web.Response(body=msgspec.json.encode(body), status=status, headers=headers)

    def _headers(self, content_type: str) -> dict[str, str]:
        return {"Content-Type": content_type, "Date": format_datetime(self._now(), usegmt=True)}
