"""Makes one write: the audit line, the request, and a look at the object if the reply is lost."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from time import monotonic

from app.fixes.audit import Intent, WriteResult
from app.fixes.cluster_access import ClusterAccess
from app.fixes.progress import Halt, Journal
from app.fixes.writer import ReplyLost, Writer, explain
from collectors.errors import Unavailable
from collectors.kube.errors import ApiError
from diagnosis.fixes import commands
from diagnosis.fixes.actions import Write, is_made, is_untouched, uid_of
from diagnosis.fixes.changes import Json
from diagnosis.fixes.preview import FixStatus, Preview, describe

# Whether a step was applied. None when that cannot be told.
Look = Callable[[], Awaitable[bool | None]]


@dataclass(frozen=True, kw_only=True)
class Pace:
    """In seconds."""

    poll: float = 0.5
    # A write whose reply was lost may still be on its way, so we look for it this long.
    look_up: float = 10
    # How long a deleted mirror pod gets to bring a new container.
    after_delete: float = 3
    # A restarted kube-vip may have to wait out the old lease of 30 seconds.
    election: float = 40
    least_election: float = 5
    # How often we read whether a change still stands.
    reread: float = 3
    # A node ends our lock when it has not heard from us for this long, or when the connection breaks.
    lock_silence: float = 30
    # It then keeps others out a little longer, since a kube-vip that we stopped may not be back yet.
    lock_linger: float = 20


@dataclass(frozen=True)
class Applier:
    access: ClusterAccess
    writer: Writer
    journal: Journal
    preview: Preview
    pace: Pace

    async def write(self, write: Write) -> None:
        route = self.preview.routes[write.target.api]
        intent = Intent(
            action=write.verb,
            server=route.server,
            identity=route.identity,
            target=write.target,
            uid=write.uid,
            subresource=write.subresource,
            changes=write.edits or write.marking,
            command=commands.kubectl(write, route),
            undoable=write.undoable,
        )
        try:
            await self.send(
                describe(write), intent, lambda: self.writer.write(write), lambda: self._has_landed(write)
            )
        except Unavailable as error:
            conflict = isinstance(error, ApiError) and error.status in (404, 409, 422)
            if conflict and await self._has_moved(write):
                moved = f"{write.target} changed just before the write. Preview the fix again."
                raise Halt(FixStatus.REFUSED, moved) from error
            raise Halt(FixStatus.FAILED, explain(error)) from error

    async def send(
        self, what: str, intent: Intent, request: Callable[[], Awaitable[Json | None]], has_landed: Look
    ) -> None:
        """Any step, sent once. Raises Unavailable if it was not applied."""
        self.journal.intend(what, intent)
        try:
            reply = await request()
        except ReplyLost as lost:
            if not await self._look_up(lost, has_landed):
                raise Unavailable(f"{lost} The object is unchanged. Nothing was sent again.") from lost
        except Unavailable as error:
            self.journal.settle(WriteResult.NOT_APPLIED, explain(error))
            raise
        else:
            self.journal.settle(WriteResult.APPLIED, uid="" if intent.uid else uid_of(reply))

    async def _look_up(self, lost: ReplyLost, has_landed: Look) -> bool:
        """Settles a write whose reply was lost, or halts if nobody can say what came of it."""
        self.journal.tell(f"{lost} Checking whether the change was applied.")
        deadline, landed = monotonic() + self.pace.look_up, None
        while not landed and monotonic() < deadline:
            try:
                landed = await has_landed()
            except Unavailable:
                landed = None
            if not landed:
                await asyncio.sleep(self.pace.poll)
        if landed is None:
            self.journal.settle(
                WriteResult.UNKNOWN,
                "No reply from the server. The change may have been applied: check the object.",
            )
            raise Halt(
                FixStatus.UNKNOWN,
                f"{lost} Nothing was sent again. Check the object before you repeat the fix.",
            )
        self.journal.settle(
            WriteResult.APPLIED if landed else WriteResult.NOT_APPLIED,
            "No reply from the server, so the object was read to check.",
        )
        return landed

    async def _has_landed(self, write: Write) -> bool | None:
        document = await self.access.read(write.target)
        if is_untouched(write, document):
            return False
        # A controller answers a nudge by overwriting it, which shows as well that it arrived.
        overwritten = not write.lasting and uid_of(document) == write.uid
        return True if overwritten or is_made(write, document) else None

    async def _has_moved(self, write: Write) -> bool:
        with contextlib.suppress(Unavailable):
            return not is_untouched(write, await self.access.read(write.target))
        return False
