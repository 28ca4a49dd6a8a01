"""Routes a request, once it is known who sends it."""

import re
import secrets
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime

import msgspec
from aiohttp import web

from simulator.api import reading
from simulator.api.call import Call, headers
from simulator.api.discovery import discovery
from simulator.api.errors import Refusal
from simulator.api.store import ObjectStore
from simulator.api.tables import table
from simulator.api.writing import scale_of, write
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
            return web.Response(text=text, status=status, headers=headers("text/plain", self._now()))
        if path == "/metrics":
            return web.Response(text='apiserver_request_total{code="200",verb="GET"} 1\n')
        if path in self._pages:
            return self._json(self._pages[path])
        match = _RESOURCE.fullmatch(path)
        if not match or not (kind := self._kinds.get((match["core"] or match["grouped"], match["plural"]))):
            raise Refusal(404, "the server could not find the requested resource")
        if kind.name.startswith("SelfSubject"):
            answer = {"allowed": True} if "Access" in kind.name else {"userInfo": {"username": user}}
            return self._json({"apiVersion": kind.api_version, "kind": kind.name, "status": answer}, 201)
        if not self.has_quorum:
            raise Refusal(500, "etcdserver: request timed out")
        place = (match[group] or "" for group in ("namespace", "name", "part"))
        return await self._answer(Call(request, self.store, self._now(), kind, *place))

    async def _answer(self, call: Call) -> web.StreamResponse:
        request = call.request
        if call.part in ("portforward", "exec", "eviction", "log"):
            return await self._reach_pod(call)
        if request.method != "GET":
            body, revision = await request.read(), self.store.revision
            result = write(call, msgspec.json.decode(body) if body else None)
            if self.store.revision != revision:
                self.writes.append((request.method, request.path))
            return self._json(result, 201 if request.method == "POST" else 200)
        if call.part:
            return self._json(scale_of(call.find()))
        if not call.name and request.query.get("watch") in ("true", "1"):
            return await reading.watch(call)
        found = call.find() if call.name else reading.page(call)
        return self._json(table(found) if "as=Table" in request.headers.get("Accept", "") else found)

    async def _reach_pod(self, call: Call) -> web.StreamResponse:
        call.find()
        if call.part == "log":
            return await reading.log(call, lambda: self.pod_log(call.namespace, call.name))
        if call.part == "eviction":
            if "dryRun" not in call.request.query:
                raise Refusal(405, "the simulated API server evicts only as a dry run")
            if cause := self.budget_refusal(call.namespace, call.name):
                message = "Cannot evict pod as it would violate the pod's disruption budget."
                raise Refusal(429, message, cause=cause)
            return self._json({"apiVersion": "v1", "kind": "Status", "status": "Success", "code": 201}, 201)
        denial = connect_denial(self.store.items(*BUILT_IN[WEBHOOKS]), call.name, call.part)
        if denial or call.part == "portforward":
            raise Refusal(400, denial or "Upgrade request required")
        return await reading.executed(call, self.pod_exec(call.name, call.request.query.getall("command")))

    def _json(self, body: Object, status: int = 200) -> web.Response:
        head = headers("application/json", self._now())
        return web.Response(body=msgspec.json.encode(body), status=status, headers=head)
