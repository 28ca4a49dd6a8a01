"""A request for a resource."""

from dataclasses import dataclass
from datetime import datetime
from email.utils import format_datetime

from aiohttp import web

from simulator.api.errors import Refusal
from simulator.api.store import ObjectStore
from simulator.world.kinds import Kind
from simulator.world.parts import Object


@dataclass(frozen=True)
class Call:
    request: web.BaseRequest
    store: ObjectStore
    now: datetime
    kind: Kind
    namespace: str
    name: str
    # The subresource.
    part: str

    def find(self) -> Object:
        if obj := self.store.find(self.kind, self.namespace, self.name):
            return obj
        raise Refusal(404, f'{self.kind.plural} "{self.name}" not found')

    async def stream(self, content_type: str) -> web.StreamResponse:
        """From here on it cannot be refused."""
        response = web.StreamResponse(headers=headers(content_type, self.now))
        await response.prepare(self.request)
        return response


def headers(content_type: str, now: datetime) -> dict[str, str]:
    return {"Content-Type": content_type, "Date": format_datetime(now, usegmt=True)}
